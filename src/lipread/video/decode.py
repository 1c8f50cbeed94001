"""Video files to timed frames."""

from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice, pairwise
from typing import BinaryIO

import av
from av.container import InputContainer

from lipread.errors import CutShortError, NoPicturesError, VideoError
from lipread.parallel import own_cores
from lipread.video.container import (
    RESTART,
    Packet,
    clock_origin,
    declared_end,
    format_of,
    has_true_times,
    lacks_its_tail,
    open_container,
    video_stream,
)
from lipread.video.frame import MAX_SIDE, Frame
from lipread.video.planes import Framer

_MAX_MISSING = 0.5  # seconds by which a whole file may end before its header says
_INDEXED = {"mov", "matroska", "avi", "flv", "asf", "mpeg"}  # in others a seek can overshoot
_SEEK_MARGIN = 10.0  # seconds: MPEG resumes at the key frame after the target
_TAIL = 6  # steps of reading and decoding, within which damage counts as being at the end
_WORTH_THREADS = 800_000  # pixels in a frame
_MAX_THREADS = 4  # each holds frames of its own


def decode(file: BinaryIO, fps: float, skip_to: float = 0.0) -> Iterator[Frame]:
    """Yield frames on a player's clock, timed by their timestamps and never by the declared rate.

    `fps` is for a stream that has no times. Frames before `skip_to` seconds may be left out.
    """
    with open_container(file) as container:
        stream = video_stream(container)
        decoder, size = stream.codec_context, container.size or 0
        is_large = decoder.width * decoder.height >= _WORTH_THREADS
        decoder.thread_count = min(own_cores(), _MAX_THREADS) if is_large else 1
        decoder.thread_type = "AUTO"
        clock = _Clock(container, stream, fps)
        framer = Framer(float(stream.sample_aspect_ratio or 1))
        torn = deque[bool](maxlen=_TAIL)
        can_skip = clock.tick and format_of(container) in _INDEXED and skip_to > _SEEK_MARGIN
        seek_to = (clock.origin or 0) + skip_to - _SEEK_MARGIN if can_skip else None
        pictures = _pictures(container, stream, seek_to, torn)
        for picture, following in pairwise(chain(pictures, [None])):
            assert picture
            time = clock.time_of(picture, following)
            yield framer(picture, time, file.tell() / size if size > 0 else None)
        if clock.time is None:
            raise NoPicturesError(
                f"the pictures are cut short, damaged, or larger than {MAX_SIDE} pixels a side"
            )
        missing = declared_end(container, stream) - clock.end
        if missing > _MAX_MISSING or any(torn):
            raise CutShortError(clock.time + missing)


class _Clock:
    """Turns timestamps into the seconds that a player shows."""

    def __init__(self, container: InputContainer, stream: av.VideoStream, fps: float) -> None:
        self.tick = float(stream.time_base or 0) * has_true_times(stream)
        # An AVI stores only the order of decoding. FFmpeg guesses the rest, wrongly for B-frames.
        self.field = "dts" if format_of(container) == "avi" else "pts"
        self.interval = 1 / fps
        self.origin = clock_origin(container, stream)
        if self.origin is not None and self.field == "dts":  # frames come out this much later
            self.origin += stream.codec_context.reorder_depth / float(stream.guessed_rate or fps)
        self.time: float | None = None
        self.end = 0.0  # of the last frame, on the file's own clock

    def time_of(self, picture: av.VideoFrame, following: av.VideoFrame | None) -> float:
        if 0.001 < (lasts := picture.duration * self.tick) < 1:
            self.interval = lasts
        stamp, upcoming = self._stamp(picture), self._stamp(following)
        if stamp is None:
            time = 0.0 if self.time is None else self.time + self.interval
        elif self.time is None:
            time = self._first_time(stamp, upcoming)
        else:
            time = self._later_time(stamp, upcoming, self.time)
        self.time, self.end = time, (self.origin or 0) + time + max(lasts, self.interval)
        return time

    def _first_time(self, stamp: float, upcoming: float | None) -> float:
        if upcoming is not None and upcoming < stamp - RESTART:  # damaged, in this frame alone
            stamp = upcoming - self.interval
        self.origin = stamp if self.origin is None else min(self.origin, stamp)
        return stamp - self.origin

    def _later_time(self, stamp: float, upcoming: float | None, previous: float) -> float:
        if upcoming is not None and self.origin is not None:
            last = self.origin + previous
            if last < upcoming and not last <= stamp <= upcoming:  # damaged, in this frame alone
                stamp = (last + upcoming) / 2
        if self.origin is None or stamp - self.origin < previous - RESTART:
            self.origin = stamp - (previous + self.interval)
        return stamp - self.origin

    def _stamp(self, picture: av.VideoFrame | None) -> float | None:
        ticks = getattr(picture, self.field, None)
        return ticks * self.tick if self.tick and ticks is not None else None


def _pictures(
    container: InputContainer, stream: av.VideoStream, seek_to: float | None, torn: deque[bool]
) -> Iterator[av.VideoFrame]:
    """Damage is passed over, so the tracker sees a gap. Each step notes in `torn` if it met any."""
    last = None
    try:
        if seek_to is not None and stream.time_base:
            for first in islice(container.decode(stream), 1):
                yield first  # it sets the clock
                target = max(int(seek_to / stream.time_base), first.pts or 0)
                with suppress(av.FFmpegError):  # a pipe cannot seek, and is decoded through
                    container.seek(target, stream=stream)
        for packet in container.demux():
            if packet.size:  # an empty one, which repeats a frame, would end the decoding
                last = packet
                torn.append(packet.is_corrupt)
                if packet.stream_index == stream.index:
                    yield from _decoded(stream, packet, torn)
    except av.FFmpegError:
        torn.append(True)
    yield from _decoded(stream, None, torn)
    if last is not None and lacks_its_tail(container, last):
        torn.append(True)


def _decoded(
    stream: av.VideoStream, packet: Packet | None, torn: deque[bool]
) -> list[av.VideoFrame]:
    try:
        pictures = stream.codec_context.decode(packet)
    except av.FFmpegError as error:
        if isinstance(error, MemoryError):
            raise VideoError("there is not enough memory to decode it") from error
        torn.append(True)
        return []
    torn.append(any(picture.is_corrupt for picture in pictures))
    return pictures
