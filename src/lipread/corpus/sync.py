"""Tell whether a sound track is the voice of the face in view."""

import numpy as np
from numpy.typing import NDArray

from lipread.face.utterances import MouthTrack
from lipread.video.sound import SoundTrack

Series = NDArray[np.float64]

_FPS = 25
_WINDOW = 0.05  # seconds
_VOWELS = 500, 3000  # hertz: the band that an open mouth lets out
_LEADS = range(-1, 4)  # frames by which the lips may be ahead of the sound
_SYLLABLE = 7  # frames: slower change is no evidence
_MIN_CORRELATION = 0.2
_CHANCE = 2.5  # over the root of the number of frames, a correlation that other speech reaches


def in_step(track: MouthTrack, sound: SoundTrack) -> bool:
    """Whether the sound gets louder as the mouth opens, syllable by syllable."""
    assert track.lips is not None
    ticks = np.arange(track.times[0], track.times[-1], 1 / _FPS)
    opening = _quick_change(np.interp(ticks, track.times, track.lips.imag.std(axis=1)))
    powers = (loudness(sound, ticks + lead / _FPS) ** 2 for lead in _LEADS)
    levels = (_quick_change(np.log(power + power.mean() / 100 + 1e-12)) for power in powers)
    correlation = max(float(opening @ level) for level in levels)
    return bool(correlation >= max(_MIN_CORRELATION, _CHANCE / np.sqrt(len(ticks))))


def loudness(sound: SoundTrack, times: Series) -> Series:
    """Of the vowels' band around each time, where full scale is about 1."""
    count = round(_WINDOW * sound.rate)
    starts = (round((time - _WINDOW / 2) * sound.rate) / sound.rate for time in times)
    windows = np.stack([sound.between(start, start + count / sound.rate) for start in starts])
    spectra = np.fft.rfft(windows * np.hanning(count)) * 4 / count
    low, high = (round(hertz * _WINDOW) for hertz in _VOWELS)
    return np.asarray(np.linalg.norm(spectra[:, low:high], axis=1))


def _quick_change(values: Series) -> Series:
    padded = np.pad(values, _SYLLABLE // 2, "edge")
    quick = values - np.convolve(padded, np.ones(_SYLLABLE) / _SYLLABLE, "valid")
    return np.asarray(quick / (np.linalg.norm(quick) + 1e-9))
