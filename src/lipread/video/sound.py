"""Sound: a video's track as samples, and a browser's recording of a voice as a WAV file."""

import io
import wave
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import BinaryIO, Self

import av
import numpy as np
from av.container import InputContainer

from lipread.errors import LipreadError, VideoError, cause_of
from lipread.video.container import open_container, video_stream
from lipread.video.frame import Floats

MAX_SECONDS = 30

_RATE = 24_000
_KEPT = 60  # seconds of a track, before the latest that was asked for
_MAX_DRIFT = 0.03  # seconds between the samples so far and their timestamps


class SoundTrack:
    """Mono samples, timed from the first frame of the video. Memory does not grow with length."""

    def __init__(self, video: Path, rate: int) -> None:
        self.rate, self._samples, self._first = rate, np.zeros(0, np.float32), 0
        with ExitStack() as opened:
            try:
                container = opened.enter_context(
                    open_container(opened.enter_context(video.open("rb")))
                )
            except OSError as error:
                raise VideoError(cause_of(error)) from error
            pictures = video_stream(container)
            if not container.streams.audio:
                raise VideoError("it has no sound track")
            origin = float((pictures.start_time or 0) * (pictures.time_base or 0))
            self._pieces, self._opened = self._decode(container, origin), opened.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._opened.close()

    def between(self, start: float, end: float) -> Floats:
        """Silence where there is no sound."""
        first, last = round(start * self.rate), round(end * self.rate)
        while self._first + len(self._samples) < last and (more := self._next_second()):
            dropped = max(len(self._samples) - _KEPT * self.rate, 0)
            self._samples = np.concatenate([self._samples[dropped:], *more])
            self._first += dropped
        sound = np.zeros(last - first, np.float32)
        known = self._samples[max(first - self._first, 0) : max(last - self._first, 0)]
        sound[max(self._first - first, 0) :][: len(known)] = known
        return sound

    def _next_second(self) -> list[Floats]:
        pieces: list[Floats] = []
        while sum(map(len, pieces)) < self.rate and (piece := next(self._pieces, None)) is not None:
            pieces.append(piece)
        return pieces

    def _decode(self, container: InputContainer, origin: float) -> Iterator[Floats]:
        """From time 0 on. Damage and gaps become silence, so that what follows keeps its time."""
        resampler, count = av.AudioResampler("flt", "mono", self.rate), 0
        with suppress(av.FFmpegError):
            for packet in container.demux(audio=0):
                with suppress(av.FFmpegError, ValueError):
                    for sound in packet.decode():
                        assert isinstance(sound, av.AudioFrame)
                        late = (
                            0 if sound.time is None else (sound.time - origin) * self.rate - count
                        )
                        late = round(late) if abs(late) > _MAX_DRIFT * self.rate else 0
                        for done in range(0, late, self.rate):
                            yield np.zeros(min(late - done, self.rate), np.float32)
                        pieces = [piece.to_ndarray()[0] for piece in resampler.resample(sound)]
                        samples = np.concatenate([[], *pieces], dtype=np.float32)[max(-late, 0) :]
                        count += max(late, 0) + len(samples)
                        yield samples


def to_wav(file: BinaryIO) -> bytes:
    samples, resampler = bytearray(), av.AudioResampler("s16", "mono", _RATE)
    try:
        with open_container(file) as container:
            for sound in container.decode(audio=0):
                for piece in resampler.resample(sound):
                    samples += piece.to_ndarray().tobytes()
                if len(samples) > 2 * _RATE * MAX_SECONDS:
                    raise LipreadError(f"a voice lasts at most {MAX_SECONDS} s")
    except (VideoError, av.FFmpegError, IndexError, ValueError):
        samples.clear()
    if not samples:
        raise LipreadError("the file holds no sound, or is damaged")
    with wave.open(wav := io.BytesIO(), "wb") as writer:
        writer.setparams((1, 2, _RATE, 0, "NONE", ""))
        writer.writeframes(samples)
    return wav.getvalue()
