"""How often a model gives words that the video does not show, or declines ones that it does.

python benchmarks/declining.py MODEL GRID_MANIFEST [MODEL GRID_MANIFEST...]

Each model reads its own manifest, and the counts are pooled.
"""

import sys
from collections import Counter
from functools import partial
from pathlib import Path

from alterations import HIDING, Take, in_another_studio, invents

import lipread
from lipread.corpus.manifest import Clip, read_manifest
from lipread.parallel import attempt_each


def trial(reader: lipread.Reader, clip: Clip) -> dict[str, bool]:
    take = Take(clip)
    faults = {f"{alter.__name__}: an unseen word": invents(reader, alter(take)) for alter in HIDING}
    moved = in_another_studio(take)
    faults["unaltered: declined"] = not reader.read(clip.footage()).words
    faults["in_another_studio: declined"] = not reader.transcribe(moved.frames, fps=moved.fps).words
    return faults


def main(arguments: list[str]) -> None:
    counts, clips = Counter[str](), 0
    for model, manifest in zip(arguments[::2], arguments[1::2], strict=True):
        work = partial(trial, lipread.load_model(model))
        for faults in attempt_each(work, read_manifest(Path(manifest))):
            if isinstance(faults, Exception):
                raise faults
            counts.update({case: int(fault) for case, fault in faults.items()})
            clips += 1
    for case, count in counts.items():
        print(f"{case.replace('_', ' '):48} {count:3} of {clips} {count / clips:6.1%}")


if __name__ == "__main__":
    if len(sys.argv) < 3 or len(sys.argv) % 2 == 0:
        sys.exit(__doc__)
    main(sys.argv[1:])
