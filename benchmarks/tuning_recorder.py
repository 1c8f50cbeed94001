"""How often the tuning recorder refuses whole sentences and fragments, of talkers new to a model.

python benchmarks/tuning_recorder.py MODEL MANIFEST TALKER...
"""

import sys
from collections import Counter
from pathlib import Path
from random import Random

import av
import numpy as np

from lipread.corpus.alignment import read_word_times
from lipread.corpus.manifest import read_manifest
from lipread.errors import VideoError
from lipread.face.footage import Footage
from lipread.face.speaker import speech_of_one
from lipread.reading.fragments import is_fragment
from lipread.reading.model import Model

FPS, STILL, BIT = 25, 12, 10  # the last two are in frames
PACES = {"as filmed": 25, "slow": 16, "fast": 32}  # frames a second


def is_refused(frames: np.ndarray, fps: float, words: list[str], model: Model) -> bool:
    padded = np.pad(frames, [(STILL, STILL), (0, 0), (0, 0), (0, 0)], "edge")
    try:
        return is_fragment(speech_of_one(Footage(padded, fps=fps), 60, ""), words, model)
    except VideoError:
        return True


def main(model: Model, manifest: Path, talkers: list[str]) -> None:
    assert not model.config.talkers & set(talkers), "the model trained on one of these talkers"
    clips = [clip for clip in read_manifest(manifest) if clip.speaker in talkers]
    refused, random = Counter[str](), Random(0)
    for clip in clips:
        with av.open(clip.video) as video:
            frames = np.stack([each.to_ndarray(format="rgb24") for each in video.decode(video=0)])
        edges = (FPS * np.array(read_word_times(clip.alignment, clip.words))).astype(int)
        middle, start = edges[len(edges) // 2, 0], random.randrange(edges[0, 0], edges[-1, 1] - BIT)
        parts = {"Whole": frames, "First half": frames[:middle], "Second half": frames[middle:]}
        for pace, fps in PACES.items():
            for name, part in parts.items():
                refused[f"{name}, {pace}"] += is_refused(part, fps, clip.words, model)
        bit, other = frames[start : start + BIT], random.choice(clips).words
        refused["0.4 s of another sentence"] += is_refused(bit, FPS, other, model)
    for name, count in sorted(refused.items()):
        print(f"{name}: {count} of {len(clips)} refused")


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    main(Model(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
