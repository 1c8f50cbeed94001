"""Frames as the tiles of one picture. A square WebP of them keeps them small."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from lipread.video.frame import Pixels


def tiled(frames: Pixels, rows: int, columns: int) -> Pixels:
    """Grey or RGB frames as one picture for OpenCV, which wants BGR."""
    tiles = np.zeros((rows * columns, *frames.shape[1:]), np.uint8)
    tiles[: len(frames)] = frames if frames.ndim == 3 else frames[..., ::-1]
    return np.vstack([np.hstack(list(row)) for row in np.split(tiles, rows)])


def to_webp(frames: Pixels, quality: int) -> NDArray[np.uint8]:
    side = math.ceil(math.sqrt(len(frames)))
    sheet = tiled(frames, side, side)
    return np.asarray(cv2.imencode(".webp", sheet, [cv2.IMWRITE_WEBP_QUALITY, quality])[1])


def from_webp(webp: NDArray[np.uint8], count: int, colour: bool = False) -> Pixels:
    sheet = cv2.imdecode(webp, cv2.IMREAD_COLOR if colour else cv2.IMREAD_GRAYSCALE)
    if sheet is None:
        raise ValueError("not a picture")
    side = math.ceil(math.sqrt(count))
    rows = np.split(sheet[..., ::-1] if colour else sheet, side)
    return np.array([tile for row in rows for tile in np.hsplit(row, side)][:count], np.uint8)
