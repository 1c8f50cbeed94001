"""The matcher of George and Rathore: 15 frames, principal components, a radial basis network.

A frame is its lip measurements where a face was tracked, and else its picture, whose principal
components are eigenlips. The paper never declines, and those features cannot tell a smile from a
word, so the choice is checked against the takes' edges.
"""

from collections.abc import Sequence
from typing import ClassVar

import cv2
import numpy as np

from lipread.errors import BookError
from lipread.face.deformation import log_levels
from lipread.face.shape import SIZES, measure_lips
from lipread.phrases.features import EDGES, REST, edges
from lipread.phrases.matching import Comparison, Confidence, Labels, unit, whitening
from lipread.phrases.take import Take
from lipread.video.frame import Floats, Pixels, Points

FRAMES = 15

_FRAME_COMPONENTS, _COMPONENTS = 30, 200
_FRAME_POWER, _POWER = 0.25, 0.1  # of whitening, where 0.5 is whole
_MAX_CENTRES = 20  # for each phrase
_NEIGHBOURS = 5  # whose mean distance is a centre's width
_RIDGE = 0.01
_STILL = 0.35  # how much a take's mean counts beside its motion
_EVEN = 0.6  # frames are spaced by the motion between them, plus this much of its mean
_SIZES, _TEETH = 2, 1.5  # weights, since the contours have far more numbers
_BLUR = 3  # pixels; sharper pictures tell more of where the mouth lies than of its shape
_FOR_VIDEO = Confidence(3.2, (-6.1, 1.3), 0.1)
_FOR_PICTURES = Confidence(-0.8, (-1.1, 15.6), 0.028)


class PcaRbfMatcher:
    needs_exact_lips: ClassVar = True
    takes_pictures: ClassVar = True

    @staticmethod
    def recipe() -> str:
        return "pca-rbf 1"

    @staticmethod
    def describe(speech: Take) -> Floats:
        rows = _pictures(speech) if speech.lips is None else _shapes(speech.patches, speech.lips)
        return np.hstack([_evenly_spaced(edges(speech)), _evenly_spaced(rows)])

    def __init__(self, descriptions: Sequence[Floats], labels: Labels) -> None:
        if labels.max() == 0:
            raise BookError("the pca-rbf method needs at least two phrases")
        takes = np.array(descriptions, np.float32)
        self.confidence = _FOR_VIDEO if np.ptp(takes, axis=1).any() else _FOR_PICTURES
        self._usual, self._labels = takes.mean((0, 1)), labels
        self._edges, motion = self._motion(takes)
        frames = motion.reshape(len(takes) * FRAMES, -1)
        self._frame_axes = whitening(frames, 1e-4, _FRAME_POWER)[:, :_FRAME_COMPONENTS]
        rows = self._row_of(motion)
        self._mean = rows.mean(0)
        self._axes = whitening(rows - self._mean, 1e-4, _POWER)[:, :_COMPONENTS]
        self._network = RbfNetwork(self._components(rows), labels)

    def compare(self, description: Floats) -> Comparison:
        seen, motion = self._motion(description[None].astype(np.float32))
        outputs = self._network(self._components(self._row_of(motion)))[0]
        order = np.argsort(-outputs)
        outputs = outputs[order]
        misfits, gaps = 1 - self._edges @ seen[0], outputs[0] - outputs
        is_best = self._labels == order[0]
        evidence = float(np.sort(misfits[is_best])[:3].mean()), float(gaps[1])
        if self.confidence is _FOR_PICTURES:  # many letters share a pose, which noise then parts
            gaps *= misfits[~is_best].min() ** 2
        return Comparison(order, 1 - outputs, gaps, evidence)

    def _motion(self, takes: Floats) -> tuple[Floats, Floats]:
        """Mostly what changes within each take. In one picture nothing does: its look is all."""
        mean = takes.mean(1, keepdims=True)
        motion = takes - mean + _STILL * (mean - self._usual)
        return unit(motion[EDGES].reshape(len(takes), -1)), unit(
            motion[REST].reshape(len(takes), -1)
        )

    def _row_of(self, motion: Floats) -> Floats:
        """Each take's frames, as their principal components, end to end."""
        frames = motion.reshape(len(motion), FRAMES, -1)
        return np.asarray(frames @ self._frame_axes).reshape(len(motion), -1)

    def _components(self, rows: Floats) -> Floats:
        return unit((rows - self._mean) @ self._axes)


class RbfNetwork:
    """Gaussian units at each class's k-means centres, and output weights by least squares."""

    def __init__(self, points: Floats, labels: Labels) -> None:
        classes = np.arange(labels.max() + 1)
        self.centres = np.concatenate([_centres(points[labels == label]) for label in classes])
        nearest = np.sort(_distances(self.centres, self.centres))[:, 1 : _NEIGHBOURS + 1]
        self.widths = nearest.mean(1) + 1e-3
        hidden = self._hidden(points).astype(np.float64)
        gram = hidden.T @ hidden + _RIDGE * np.eye(hidden.shape[1])
        self.weights = np.linalg.solve(gram, hidden.T @ (labels[:, None] == classes))

    def __call__(self, points: Floats) -> Floats:
        """For each class, about 1 on its own points and 0 on the others'."""
        return np.asarray(self._hidden(points) @ self.weights, np.float32)

    def _hidden(self, points: Floats) -> Floats:
        responses = np.exp(-0.5 * (_distances(points, self.centres) / self.widths) ** 2)
        return np.pad(responses, ((0, 0), (0, 1)), constant_values=1)


def _centres(points: Floats) -> Floats:
    if len(points) <= _MAX_CENTRES:
        return points
    start = (np.arange(len(points), dtype=np.int32) % _MAX_CENTRES)[:, None]
    until = cv2.TERM_CRITERIA_MAX_ITER, 20, 0
    centres = cv2.kmeans(points, _MAX_CENTRES, start, until, 1, cv2.KMEANS_USE_INITIAL_LABELS)[2]
    return np.asarray(centres, np.float32)


def _distances(a: Floats, b: Floats) -> Floats:
    squares = np.square(a).sum(1)[:, None] + np.square(b).sum(1) - 2 * a @ b.T
    return np.asarray(np.sqrt(squares.clip(0)))


def _shapes(patches: list[Pixels], lips: Points) -> Floats:
    rows = measure_lips(patches, lips)
    places = rows[:, len(SIZES) + 1 :].view(np.complex64)
    places -= places.mean(1, keepdims=True)
    rows[:, : len(SIZES)] *= _SIZES
    rows[:, len(SIZES)] *= _TEETH
    return rows


def _pictures(speech: Take) -> Floats:
    """Small pictures of brightness and of outline, folded down the middle to even out the light."""
    sharp = log_levels(speech, blur=0.6)
    layers = np.stack([sharp, np.square(np.gradient(sharp, axis=(1, 2))).sum(0)], axis=-1)
    small = np.array([cv2.GaussianBlur(frame, (0, 0), _BLUR)[2::4, 2::4] for frame in layers])
    small[..., 1] **= 0.5
    half = (small + small[:, :, ::-1])[:, :, : small.shape[2] // 2]
    half -= half.mean((0, 1, 2))
    return np.asarray(half / (half.std((0, 1, 2)) + 1e-3), np.float32).reshape(len(half), -1)


def _evenly_spaced(rows: Floats) -> Floats:
    """FRAMES rows, closer in time where more changes: the paper picks its frames by eye."""
    steps = np.linalg.norm(np.diff(rows, axis=0, prepend=rows[:1]), axis=1)
    progress = (steps + _EVEN * steps.mean() + 1e-6).cumsum()
    ticks = np.linspace(progress[0], progress[-1], FRAMES)
    return np.column_stack([np.interp(ticks, progress, column) for column in rows.T]).astype(
        np.float32
    )
