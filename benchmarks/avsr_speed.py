"""CPU time to crop, encode and search with Auto-AVSR, beside plain PyTorch, all on one thread.

python benchmarks/avsr_speed.py CHECKPOINT MODEL INT8_MODEL VIDEO...

Made-up weights never end a sentence. So every search is ended after four tokens a second, which
is brisk speech, and keeps its whole beam until then.
"""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import torch
from timing import Work, median_cpu_seconds

from lipread.face.crop import crop_utterances
from lipread.face.footage import Footage
from lipread.reading.avsr import Avsr, Prefixes
from lipread.reading.ctc import best_path
from lipread.reading.joint import Follow, joint_search
from lipread.reading.model import Model
from lipread.training.avsr.checkpoint import read_checkpoint
from lipread.training.avsr.importing import CROP
from lipread.training.avsr.network import AutoAvsr

TOKENS_A_SECOND = 4

Encode = Callable[[np.ndarray], tuple[np.ndarray, Follow]]


def by_lipread(network: Avsr, crops: np.ndarray) -> tuple[np.ndarray, Follow]:
    log_probs, _, *memory = network.encode(network.look(crops))
    return log_probs, Prefixes(network.decoder, memory)


def by_pytorch(network: AutoAvsr, crops: np.ndarray) -> tuple[np.ndarray, Follow]:
    """Each step reads the whole beam as one batch, from its start, and projects the video once."""
    log_probs, encoded = network.encode(network.look(crops))
    prefixes = np.zeros((1, 0), np.int64)

    def follow(parents: np.ndarray, tokens: np.ndarray) -> np.ndarray:
        nonlocal prefixes
        prefixes = np.column_stack([prefixes[parents], tokens])
        return network.decoder.read_through(torch.from_numpy(prefixes), encoded)[:, -1].numpy()

    return log_probs[0].numpy(), follow


def read(encode: Encode, beam: int | None, video: Path) -> None:
    for _, crops in crop_utterances(Footage(video), CROP, threshold=0):
        log_probs, follow = encode(crops)
        if beam:
            length = round(len(crops) / CROP.fps * TOKENS_A_SECOND)
            joint_search(log_probs, ended_after(length, follow), beam, ctc_weight=0.1)
        else:
            best_path(log_probs)


def ended_after(length: int, follow: Follow) -> Follow:
    steps = iter(range(length))

    def ending(parents: np.ndarray, tokens: np.ndarray) -> np.ndarray:
        following = follow(parents, tokens).copy()
        following[:, slice(-1) if next(steps, None) is None else -1] = -np.inf
        return following

    return ending


def main(checkpoint: str, model: str, int8: str, *videos: str) -> None:
    cv2.setNumThreads(1)
    torch.set_num_threads(1)
    ways: dict[str, Encode] = {
        "PyTorch": partial(by_pytorch, read_checkpoint(Path(checkpoint))),
        "lipread": partial(by_lipread, Model(model, threads=1).network),
        "int8": partial(by_lipread, Model(int8, threads=1).network),
    }
    print(f"Median of {len(videos)} videos")
    for beam in 40, 10, None:
        work: dict[str, Work] = {name: partial(read, way, beam) for name, way in ways.items()}
        times = median_cpu_seconds(work, [*map(Path, videos)])
        cells = (f"{name} {t:6.2f} s {times['PyTorch'] / t:5.1f}x" for name, t in times.items())
        print(f"{f'beam {beam}' if beam else 'greedy':8}", *cells, sep="   ", flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 5:
        sys.exit(__doc__)
    main(*sys.argv[1:])
