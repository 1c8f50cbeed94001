"""Sound: a video's track as samples, and a browser's recording of a voice as a WAV file."""

import io
import wave
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from operator import itemgetter
from pathlib import Path
from typing import BinaryIO, Self

import av
import numpy as np
from av.container import InputContainer

from lipread.errors import LipreadError, VideoError, cause_of
from lipread.video.container import (
    RESTART,
    clock_origin,
    open_container,
    sound_stream,
    video_stream,
)
from lipread.video.frame import Floats

MAX_SECONDS = 30

_RATE = 24_000
_KEPT = 60  # seconds of a track, before the latest that was asked for
_MAX_DRIFT = 0.03  # seconds between the samples so far and their timestamps

_Piece = tuple[int, Floats]  # the number of its first sample, and the samples


class SoundTrack:
    """A video's sound as mono samples, on its frames' clock. Memory does not grow with length."""

    def __init__(self, video: Path, rate: int) -> None:
        self.rate, self._kept = rate, list[_Piece]()
        with ExitStack() as opened:
            try:
                container = opened.enter_context(
                    open_container(opened.enter_context(video.open("rb")))
                )
            except OSError as error:
                raise VideoError(cause_of(error)) from error
            origin = clock_origin(container, video_stream(container))
            if (stream := sound_stream(container)) is None:
                raise VideoError("it has no sound track")
            self._pieces = self._decode(container, stream, origin or 0)
            self._opened = opened.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._opened.close()

    def between(self, start: float, end: float) -> Floats:
        """Return the samples from `start` to `end` seconds, with silence where there is none."""
        first, last = round(start * self.rate), round(end * self.rate)
        while (not self._kept or self._kept[-1][0] < last) and (piece := next(self._pieces, None)):
            self._kept.append(piece)
            del self._kept[: self._index_at(min(piece[0], first) - _KEPT * self.rate)]
        sound = np.zeros(last - first, np.float32)
        for at, samples in self._kept[self._index_at(first) : self._index_at(last) + 1]:
            shared = samples[max(first - at, 0) : max(last - at, 0)]
            sound[max(at - first, 0) :][: len(shared)] = shared
        return sound

    def _index_at(self, sample: int) -> int:
        """Return the index of the last kept piece that starts by this sample, or else 0."""
        return max(bisect_right(self._kept, sample, key=itemgetter(0)) - 1, 0)

    def _decode(
        self, container: InputContainer, stream: av.AudioStream, origin: float
    ) -> Iterator[_Piece]:
        """Yield pieces in order. What follows damage or a gap keeps its time."""
        resampler, count = av.AudioResampler("flt", "mono", self.rate), 0
        for sound in _sounds(container, stream):
            late = 0.0 if sound.time is None else sound.time - origin - count / self.rate
            if count and late < -RESTART:  # time runs on, as it does for the frames
                origin, late = origin + late, 0.0
            shift = round(late * self.rate) if abs(late) > _MAX_DRIFT else 0
            count += max(shift, 0)
            with suppress(av.FFmpegError, ValueError):
                pieces = [piece.to_ndarray()[0] for piece in resampler.resample(sound)]
                samples = np.concatenate([[], *pieces], dtype=np.float32)[max(-shift, 0) :]
                yield count, samples
                count += len(samples)


def _sounds(container: InputContainer, stream: av.AudioStream) -> Iterator[av.AudioFrame]:
    """Yield the track's decoded frames, less the damaged ones."""
    with suppress(av.FFmpegError):
        for packet in container.demux(stream):
            with suppress(av.FFmpegError, ValueError):
                yield from packet.decode()


def to_wav(file: BinaryIO) -> bytes:
    samples, resampler = bytearray(), av.AudioResampler("s16", "mono", _RATE)
    try:
        with open_container(file) as container:
            for sound in container.decode(audio=0):
                for piece in resampler.resample(sound):
                    samples += piece.to_ndarray().tobytes()
                if len(samples) > 2 * _RATE * MAX_SECONDS:
                    raise LipreadError(f"a voice lasts at most {MAX_SECONDS} s")
    except VideoError, av.FFmpegError, IndexError, ValueError:
        samples.clear()
    if not samples:
        raise LipreadError("the file holds no sound, or is damaged")
    with wave.open(wav := io.BytesIO(), "wb") as writer:
        writer.setparams((1, 2, _RATE, 0, "NONE", ""))
        writer.writeframes(samples)
    return wav.getvalue()
