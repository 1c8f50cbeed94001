"""Wrap a decoder's pictures as frames, without converting them where that can be avoided."""

import re
from functools import cache
from typing import Any

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from lipread.video.frame import Floats, Frame

_PLANAR_YUV = re.compile(r"yuvj?(?:420|422|444)p(?:(1[02])le)?")
_RED_AND_BLUE_LUMA = {1: (0.2126, 0.0722), 9: (0.2627, 0.0593)}  # by AVColorSpace: BT.709, BT.2020
_BT601 = (0.299, 0.114)
_FULL_RANGE = 2  # AVCOL_RANGE_JPEG


class Framer:
    def __init__(self, pixel_aspect: float = 1.0) -> None:
        self.aspect = pixel_aspect
        self.converter = VideoReformatter()
        self.turns: dict[int, int] = {}  # by the rotation that FFmpeg reports

    def __call__(self, picture: av.VideoFrame, time: float, share: float | None) -> Frame:
        if (rotation := picture.rotation) not in self.turns:
            self.turns[rotation] = _quarter_turns(picture) if rotation else 0
        turns = self.turns[rotation]
        if not (yuv := _PLANAR_YUV.fullmatch(picture.format.name)):
            rgb = self.converter.reformat(picture, format="rgb24", threads=1).to_ndarray()
            return Frame(time, (np.asarray(rgb, np.uint8),), None, turns, self.aspect, share=share)
        bits = int(yuv[1] or 8)
        sample: Any = np.uint8 if bits == 8 else np.uint16
        planes = tuple(
            np.asarray(plane).view(sample).reshape(plane.height, -1)[:, : plane.width]
            for plane in picture.planes
        )
        to_rgb = _yuv_to_rgb(picture.colorspace, picture.color_range == _FULL_RANGE)
        return Frame(time, planes, to_rgb, turns, self.aspect, bits, share)


def _quarter_turns(picture: av.VideoFrame) -> int:
    """By which way is down, since FFmpeg's angle takes a mirroring for half a turn."""
    matrix = np.frombuffer(bytes(picture.side_data["DISPLAYMATRIX"]), np.int32)
    return round(float(np.angle(complex(matrix[4], -matrix[1]), deg=True)) / 90) % 4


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
