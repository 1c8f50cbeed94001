"""The default matcher: warp each take onto the query, and weigh where the rivals differ."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import ClassVar

import cv2
import numpy as np

from lipread.phrases.features import EDGES, REST, edges_and_sounds, sounds, without_encoder
from lipread.phrases.matching import Comparison, Confidence, Labels, unit, whitening
from lipread.phrases.take import Take
from lipread.phrases.warping import align, distances, path_costs
from lipread.reading.model import Model, bundled_model
from lipread.video.frame import Floats

_PENALTY = 0.15  # for holding one sequence while the other moves on
_SOUNDS_SHARE = 0.35
_FLOOR = 0.02  # of whitening
_ENOUGH = 600  # takes to whiten by
_OWN_MEAN = 0.75  # a take's mean look is mostly that day's light and pose, and partly its phrase
_SKETCH = 16  # frames to which all takes are brought, to pick those worth a close look
_MAX_PHRASES, _MAX_TAKES = 8, 10  # that get one
_SOFTNESS = 0.15  # takes that cost this much more than a phrase's best still count
_CLOSE = 0.1  # phrases that cost this much more than the best are still its rivals
_STRANGER = 0.85  # what an unrelated phrase usually costs: the rival in a book of one
_SIBLING = 0.36  # the usual misfit of two takes of one phrase
_MAX_LOOSENESS = 0.1  # beyond it, a take is mislabelled and must not let strangers in


class DtwMatcher:
    confidence = Confidence(14.1, (-15.1, 12.3, 6.5, -17.3, -7.8), 0.02)
    needs_exact_lips: ClassVar = False
    takes_pictures: ClassVar = False

    @staticmethod
    def recipe() -> str:
        return f"dtw 1 {bundled_model().config.network_sha256}"

    @staticmethod
    def describe(speech: Take) -> Floats:
        return edges_and_sounds(speech)

    def __init__(self, descriptions: Sequence[Floats], labels: Labels) -> None:
        self._descriptions, self._labels = descriptions, labels
        some = descriptions[:: math.ceil(len(descriptions) / _ENOUGH)]
        self._space = space = _Space(np.stack([_sketch(description) for description in some]))
        self._sketches = np.empty((len(labels), _SKETCH, some[0].shape[1]), np.float32)
        for sketch, description in zip(self._sketches, descriptions, strict=True):
            sketch[:] = self._space(_sketch(description))
        self._frames = lru_cache(maxsize=512)(lambda take: space(descriptions[take]))
        self._loosenesses: dict[int, float] = {}

    def compare(self, description: Floats, without: int | None = None) -> Comparison:
        """`without` leaves one of the book's takes out."""
        takes = self._shortlist(description, without)
        phrases, owners = np.unique(self._labels[takes], return_inverse=True)
        query = self._space(description)
        frames, lengths = _padded([self._frames(take) for take in takes])
        pair_costs = _costs(query, frames)
        overall, pairing = align(pair_costs, lengths, _PENALTY)

        # Each phrase, as its nearer takes would say it in the query's time.
        weights = (owners == np.arange(len(phrases))[:, None]) * np.exp(-overall / _SOFTNESS)
        whole = -_SOFTNESS * np.log(weights.sum(1) / np.bincount(owners))
        weights /= weights.sum(1, keepdims=True)
        expected = np.tensordot(weights, pairing @ frames, 1)
        by_frame = 1 - np.einsum("pti,ti->pt", expected, query)
        costs = whole + by_frame @ _where_rivals_differ(expected, whole) - by_frame.mean(1)

        order = costs.argsort()
        own, rival = (np.flatnonzero(owners == place) for place in np.resize(order, 2))
        best, lead = order[0], np.append(costs[order], _STRANGER)[1] - costs.min()
        # With a word more, less or changed, a phrase fits well on the whole and badly in one place.
        paths = [path_costs(pair_costs[:, take], pairing[take], _PENALTY) for take in own]
        unevenness = weights[best, own] @ [_smoothed(path, 2.5).std() for path in paths]
        worst = _smoothed(by_frame[best], 4).max()
        misfit, looseness = self.misfit(description, takes[own]), self._looseness(phrases[best])
        evidence = tuple(map(float, (misfit, looseness, lead, unevenness, worst)))
        # A lead says less over a phrase that also fits well, and over few takes.
        certainty = self.misfit(description, takes[rival]) * min(len(own), len(rival), 5) ** 0.3
        gaps = (costs[order] - costs[best]) * (max(certainty, 0) + 0.01)
        return Comparison(phrases[order], costs[order], gaps, evidence)

    def misfit(self, description: Floats, takes: Labels) -> float:
        """The cost of these takes with no whitening, whose scale would depend on the book."""
        frames, lengths = _padded([_plain(self._descriptions[take]) for take in takes])
        costs = distances(_costs(_plain(description), frames), lengths, _PENALTY)
        return float(-_SOFTNESS * np.log(np.exp(-costs / _SOFTNESS).mean()))

    def _looseness(self, phrase: int) -> float:
        """How much more than is usual its takes differ from each other, as a new one then may."""
        takes = np.flatnonzero(self._labels == phrase)[-_MAX_TAKES:]
        if len(takes) < 2:
            return 0.0
        if phrase not in self._loosenesses:
            latest = takes[-3:].tolist()
            misfits = [self.misfit(self._descriptions[t], takes[takes != t]) for t in latest]
            self._loosenesses[phrase] = min(float(np.mean(misfits)) - _SIBLING, _MAX_LOOSENESS)
        return self._loosenesses[phrase] * (1 - 1 / len(takes))

    def _shortlist(self, description: Floats, without: int | None) -> Labels:
        costs = _costs(self._space(_sketch(description)), self._sketches)
        ranked = distances(costs, np.full(len(self._labels), _SKETCH), _PENALTY).argsort()
        ranked = ranked[ranked != without]
        labels = self._labels[ranked]
        phrases = list(dict.fromkeys(labels.tolist()))[:_MAX_PHRASES]
        return np.concatenate([ranked[labels == phrase][:_MAX_TAKES] for phrase in phrases])


def encoded_by(encoder: Model) -> type[DtwMatcher]:
    """Its features join the sounds. Misfits, whose scale `confidence` relies on, leave them out."""

    class Encoded(DtwMatcher):
        @staticmethod
        def recipe() -> str:
            return f"{DtwMatcher.recipe()} {encoder.config.fingerprint}"

        @staticmethod
        def describe(speech: Take) -> Floats:
            usual = edges_and_sounds(speech)
            return np.hstack([usual, _stretched(sounds(speech, encoder), len(usual))])

    return Encoded


class _Space:
    """Whitens by the book's own takes: opening and closing would drown the finer differences."""

    def __init__(self, sketches: Floats) -> None:
        self._usual_edges = sketches[EDGES].mean((0, 1))
        self._usual_width = without_encoder(sketches).shape[-1] - self._usual_edges.size
        self._axes = [
            whitening(unit(part).reshape(-1, part.shape[-1]), _FLOOR)
            for part in self._centred(sketches)
        ]

    def __call__(self, descriptions: Floats) -> Floats:
        parts = self._centred(descriptions.astype(np.float32, copy=False))
        edges, *heard = (part @ axes for part, axes in zip(parts, self._axes, strict=True))
        return _joined(edges, np.concatenate([*map(unit, heard)], -1))

    def _centred(self, descriptions: Floats) -> list[Floats]:
        """The edges, the sounds, and any other encoder's features."""
        mean = descriptions.mean(-2, keepdims=True)
        usual = _OWN_MEAN * mean[EDGES] + (1 - _OWN_MEAN) * self._usual_edges
        heard = np.split(descriptions[REST] - mean[REST], [self._usual_width], -1)
        return [descriptions[EDGES] - usual, *(part for part in heard if part.size)]


def _where_rivals_differ(expected: Floats, costs: Floats) -> Floats:
    """A weight for each frame. What phrases share tells nothing, and only adds noise."""
    rivalry = np.exp((costs.min() - costs) / _CLOSE)
    rivalry /= rivalry.sum()
    looks = unit(expected)
    spread = rivalry @ np.square(looks - np.tensordot(rivalry, looks, 1)).sum(-1)
    agreement = rivalry @ np.square(expected).sum(-1)  # low where a phrase's own takes differ
    weights = _smoothed(spread * agreement, 1.5) ** 4 + 1e-12
    return np.asarray(weights / weights.sum())


def _smoothed(by_frame: Floats, frames: float) -> Floats:
    return np.asarray(cv2.GaussianBlur(by_frame[None], (0, 1), frames)[0], np.float32)


def _plain(description: Floats) -> Floats:
    usual = without_encoder(description)
    centred = usual - usual.mean(0, dtype=np.float32)
    return _joined(centred[EDGES], centred[REST])


def _joined(edges: Floats, sounds: Floats) -> Floats:
    parts = [unit(edges) * (1 - _SOUNDS_SHARE) ** 0.5, unit(sounds) * _SOUNDS_SHARE**0.5]
    return np.concatenate(parts, -1)


def _sketch(description: Floats) -> Floats:
    return _stretched(description, _SKETCH)


def _stretched(description: Floats, frames: int) -> Floats:
    how = cv2.INTER_AREA if len(description) > frames else cv2.INTER_LINEAR
    size = description.shape[1], frames
    return np.asarray(
        cv2.resize(description.astype(np.float32), size, interpolation=how), np.float32
    )


def _padded(takes: list[Floats]) -> tuple[Floats, Labels]:
    lengths = np.array([len(take) for take in takes])
    frames = np.zeros((len(takes), lengths.max(), takes[0].shape[1]), np.float32)
    for room, take in zip(frames, takes, strict=True):
        room[: len(take)] = take
    return frames, lengths


def _costs(query: Floats, takes: Floats) -> Floats:
    likeness: Floats = query @ takes.reshape(-1, takes.shape[-1]).T
    return 1 - likeness.reshape(len(query), *takes.shape[:2])
