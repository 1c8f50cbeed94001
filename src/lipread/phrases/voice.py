"""A recording of how a phrase should sound."""

import io
import wave
from typing import BinaryIO

import numpy as np

from lipread.errors import LipreadError
from lipread.video.sound import to_wav

MIN_SECONDS = 0.3

_WINDOW = 0.02  # seconds
_AUDIBLE = -45  # dB of full scale; speech at a microphone is some 20 dB louder
_SYLLABLE = 0.1  # seconds


def voice_from(file: BinaryIO) -> bytes:
    """Return any sound file as WAV. Raises LipreadError if it is too short or quiet for a word."""
    wav = to_wav(file)
    with wave.open(io.BytesIO(wav)) as reader:
        rate = reader.getframerate()
        samples = np.frombuffer(reader.readframes(reader.getnframes()), np.int16) / 2**15
    if (seconds := len(samples) / rate) < MIN_SECONDS:
        raise LipreadError(f"the recording lasts only {seconds:.2f} s: record the whole phrase")
    size = round(_WINDOW * rate)
    levels = samples[: len(samples) // size * size].reshape(-1, size).std(axis=1)
    if np.count_nonzero(levels > 10 ** (_AUDIBLE / 20)) < round(_SYLLABLE / _WINDOW):
        raise LipreadError("the recording is silent: check that the microphone is on and near")
    return wav
