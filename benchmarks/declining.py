"""How often a model gives words for video that holds none, or fewer than a sentence.

python benchmarks/declining.py MODEL ALIGNED_MANIFEST [OTHER_SPEECH_VIDEO...]
"""

import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np

import lipread
from lipread.corpus.alignment import read_word_times
from lipread.corpus.manifest import Clip, read_manifest

CLIPS = 60
FPS = 25


def alterations(clip: Clip) -> Iterator[tuple[str, np.ndarray, int]]:
    """Each case's name, its frames, and how many words they still show."""
    with av.open(clip.video) as container:
        frames = np.stack([frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)])
    times = read_word_times(clip.alignment, clip.words)
    starts = [round(start * FPS) for start, _ in times]
    yield "a still face", frames[[-1] * len(frames)], 0
    yield "played backwards", frames[::-1], 0
    yield "cut after the third word", frames[: starts[3]], 3
    yield "cut before the last word", frames[: starts[-1]], len(starts) - 1
    yield "started at the third word", frames[starts[2] :], len(starts) - 2


def main(model: str, manifest: Path, others: list[str]) -> None:
    reader = lipread.load_model(model)
    clips = read_manifest(manifest)
    clips = clips[:: max(len(clips) // CLIPS, 1)][:CLIPS]
    too_many = Counter[str]()
    for clip in clips:
        for case, frames, shown in alterations(clip):
            too_many[case] += len(reader.transcribe(frames).words) > shown
    for case, count in too_many.items():
        print(f"{case:28} more words than were shown in {count} of {len(clips)}")
    for video in others:
        print(f"{Path(video).name:28} {len(reader.transcribe(video).words)} words")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(sys.argv[1], Path(sys.argv[2]), sys.argv[3:])
