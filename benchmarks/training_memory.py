"""Peak memory for an epoch on a manifest, and on the same rows ten times over.

python benchmarks/training_memory.py MANIFEST [TRAIN OPTIONS]

Each row is unpacked to a file of its own, so a repeated row costs as much as a new one.
"""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from lipread.corpus.manifest import read_manifest, write_manifest


def main(manifest: Path, options: list[str]) -> None:
    clips, first = read_manifest(manifest), 0
    for times in (1, 10):
        with TemporaryDirectory() as folder:
            write_manifest(longer := Path(folder, "clips.jsonl"), clips * times)
            train = ["train", longer, "--out", Path(folder, "model"), "--epochs", "1", *options]
            started = time.perf_counter()
            process = subprocess.Popen([sys.executable, "-m", "lipread", *train])
            peak = os.wait4(process.pid, 0)[2].ru_maxrss / 1024
            if not Path(folder, "model", "config.json").exists():
                sys.exit("training failed")
        first, seconds = first or peak, time.perf_counter() - started
        print(f"{len(clips) * times} clips: {peak:.0f} MB, {peak / first:.2f}x, in {seconds:.0f} s")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), sys.argv[2:])
