import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lipread.phrases.pca_rbf import RbfNetwork
from lipread.phrases.warping import align, distances


def cell_by_cell(costs, penalty):
    totals = np.full(np.add(costs.shape, 1), np.inf)
    totals[0, 0] = 0
    for (i, j), cost in np.ndenumerate(costs):
        straight = min(totals[i, j + 1], totals[i + 1, j]) + cost + penalty
        totals[i + 1, j + 1] = min(totals[i, j] + 2 * cost, straight)
    return totals[-1, -1] / sum(costs.shape)


@given(st.integers(1, 9), st.lists(st.integers(1, 9), min_size=1, max_size=4), st.integers(0, 999))
def test_each_take_gets_its_cheapest_path_whatever_the_padding(rows, lengths, seed):
    random = np.random.default_rng(seed)
    costs, penalty = random.random((rows, len(lengths), 9), np.float32), random.random()
    found, pairing = align(costs, np.array(lengths), penalty)
    assert np.array_equal(found, distances(costs, np.array(lengths), penalty))
    for take, length in enumerate(lengths):
        best = cell_by_cell(costs[:, take, :length], penalty)
        i, j = np.nonzero(pairing[take])
        steps = np.diff([i, j], prepend=-1)
        along = np.where(steps.all(0), 2 * costs[i, take, j], costs[i, take, j] + penalty)
        assert {*steps.ravel()} <= {0, 1}
        assert (i[-1], j[-1]) == (rows - 1, length - 1)
        assert found[take] == pytest.approx(best, abs=1e-5)
        assert along.sum() / (rows + length) == pytest.approx(best, abs=1e-5)


def test_the_rbf_network_learns_rings_that_no_line_parts():
    points = np.random.default_rng(0).uniform(-1, 1, (600, 2)).astype(np.float32)
    labels = (np.hypot(*points.T) > 0.7).astype(int)
    network = RbfNetwork(points[:400], labels[:400])
    assert network.centres.shape == (40, 2)
    assert np.mean(network(points[400:]).argmax(1) == labels[400:]) > 0.93
