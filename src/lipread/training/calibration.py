"""Set how sure a finished model says it is, and what it declines, by how it reads its dev clips."""

from statistics import fmean

import numpy as np

from lipread.corpus.reliability import fit_calibration
from lipread.reading.config import Calibration, Declining
from lipread.training.network import Recipe
from lipread.training.validation import Reading

_ENOUGH_WORDS = 200
_SPELLING_FLOOR = 0.65  # of a sentence's support, with too few dev clips to set one
_FLOORS = 0.45, 0.9  # the least and the most that they may set
_WEAKEST, _SLACK = 0.02, 0.95  # the floor lies a little under this share of their sentences


def calibration_of(dev: list[Reading]) -> Calibration:
    if not _are_enough(dev):
        return Calibration()
    supports = [support for reading in dev for support in reading.supports]
    fitted = fit_calibration(supports, [right for reading in dev for right in reading.score.right])
    return fitted if fitted.slope > 0 else Calibration()


def declining_of(dev: list[Reading], recipe: Recipe) -> Declining:
    """A network that spells is fairly sure of its letters on any lips, so it needs high floors."""
    if recipe.units != "characters" or recipe.phrases:
        return Declining()
    floor = _SPELLING_FLOOR
    if _are_enough(dev):
        sentences = [fmean(reading.supports) for reading in dev if reading.supports]
        floor = round(float(np.clip(_SLACK * np.quantile(sentences, _WEAKEST), *_FLOORS)), 3)
    return Declining(min_support=floor, min_free_support=floor)


def _are_enough(dev: list[Reading]) -> bool:
    return sum(len(reading.supports) for reading in dev) >= _ENOUGH_WORDS
