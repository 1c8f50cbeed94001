"""Whether word probabilities mean what they say, and the calibration that makes them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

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
    def of(cls, probabilities: Sequence[float], right: Sequence[bool]) -> Reliability:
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
    """A slight penalty keeps it finite if all are right."""
    line = fit_logistic([[log_odds(support)] for support in supports], right, penalty=0.1)
    return Calibration(*line.round(3).tolist())


def fit_logistic(
    rows: Sequence[Sequence[float]], truth: Sequence[bool], penalty: float = 0.0
) -> NDArray[np.float64]:
    """Logistic regression by Newton's method: a weight for each column, and then the offset."""
    inputs = np.column_stack([rows, np.ones(len(rows))])
    line = np.zeros(inputs.shape[1])
    for _ in range(25):
        chances = (1 + np.tanh(inputs @ line / 2)) / 2
        curvature = (inputs.T * chances * (1 - chances)) @ inputs + penalty * np.eye(len(line))
        line += np.linalg.solve(curvature, inputs.T @ (truth - chances) - penalty * line)
    return line
