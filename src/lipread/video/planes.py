"""Wrap a decoder's pictures as frames, without converting them where that can be avoided."""

import re
from functools import cache
from typing import Any

import av
import cv2
import numpy as np
from av.sidedata.sidedata import SideDataContainer
from av.video.reformatter import VideoReformatter

from lipread.video.frame import Floats, Frame, Pixels

_PLANAR_YUV = re.compile(r"yuvj?(?:420|422|444)p(?:(1[02])le)?")
_RED_AND_BLUE_LUMA = {1: (0.2126, 0.0722), 9: (0.2627, 0.0593)}  # by AVColorSpace: BT.709, BT.2020
_BT601 = (0.299, 0.114)
_FULL_RANGE = 2  # AVCOL_RANGE_JPEG


class Framer:
    def __init__(self, pixel_aspect: float = 1.0) -> None:
        self.aspect = pixel_aspect
        self.converter = VideoReformatter()

    def __call__(self, picture: av.VideoFrame, time: float, share: float | None) -> Frame:
        planes, to_rgb, bits = self._planes(picture)
        is_mirrored, turns = _orientation(picture)
        if is_mirrored:
            planes = tuple(np.asarray(cv2.flip(plane, 1)) for plane in planes)
        return Frame(time, planes, to_rgb, turns, self.aspect, bits, share)

    def _planes(self, picture: av.VideoFrame) -> tuple[tuple[Pixels, ...], Floats | None, int]:
        """Return the planes, the matrix from them to RGB if they are YUV, and a sample's bits."""
        if not (yuv := _PLANAR_YUV.fullmatch(picture.format.name)):
            rgb = self.converter.reformat(picture, format="rgb24", threads=1).to_ndarray()
            return (np.asarray(rgb, np.uint8),), None, 8
        bits = int(yuv[1] or 8)
        sample: Any = np.uint8 if bits == 8 else np.uint16
        planes = tuple(
            np.asarray(plane).view(sample).reshape(plane.height, -1)[:, : plane.width]
            for plane in picture.planes
        )
        return planes, _yuv_to_rgb(picture.colorspace, picture.color_range == _FULL_RANGE), bits


def _orientation(picture: av.VideoFrame) -> tuple[bool, int]:
    """Return whether a player mirrors the picture, and its anticlockwise quarter turns after that.

    The display matrix's first two rows are where the stored right and down point on the screen.
    """
    # `picture.side_data` would make a reference cycle, which keeps the picture in memory.
    side_data = SideDataContainer(picture)  # type: ignore[call-arg]
    if (side := side_data.get("DISPLAYMATRIX")) is None:
        return False, 0
    matrix = np.frombuffer(bytes(side), np.int32)
    right, down = complex(*matrix[0:2]), complex(*matrix[3:5])
    turns = round(float(np.angle(1j * down.conjugate(), deg=True)) / 90) % 4
    return (right.conjugate() * down).imag < 0, turns


@cache
def _yuv_to_rgb(colour_space: int, full_range: bool) -> Floats:
    red, blue = _RED_AND_BLUE_LUMA.get(colour_space, _BT601)
    luma = np.array([red, 1 - red - blue, blue])
    to_yuv = np.stack(
        [luma, ([0, 0, 1] - luma) / (2 - 2 * blue), ([1, 0, 0] - luma) / (2 - 2 * red)]
    )
    span, zero = (
        ([255, 255, 255], [0, 128, 128]) if full_range else ([219, 224, 224], [16, 128, 128])
    )
    matrix = np.linalg.inv(to_yuv) * 255 / span
    return np.column_stack([matrix, -matrix @ zero]).astype(np.float32)
