"""Oriented gradients, by which both faces and phrases are compared."""

import numpy as np

from lipread.video.frame import Floats

DIRECTIONS = 8


def rises(pictures: Floats) -> Floats:
    """How steeply the levels rise each way: (..., height, width) to (..., way, height, width)."""
    down, across = np.array(np.gradient(pictures, axis=(-2, -1)))[..., None, :, :]
    angles = np.linspace(0, 2 * np.pi, DIRECTIONS, endpoint=False, dtype=np.float32)[:, None, None]
    return np.asarray((across * np.cos(angles) + down * np.sin(angles)).clip(0))
