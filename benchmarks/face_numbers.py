"""How often one person gets two face numbers, and two people across a cut get one.

python benchmarks/face_numbers.py DATA
"""

import sys
from collections.abc import Iterable
from itertools import combinations, pairwise
from pathlib import Path

import av
import numpy as np

from lipread.corpus.manifest import read_manifest
from lipread.face.footage import Footage

SHOT = 25  # frames


def count_faces(video: Path | np.ndarray) -> int:
    footage = Footage(video)
    for _ in footage.sightings():
        pass
    return len(footage.widths)


def shot_of(video: Path, width: int, height: int) -> np.ndarray:
    """Return a second from the middle of the video, at this size."""
    with av.open(video) as container:
        frames = list(container.decode(video=0))
    middle = frames[max(len(frames) - SHOT, 0) // 2 :][:SHOT]
    return np.stack([f.to_ndarray(format="rgb24", width=width, height=height) for f in middle])


def report_splits(name: str, videos: list[Path]) -> None:
    split = [video.stem for video in videos if count_faces(video) > 1]
    print(f"{name}: {len(split)} of {len(videos)} clips have a second number", *split, flush=True)


def report_merges(name: str, pairs: Iterable[tuple[np.ndarray, np.ndarray]]) -> None:
    counts = [count_faces(np.concatenate(pair)) for pair in pairs]
    print(f"{name}: {counts.count(1)} of {len(counts)} cuts keep the number", flush=True)


def one_clip_each(manifest: Path) -> list[Path]:
    return list({clip.speaker: clip.video for clip in read_manifest(manifest)}.values())


def main(data: Path) -> None:
    talks = sorted(data.glob("talks/*.mp4"))
    report_splits("LRS3", talks)
    report_splits("HDTF", sorted(data.glob("wild/free-speech-*.mp4")))
    report_splits("CREMA-D", sorted(data.glob("crema/**/*.mp4")))
    report_splits("GRID", [clip.video for clip in read_manifest(data / "grid/train.jsonl")][::4])
    talkers = [shot_of(video, 360, 288) for video in one_clip_each(data / "grid/train.jsonl")]
    report_merges("Two GRID talkers", combinations(talkers, 2))
    report_merges("Two LRS3 clips", combinations([shot_of(v, 224, 224) for v in talks], 2))
    actors = [shot_of(video, 128, 128) for video in one_clip_each(data / "crema/clips.jsonl")]
    report_merges("Two CREMA-D actors", pairwise(actors))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
