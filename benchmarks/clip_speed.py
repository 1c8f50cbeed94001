"""CPU time for a warm 3 s clip, beside the papers' pipeline: both on one thread, in one run.

python benchmarks/clip_speed.py VIDEO...
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

import cv2
from papers_pipeline import PapersPipeline

import lipread
from lipread.video.source import read_frames


def cpu_seconds(work: Callable[[Path], object], video: Path) -> float:
    start = time.process_time()
    work(video)
    return time.process_time() - start


def main(videos: list[Path]) -> None:
    cv2.setNumThreads(1)
    papers = PapersPipeline()
    contenders: dict[str, Callable[[Path], object]] = {
        "decoding alone": lambda video: sum(1 for _ in read_frames(video)),
        "lipread": lipread.load_model().transcribe,
        "papers' pipeline": partial(papers, upsample=0),
        "the same, upsampled": partial(papers, upsample=1),  # face_recognition's default
    }
    for work in contenders.values():
        work(videos[0])
    # Each clip goes to all in turn, so that a busy machine slows them alike.
    rounds = [[cpu_seconds(work, video) for work in contenders.values()] for video in videos]
    times = dict(zip(contenders, map(median, zip(*rounds, strict=True)), strict=True))
    print(f"Median of {len(videos)} clips")
    for name, seconds in times.items():
        print(f"{name:24} {seconds * 1000:7.1f} ms {seconds / times['lipread']:6.2f}x")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main([Path(name) for name in sys.argv[1:]])
