"""Make the bundled model from video, as OUT/model. A stopped run carries on where it was.

python recipes/grid/train.py GRID_FOLDER OUT

Four more models each leave two talkers out. How they read those talkers sets the bundled model's
calibration and its thresholds for declining.
"""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from calibrate import calibrate
from measure import measure

from lipread.corpus.recipes.grid import GRAMMAR

HERE = Path(__file__).parent
FOLDS = [("s4", "s34"), ("s3", "s26"), ("s5", "s32"), ("s30", "s31")]
EPOCHS, FOLD_EPOCHS = 230, 55

Row = dict[str, str]


def read_rows(manifest: Path) -> list[Row]:
    rows = [json.loads(line) for line in manifest.read_text().splitlines()]
    for row in rows:
        for column in row.keys() & {"video", "alignment"}:
            row[column] = str((manifest.parent / row[column]).resolve())
    return rows


def write_rows(manifest: Path, rows: list[Row]) -> Path:
    manifest.parent.mkdir(parents=True, exist_ok=True)
    manifest.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return manifest


def train(folder: Path, rows: list[Row], epochs: int) -> None:
    """One core each, since the number of threads changes the weights."""
    if (folder / "model" / "config.json").exists():
        return
    manifest = write_rows(folder / "train.jsonl", rows)
    (grammar := folder / "grammar.txt").write_text(GRAMMAR)
    command = ["train", manifest, "--out", folder / "model"]
    command += ["--epochs", str(epochs), "--seed", "0", "--threads", "1", "--corpus", "GRID"]
    command += ["--grammar", grammar]
    # Its exit code is 1 even if it only left a clip out.
    subprocess.run([sys.executable, "-m", "lipread", *command])
    if not (folder / "model" / "config.json").exists():
        sys.exit(f"{folder}: training failed")


def main(grid: Path, out: Path) -> None:
    rows = read_rows(grid / "train.jsonl") + read_rows(grid / "dev.jsonl")
    runs = [(out, rows, EPOCHS)]
    for talkers in FOLDS:
        folder = out / "-".join(talkers)
        write_rows(folder / "held-out.jsonl", [row for row in rows if row["speaker"] in talkers])
        runs.append((folder, [row for row in rows if row["speaker"] not in talkers], FOLD_EPOCHS))
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda run: train(*run), runs))
    folds = [folder for folder, _, _ in runs[1:]]
    calibrate(out / "model", folds)
    figures = measure(out, folds, grid)
    card = out / "model" / "README.md"
    opening = card.read_text().partition("\n## ")[0]
    card.write_text("\n".join([opening, (HERE / "notes.md").read_text(), figures]))
    print(figures)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
