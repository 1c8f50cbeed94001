"""Whether word probabilities mean what they say, and the calibration that makes them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lipread.reading.config import Calibration, log_odds

_BINS = 10


@dataclass(frozen=True)
class Bin:
    words: int
    probability: float  # their mean
    accuracy: float


@dataclass(frozen=True)
class Reliability:
    bins: list[Bin]  # for each tenth of probability that holds any words

    @classmethod
    def of(cls, probabilities: Sequence[float], right: Sequence[bool]) -> "Reliability":
        words = np.column_stack([probabilities, right])
        places = (words[:, 0] * _BINS).astype(int).clip(max=_BINS - 1)
        groups = [words[places == place] for place in np.unique(places)]
        return cls([Bin(len(group), *group.mean(axis=0).tolist()) for group in groups])

    @property
    def error(self) -> float:
        """The expected calibration error: how far probability is from accuracy, over all words."""
        gaps = [abs(each.probability - each.accuracy) for each in self.bins]
        return float(np.average(gaps, weights=[each.words for each in self.bins]))


def fit_calibration(supports: Sequence[float], right: Sequence[bool]) -> Calibration:
    """Logistic regression by Newton's method. A slight penalty keeps it finite if all are right."""
    inputs = np.array([(log_odds(support), 1) for support in supports])
    line = np.zeros(2)
    for _ in range(25):
        chances = (1 + np.tanh(inputs @ line / 2)) / 2
        curvature = (inputs.T * chances * (1 - chances)) @ inputs + 0.1 * np.eye(2)
        line += np.linalg.solve(curvature, inputs.T @ (right - chances) - 0.1 * line)
    return Calibration(*line.round(3).tolist())
