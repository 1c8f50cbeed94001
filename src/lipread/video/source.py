"""Anything that a user may call a video, as a stream of frames."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO, cast

import numpy as np

from lipread.errors import NoPicturesError, TooLargeError, VideoError, cause_of
from lipread.video.frame import Frame, Pixels

Source = str | os.PathLike[str] | BinaryIO | Pixels | Iterable[Pixels]

_IMAGE_SUFFIXES = {".bmp", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"}
_MAX_BAD_IMAGES = 5  # in a row; fewer are skipped, as a file's damaged frames are


def read_frames(source: Source, fps: float = 25.0, skip_to: float = 0.0) -> Iterator[Frame]:
    """Frames of a path, a binary file or RGB arrays. `fps` is for those that have no times."""
    if not 0 < fps < float("inf"):
        raise VideoError(f"fps must be a positive number, not {fps}")
    if isinstance(source, str | os.PathLike):
        if source == "":
            raise VideoError("the name is empty")
        path = Path(source)
        return _folder(path, fps) if os.path.isdir(path) else _file(path, fps, skip_to)
    if hasattr(source, "read"):
        return _decode(cast(BinaryIO, source), fps, skip_to)
    if isinstance(source, bytes | bytearray) or not isinstance(source, Iterable):
        raise VideoError(f"a video is a path, a binary file or frames, not {type(source).__name__}")
    return _arrays(source, fps)


def in_natural_order(paths: Iterable[Path]) -> list[Path]:
    """By name, with 2 before 10."""
    return sorted(paths, key=lambda path: re.sub(r"\d+", lambda n: n[0].zfill(20), path.name))


def _decode(file: BinaryIO, fps: float, skip_to: float) -> Iterator[Frame]:
    from lipread.video.decode import decode  # training from a cache runs without PyAV

    if isinstance(file.read(0), str):
        raise VideoError("the file is open as text: open it with 'rb'")
    seekable = hasattr(file, "seekable") and file.seekable()
    if seekable:
        file.seek(0)
    try:
        yield from decode(file, fps, skip_to)
    except NoPicturesError:
        if seekable:
            raise
        raise VideoError("the stream is cut short, or is an MP4, which needs a file") from None


def _file(path: Path, fps: float, skip_to: float) -> Iterator[Frame]:
    try:
        with path.open("rb") as file:
            yield from _decode(file, fps, skip_to)
    except OSError as error:
        raise VideoError(cause_of(error)) from error


def _folder(folder: Path, fps: float) -> Iterator[Frame]:
    images = [
        path
        for path in folder.glob("[!.]*")  # not the hidden copies that macOS leaves
        if path.suffix.lower() in _IMAGE_SUFFIXES
    ]
    if not images:
        raise VideoError("the folder holds no images; a folder is read as the frames of one video")
    missing = 0  # in a row
    for index, path in enumerate(in_natural_order(images)):
        try:
            frame, missing = next(_file(path, fps, 0.0)), 0
        except VideoError as error:
            missing += 1
            if isinstance(error, TooLargeError) or missing in (len(images), _MAX_BAD_IMAGES):
                raise VideoError(f"{path.name}: {error}") from error
        else:
            yield replace(frame, time=index / fps, share=(index + 1) / len(images))


def _arrays(images: Iterable[Pixels], fps: float) -> Iterator[Frame]:
    index = -1
    for index, given in enumerate(images):
        image = np.asarray(given)
        if image.ndim == 2 and image.shape[1] > 4:  # any narrower, it is one row of a colour image
            image = image[..., None]
        if image.dtype != np.uint8 or image.shape[2:] not in [(1,), (3,)] or not image.size:
            raise VideoError(
                "each frame must be uint8, shaped (height, width, 3) for RGB or (height, width) "
                f"for grey, but frame {index} is {image.dtype} {image.shape}"
            )
        # A copy, since cameras reuse their buffer and the tracker looks back a few frames.
        yield Frame(index / fps, (np.repeat(image, 3 // image.shape[2], axis=2),))
    if index < 0:
        raise VideoError("there are no frames")
