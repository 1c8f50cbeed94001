"""A full-size Auto-AVSR checkpoint whose weights follow from their names.

python benchmarks/made_up_avsr.py CHECKPOINT

The authors' code was run with these weights to make the reference outputs.
"""

import math
import sys
from zlib import crc32

import numpy as np
import torch

from lipread.training.avsr.network import AutoAvsr, Sizes


def shapes_of(sizes: Sizes) -> dict[str, list[int]]:
    with torch.device("meta"):
        return {name: [*tensor.shape] for name, tensor in AutoAvsr(sizes).state_dict().items()}


def made_up(name: str, shape: list[int]) -> torch.Tensor:
    draws = torch.tensor(np.random.RandomState(crc32(name.encode())).standard_normal(shape))
    if shape[1:]:
        return (draws / math.sqrt(math.prod(shape[1:]))).float()
    match name.rpartition(".")[2]:
        case "num_batches_tracked":
            return torch.tensor(0)
        case "running_var":
            return (1 + draws.abs() / 10).float()
        case kind:
            return ((kind == "weight") + draws / 10).float()


def checkpoint_of(sizes: Sizes) -> dict[str, torch.Tensor]:
    return {name: made_up(name, shape) for name, shape in shapes_of(sizes).items()}


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    torch.save(checkpoint_of(Sizes()), sys.argv[1])
