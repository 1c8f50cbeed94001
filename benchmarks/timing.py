"""Time several ways of reading the same videos."""

import time
from collections.abc import Callable, Mapping
from pathlib import Path
from statistics import median

Work = Callable[[Path], object]


def median_cpu_seconds(contenders: Mapping[str, Work], videos: list[Path]) -> dict[str, float]:
    """Once warm. Each video goes to all in turn, so that a busy machine slows them alike."""
    for work in contenders.values():
        work(videos[0])
    rounds = [[_cpu_seconds(work, video) for work in contenders.values()] for video in videos]
    return dict(zip(contenders, map(median, zip(*rounds, strict=True)), strict=True))


def _cpu_seconds(work: Work, video: Path) -> float:
    start = time.process_time()
    work(video)
    return time.process_time() - start
