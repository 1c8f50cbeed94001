"""Dynamic time warping of one sequence against many at once.

`costs` is (query frames, takes, take frames), padded with anything finite beyond each take's
length. A path runs from corner to corner, and pays `penalty` for each step that is not diagonal.
"""

import numpy as np
from numpy.typing import NDArray

from lipread.video.frame import Floats

Lengths = NDArray[np.int64]


def distances(costs: Floats, lengths: Lengths, penalty: float) -> Floats:
    """The mean cost along each take's best path."""
    return _mean_cost(_totals(costs, penalty), lengths)


def align(costs: Floats, lengths: Lengths, penalty: float) -> tuple[Floats, Floats]:
    """The distances, and (takes, query frames, take frames) rows that average the paired frames."""
    totals = _totals(costs, penalty)
    paired = np.zeros((costs.shape[1], costs.shape[0], costs.shape[2]), np.float32)
    takes, i, j = np.arange(len(lengths)), np.full(len(lengths), len(costs) - 1), lengths - 1
    while len(takes):
        paired[takes, i, j] = 1
        both = totals[i, takes, j] + costs[i, takes, j] - penalty
        step = np.argmin([both, totals[i, takes, j + 1], totals[i + 1, takes, j]], axis=0)
        i, j = i - (step != 2), j - (step != 1)
        going = (i >= 0) & (j >= 0)
        takes, i, j = takes[going], i[going], j[going]
    return _mean_cost(totals, lengths), paired / paired.sum(2, keepdims=True)


def path_costs(costs: Floats, pairing: Floats, penalty: float) -> Floats:
    """What each step of one take's path costs."""
    i, j = np.nonzero(pairing)
    is_straight = (np.diff(i, prepend=-1) == 0) | (np.diff(j, prepend=-1) == 0)
    return np.asarray(costs[i, j] + penalty * is_straight, np.float32)


def _totals(costs: Floats, penalty: float) -> Floats:
    """The cheapest path to each cell, after a first row and column that lie outside."""
    rows, takes, columns = costs.shape
    totals = np.full((rows + 1, takes, columns + 1), np.inf, np.float32)
    totals[0, :, 0] = 0
    straight = costs + penalty
    along = straight.cumsum(2)
    for i in range(rows):
        entering = np.minimum(totals[i, :, :-1] + 2 * costs[i], totals[i, :, 1:] + straight[i])
        # Steps along a row add up like `along`, so one running minimum finds the best entry.
        totals[i + 1, :, 1:] = np.minimum.accumulate(entering - along[i], axis=1) + along[i]
    return totals


def _mean_cost(totals: Floats, lengths: Lengths) -> Floats:
    steps = len(totals) - 1 + lengths
    return np.asarray(totals[-1, np.arange(len(lengths)), lengths] / steps, np.float32)
