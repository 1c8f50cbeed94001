"""CPU time for a warm clip from video to text, for each of some models: one thread, in one run.

python benchmarks/model_speed.py MANIFEST STEP MODEL...

It reads every STEPth clip.
"""

import sys
from pathlib import Path

import cv2
from timing import median_cpu_seconds

import lipread
from lipread.corpus.manifest import read_manifest


def main(manifest: Path, step: int, models: list[str]) -> None:
    cv2.setNumThreads(1)
    videos = [clip.video for clip in read_manifest(manifest)[::step]]
    readers = {name: lipread.load_model(name).transcribe for name in models}
    times = median_cpu_seconds(readers, videos)
    print(f"Median of {len(videos)} clips")
    for name, seconds in times.items():
        print(f"{name:24} {seconds * 1000:7.0f} ms {seconds / times[models[0]]:6.1f}x")


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3:])
