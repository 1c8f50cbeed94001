"""Grey or RGB frames to a video, an animation, a contact sheet or arrays."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import chain, groupby
from pathlib import Path

import av
import cv2
import numpy as np
from numpy.typing import NDArray

from lipread.errors import LipreadError
from lipread.video.frame import Frame, Pixels, Region
from lipread.video.sheet import tiled

SUFFIXES = (".mp4", ".gif", ".png", ".npz")
MAX_SHEET_FRAMES = 10_000

_SHEET_COLUMNS = 15
_MIN_SIDE = 192  # players blur or refuse tiny video
_CODECS = {".mp4": ("libx264", "yuv420p", {"crf": "12"}), ".gif": ("gif", "gray", {})}
_PREVIEW_SIDE, _PREVIEW_FPS = 640, 25
_MAX_STEP = 2**30  # ticks between two frames: an MP4 holds under 2**31

Run = tuple[NDArray[np.float64], Pixels]  # times, and the frames at them


def write_frames(path: Path, runs: Iterable[Run], fps: float, origin: float | None = None) -> None:
    """Write the format that the suffix names. Video keeps the frames' times, so gaps stay gaps.

    A video's clock starts at `origin` seconds, by default at its first frame.
    """
    suffix = path.suffix.lower()
    frames = (pair for times, images in runs for pair in zip(times, images, strict=True))
    if suffix in _CODECS:
        _write_video(path, frames, fps, origin, *_CODECS[suffix])
        return
    times, images = zip(*frames, strict=True)
    if suffix == ".npz":
        with path.open("wb") as file:
            np.savez_compressed(file, times=times, frames=images)
    elif len(images) > MAX_SHEET_FRAMES:
        raise LipreadError(f"a sheet holds at most {MAX_SHEET_FRAMES:,} frames: write an .mp4")
    else:
        path.write_bytes(contact_sheet(np.stack(images), _SHEET_COLUMNS))


def write_preview(path: Path, frames: Iterator[Frame]) -> None:
    """A small, quickly made MP4 of any video, for a player that cannot show the original."""
    first = next(frames)
    zoom = min(1, _PREVIEW_SIDE / max(first.size))
    width, height = (2 * math.ceil(side * zoom / 2) for side in first.size)

    def small(frame: Frame) -> tuple[float, Pixels]:
        across, down = frame.size
        whole = Region(complex(across, down) / 2, max(across / width, down / height))
        return frame.time, frame.cut(whole, (width, height))

    opening = replace(first, time=0)  # without it, some players would start their clock later
    ticks = groupby(chain([opening, first], frames), lambda frame: round(frame.time * _PREVIEW_FPS))
    pictures = (small(next(alike)) for _, alike in ticks)
    _write_video(path, pictures, _PREVIEW_FPS, 0, "libx264", "yuv420p", {"preset": "superfast"})


def contact_sheet(frames: Pixels, columns: int) -> bytes:
    """A PNG of the frames in rows."""
    columns = min(columns, len(frames))
    sheet = tiled(frames, math.ceil(len(frames) / columns), columns)
    return cv2.imencode(".png", sheet)[1].tobytes()


def _write_video(
    path: Path,
    frames: Iterator[tuple[float, Pixels]],
    fps: float,
    origin: float | None,
    codec: str,
    pixel_format: str,
    options: dict[str, str],
) -> None:
    first, rate = next(frames), Fraction(fps).limit_denominator(1001)
    origin = first[0] if origin is None else origin
    # The coarsest clock, and no B-frames, whose offsets would span a gap, allow the longest gaps.
    clock = {"video_track_timescale": str(rate.numerator)} if codec == "libx264" else {}
    with path.open("wb") as file, av.open(file, "w", path.suffix[1:].lower(), clock) as container:
        stream = container.add_stream(codec, rate, options={"bf": "0", **options})
        assert isinstance(stream, av.VideoStream)
        encoder = stream.codec_context
        shape, is_grey = first[1].shape[:2], first[1].ndim == 2
        zoom = 2 * math.ceil(_MIN_SIDE / 2 / min(shape)) if min(shape) < _MIN_SIDE else 1
        encoder.height, encoder.width = (side * zoom for side in shape)
        encoder.pix_fmt = "rgb8" if pixel_format == "gray" and not is_grey else pixel_format
        tick = written = -1
        for time, image in chain([first], frames):
            large = cv2.resize(
                image, (encoder.width, encoder.height), interpolation=cv2.INTER_CUBIC
            )
            frame = av.VideoFrame.from_ndarray(
                np.asarray(large, np.uint8), "gray" if is_grey else "rgb24"
            )
            step = max(round((time - origin) * fps) - tick, 1)
            tick, written = tick + step, written + min(step, _MAX_STEP // rate.denominator)
            frame.pts = written
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
