"""Video files to frames, through PyAV."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import islice
from types import SimpleNamespace
from typing import Any, BinaryIO

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from lipread.errors import CutShortError, VideoError
from lipread.video.frame import Floats, Frame

_PLANAR_YUV = {f"yuv{full}{sampling}p" for full in ("", "j") for sampling in (420, 422, 444)}
_RED_AND_BLUE_LUMA = {1: (0.2126, 0.0722), 9: (0.2627, 0.0593)}  # by AVColorSpace: BT.709, BT.2020
_BT601 = (0.299, 0.114)
_FULL_RANGE = 2  # AVCOL_RANGE_JPEG
_UNTIMED_INTERVAL = 1 / 25
# Before PyAV 19, which needs Python 3.12, a title that is not UTF-8 stops a file from opening.
_ANY_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__ < "19" else {}
_MAX_MISSING = 0.5  # seconds by which a whole file may end before its header says
_SEEK_MARGIN = 10.0  # a format with no index resumes at the key frame after the target


def decode(file: BinaryIO, skip_to: float = 0.0) -> Iterator[Frame]:
    """Frames timed from the first one, by their timestamps and never by the declared rate.

    Frames before `skip_to` seconds may be left out.
    """
    with _open(file) as container:
        stream = _video_stream(container)
        stream.codec_context.thread_count = 1
        aspect = float(stream.sample_aspect_ratio or 1)
        converter = VideoReformatter()
        origin, time, end = None, -_UNTIMED_INTERVAL, 0.0
        for picture in _pictures(container, stream, skip_to):
            time = end = time + _UNTIMED_INTERVAL
            if picture.pts is not None and picture.time_base:
                if origin is None or picture.time - origin < time - 1:
                    origin = picture.time - time  # the start, or joined files restart their clock
                time = picture.time - origin
                end = picture.time + float(picture.duration * picture.time_base)
            yield _frame(picture, time, aspect, converter)
        if time < 0:
            raise CutShortError
        if (missing := _declared_end(stream) - end) > _MAX_MISSING:
            raise CutShortError(time + missing)


def _declared_end(stream: av.VideoStream) -> float:
    """On the file's own clock; 0 if unknown. The container's duration would count the sound."""
    if tag := re.fullmatch(r"(\d+):(\d+):(\d+\.\d+)", stream.metadata.get("DURATION", "")):
        return int(tag[1]) * 3600 + int(tag[2]) * 60 + float(tag[3])  # Matroska and WebM
    if stream.duration and stream.time_base and stream.frames:  # with a count, it is no estimate
        return float(((stream.start_time or 0) + stream.duration) * stream.time_base)
    return 0.0


def _open(file: BinaryIO) -> InputContainer:
    # FFmpeg gets the bytes alone, and no protocols: a name cannot pick the format, and a playlist
    # cannot make it open other files or the network.
    methods = ("read", "seek", "tell", "seekable")
    nameless = SimpleNamespace(**{m: getattr(file, m) for m in methods if hasattr(file, m)})
    try:
        options = {"protocol_whitelist": "none"}
        container: InputContainer = av.open(nameless, "r", container_options=options, **_ANY_TAGS)
    except (av.FFmpegError, OSError) as error:
        raise VideoError("not a video file, or too damaged to open") from error
    return container


def _video_stream(container: InputContainer) -> av.VideoStream:
    for stream in container.streams.video:
        if not stream.disposition & av.stream.Disposition.attached_pic:
            if stream.codec_context is None:
                raise VideoError("the video's codec is not supported")
            return stream
    if container.streams.audio:
        raise VideoError("the file has sound but no video")
    raise VideoError("not a video file")


def _pictures(
    container: InputContainer, stream: av.VideoStream, skip_to: float
) -> Iterator[av.VideoFrame]:
    try:
        if skip_to > _SEEK_MARGIN:
            for first in islice(container.decode(stream), 1):
                yield first  # it sets the clock
                with suppress(av.FFmpegError):  # a raw stream cannot seek, and is decoded through
                    container.seek(int(((first.time or 0) + skip_to - _SEEK_MARGIN) * av.time_base))
        for packet in container.demux(stream):
            with suppress(av.InvalidDataError):  # the tracker sees a lost frame as a gap in time
                yield from packet.decode()
    except av.FFmpegError as error:
        raise CutShortError from error


def _frame(
    picture: av.VideoFrame, time: float, aspect: float, converter: VideoReformatter
) -> Frame:
    turns = round(picture.rotation / 90) % 4
    if picture.format.name not in _PLANAR_YUV:
        rgb = converter.reformat(picture, format="rgb24", threads=1).to_ndarray()
        return Frame(time, (np.asarray(rgb, np.uint8),), None, turns, aspect)
    planes = tuple(
        np.asarray(plane, np.uint8).reshape(plane.height, -1)[:, : plane.width]
        for plane in picture.planes
    )
    to_rgb = _yuv_to_rgb(picture.colorspace, picture.color_range == _FULL_RANGE)
    return Frame(time, planes, to_rgb, turns, aspect)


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
