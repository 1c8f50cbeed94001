"""Tune a model on a talker's first clips, through the command, and score it on the others.

python benchmarks/adapting.py MODEL MANIFEST TALKER CLIPS    (JSON Lines, with absolute paths)
"""

import json
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

LIPREAD = [sys.executable, "-m", "lipread"]


def main(model: str, manifest: str, talker: str, count: str) -> None:
    rows = map(json.loads, Path(manifest).read_text().splitlines())
    lines = [
        json.dumps({"video": row["video"], "text": row["text"]}) + "\n"
        for row in rows
        if row["speaker"] == talker
    ]
    with TemporaryDirectory() as folder:
        first, others, tuned = (Path(folder, name) for name in ("a.jsonl", "b.jsonl", "tuned"))
        first.write_text("".join(lines[: int(count)]))
        others.write_text("".join(lines[int(count) :]))
        start = time.perf_counter()
        subprocess.run([*LIPREAD, "adapt", first, "--model", model, "--out", tuned])
        print(f"{time.perf_counter() - start:.0f} s", flush=True)
        for each in [model, *[tuned] * tuned.exists()]:
            subprocess.run([*LIPREAD, "evaluate", others, "--model", each], check=True)


if __name__ == "__main__":
    if len(sys.argv) != 5:
        sys.exit(__doc__)
    main(*sys.argv[1:])
