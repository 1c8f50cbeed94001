"""A timed picture from which upright RGB regions are cut.

Points are complex numbers, x + iy, with 0 at the top-left corner of the upright picture and y
pointing down. One multiplication then both scales and rotates.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from lipread.errors import TooLargeError

Pixels = NDArray[np.uint8]
Floats = NDArray[np.float32]
Points = NDArray[np.complex64]
Size = tuple[int, int]  # width, height

MAX_SIDE = 8192  # pixels: 8K video and a phone's 50-megapixel photographs fit


class Region(NamedTuple):
    """Where a cut lies: its centre, and the step from one of its pixels to the next in a row."""

    centre: complex
    step: complex


@dataclass(frozen=True, slots=True)
class Frame:
    """Keeps the decoder's own planes, so that only the pixels in a cut are ever converted."""

    time: float
    planes: tuple[Pixels, ...]  # one RGB image, or Y, U and V
    to_rgb: Floats | None = None  # 3x4, for YUV planes
    quarter_turns: int = 0  # anticlockwise, from the stored picture to the upright one
    pixel_aspect: float = 1.0
    bits: int = 8  # of a YUV sample; with more, the planes are 16-bit
    share: float | None = None  # of its source that has been read, where that is known

    def __post_init__(self) -> None:
        check_size(*self.size)

    @property
    def size(self) -> tuple[float, float]:
        """Upright width and height, in square pixels."""
        height, width = self.planes[0].shape[:2]
        stored = width * self.pixel_aspect, float(height)
        return (stored[1], stored[0]) if self.quarter_turns % 2 else stored

    def cut(self, region: Region, size: Size) -> Pixels:
        """The region as RGB of the given size, black where it leaves the picture."""
        turn = 1j**self.quarter_turns
        centre = (region.centre - complex(*self.size) / 2) * turn
        height, width = self.planes[0].shape[:2]
        cuts = []
        for index, plane in enumerate(self.planes):
            zoom = plane.shape[1] / width / self.pixel_aspect, plane.shape[0] / height
            black = 1 << self.bits - 1 if index else 0
            cuts.append(sample(plane, Region(centre, region.step * turn), size, zoom, black))
        if self.to_rgb is None:
            return cuts[0]
        yuv = cv2.merge(cuts)
        if self.bits > 8:
            yuv = cv2.convertScaleAbs(yuv, alpha=2 ** (8 - self.bits))
        return np.asarray(cv2.transform(yuv, self.to_rgb))


def check_size(width: float, height: float) -> None:
    if max(width, height) > MAX_SIDE:
        raise TooLargeError(
            f"its frames are {width:.0f}x{height:.0f}, and the limit is {MAX_SIDE} pixels a side"
        )


def sample(
    plane: Pixels,
    region: Region,
    size: Size,
    zoom: tuple[float, float] = (1.0, 1.0),
    outside: int | None = None,
) -> Pixels:
    """Cut a region given from the plane's middle, `zoom` pixels to the unit along x and y.

    What lies beyond the plane takes the value `outside`, or else repeats the edge.
    """
    (centre, step), (zoom_x, zoom_y) = region, zoom
    x = plane.shape[1] / 2 + centre.real * zoom_x
    y = plane.shape[0] / 2 + centre.imag * zoom_y
    shrink = int(abs(step) * min(zoom) + 0.25)
    if shrink > 1:  # interpolation alone would skip pixels, and alias
        reach = abs(step) * max(zoom) * math.hypot(*size) / 2 + shrink
        left, top = max(int(x - reach), 0), max(int(y - reach), 0)
        part = plane[top : max(int(y + reach), 0), left : max(int(x + reach), 0)]
        rows, columns = part.shape[0] // shrink, part.shape[1] // shrink
        if rows and columns:
            part = part[: rows * shrink, : columns * shrink]
            plane = np.asarray(cv2.resize(part, (columns, rows), interpolation=cv2.INTER_AREA))
            x, y, step = (x - left) / shrink, (y - top) / shrink, step / shrink
    corner = step * complex(1 - size[0], 1 - size[1]) / 2
    matrix = np.array(
        [
            [step.real * zoom_x, -step.imag * zoom_x, x + corner.real * zoom_x - 0.5],
            [step.imag * zoom_y, step.real * zoom_y, y + corner.imag * zoom_y - 0.5],
        ]
    )
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    border = cv2.BORDER_REPLICATE if outside is None else cv2.BORDER_CONSTANT
    return np.asarray(cv2.warpAffine(plane, matrix, size, None, flags, border, outside or 0))
