"""Train without some talkers and score on them, with the bundled model's recipe.

python benchmarks/grid_fold.py TRAIN_MANIFEST OUT_DIR TALKER...
"""

import json
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def main(manifest: Path, out: Path, talkers: list[str]) -> None:
    rows = [json.loads(line) for line in manifest.read_text().splitlines()]
    for row in rows:
        for column in row.keys() & {"video", "alignment"}:
            row[column] = str((manifest.parent / row[column]).resolve())
    held_out = [row for row in rows if row["speaker"] in talkers]
    parts = {
        "train": [row for row in rows if row["speaker"] not in talkers],
        "held-out": held_out,
        # Most clips of the smaller talkers begin alike, which a model could exploit.
        "held-out-not-bin-blue": [r for r in held_out if not r["text"].startswith("bin blue")],
    }
    out.mkdir(parents=True, exist_ok=True)
    for name, part in parts.items():
        (out / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in part))
    model = out / "model"
    if not (model / "config.json").exists():
        subprocess.run(
            [ROOT / "recipes/grid/train", out / "train.jsonl", model]
        )  # exits with 1 if it leaves a clip out
    for name in list(parts)[1:]:
        print(name, flush=True)
        evaluate = ["evaluate", out / f"{name}.jsonl", "--model", model]
        subprocess.run([sys.executable, "-m", "lipread", *evaluate], check=True)


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
