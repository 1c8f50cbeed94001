"""A recording of a voice, in whatever form a browser made it, as a WAV file that all can play."""

import io
import wave
from typing import BinaryIO

import av

from lipread.errors import LipreadError, VideoError
from lipread.video.container import open_container

MAX_SECONDS = 30

_RATE = 24_000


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
