"""Beam search by an attention decoder and CTC together (Watanabe et al. 2017)."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lipread.parallel import stop_if_abandoned
from lipread.reading.alphabet import BLANK
from lipread.video.frame import Floats

Indices = NDArray[np.int64]
Logs = NDArray[np.float64]
# Takes each prefix's place in the last call and its new token. Gives (prefixes, tokens).
Follow = Callable[[Indices, Indices], Floats]

_SHORTLIST = 1.5  # beams' worth of each prefix's likeliest tokens, which CTC then scores


class Hypothesis(NamedTuple):
    score: float  # the weighted sum of the two log probabilities
    tokens: list[int]


def joint_search(log_probs: Floats, follow: Follow, beam: int, ctc_weight: float) -> Hypothesis:
    """The last token starts and ends every sentence.

    A score only falls as its prefix grows, so one that is behind a whole sentence is dropped.
    """
    end, ctc, best = log_probs.shape[1] - 1, CtcPrefixes(log_probs), Hypothesis(-np.inf, [])
    prefixes, attended, parents = np.array([[end]]), np.zeros(1), np.zeros(1, np.int64)
    for _ in log_probs:
        stop_if_abandoned()
        following = follow(parents, prefixes[:, -1].copy())
        count = min(int(_SHORTLIST * beam), end + 1)
        tokens = np.argpartition(following, -count, axis=1)[:, -count:]
        by_ctc = np.where((tokens == BLANK) | (tokens == end), -np.inf, ctc.begin_with(tokens))
        tokens = np.column_stack([tokens, np.full(len(tokens), end)])
        by_ctc = np.column_stack([by_ctc, ctc.whole()])
        by_decoder = attended[:, None] + np.take_along_axis(following, tokens, axis=1)
        scores = (1 - ctc_weight) * by_decoder + ctc_weight * by_ctc

        rows, columns = np.unravel_index(np.argsort(-scores, axis=None)[:beam], scores.shape)
        for row in rows[columns == count][:1]:
            best = max(best, Hypothesis(float(scores[row, count]), prefixes[row, 1:].tolist()))
        ahead = (columns < count) & (scores[rows, columns] > best.score)
        if not ahead.any():
            return best
        kept = parents, _ = rows[ahead], columns[ahead]
        prefixes, attended = np.column_stack([prefixes[parents], tokens[kept]]), by_decoder[kept]
        ctc.grow(parents, tokens[kept])
    return Hypothesis(float(scores[kept][0]), prefixes[0, 1:].tolist())  # a token in every frame


class CtcPrefixes:
    """CTC's log probabilities that the first 0, 1, 2 and more frames spell each prefix."""

    def __init__(self, log_probs: Floats) -> None:
        self._logs = log_probs.T.astype(np.float64, order="C")
        self._chances = np.exp(self._logs)
        self._last = np.array([BLANK])
        self._paused = np.append(0, self._logs[BLANK].cumsum())[None]  # they end in a blank
        self._either = self._paused  # or in the last token

    def whole(self) -> Logs:
        return self._either[:, -1]

    def begin_with(self, tokens: Indices) -> Logs:
        """That the sentence begins with each prefix (row), and then each of its tokens."""
        fresh = _summed(self._either[:, :-1], self._chances[tokens])
        repeated = _summed(self._paused[:, :-1], self._chances[self._last, None])
        return np.where(tokens == self._last[:, None], repeated, fresh)

    def grow(self, parents: Indices, tokens: Indices) -> None:
        repeats = (tokens == self._last[parents])[:, None]
        ready = np.where(repeats, self._paused[parents], self._either[parents])
        sounding = _held(ready, self._logs[tokens])
        self._paused = _held(sounding, self._logs[BLANK][None])
        self._either, self._last = np.logaddexp(sounding, self._paused), tokens


def _summed(ready: Logs, chances: Logs) -> Logs:
    """Over the frame in which the token starts: (prefixes, time) and (prefixes, tokens, time)."""
    top = np.nan_to_num(ready.max(axis=1, keepdims=True))
    with np.errstate(divide="ignore"):
        return np.asarray(top + np.log((chances @ np.exp(ready - top)[..., None])[..., 0]))


def _held(ready: Logs, emitted: Logs) -> Logs:
    """That a state is entered in some frame and held since. Running sums spare a loop."""
    through = emitted.cumsum(axis=1)
    held = through + np.logaddexp.accumulate(ready[:, :-1] - (through - emitted), axis=1)
    return np.column_stack([np.full(len(held), -np.inf), held])
