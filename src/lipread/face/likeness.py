"""How unlike two portraits are, by the edges of the head and of the features within it."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from lipread.face.slopes import rises
from lipread.video.frame import Floats, Pixels

_SIDE, _CELLS = 36, 6
_FEATURES_WEIGHT = 2


@dataclass
class Look:
    time: float
    portrait: Pixels

    def unlike(self, other: "Look") -> float:
        """0 for the same picture, and more for less alike ones."""
        head, features = map(_distance, self._views, other._views)
        return head + _FEATURES_WEIGHT * features

    @cached_property
    def _views(self) -> tuple[Floats, Floats]:
        """Both stop above the mouth, which speech or a hand changes."""
        rim = len(self.portrait) // 5
        return _edges(self.portrait)[:4], _edges(self.portrait[rim:-rim, rim:-rim])[:5]


def _edges(picture: Pixels) -> Floats:
    """With the mirror's added, since a turn of the head shifts its outline to one side."""
    small = np.asarray(cv2.resize(picture, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA), np.uint8)
    return _strengths(small) + _strengths(small[:, ::-1])


def _strengths(picture: Pixels) -> Floats:
    """By row, column and direction. NaN where the portrait is black, for leaving the frame."""
    levels = np.where(picture > 0, np.log(picture + np.float32(8)), np.nan)
    slopes = rises(levels).transpose(1, 2, 0)
    seen = np.isfinite(slopes[..., :1]).astype(np.float32)
    blurred = cv2.GaussianBlur(np.dstack([np.nan_to_num(slopes), seen]), (0, 0), 1.8)
    cells = blurred.reshape(_CELLS, _SIDE // _CELLS, _CELLS, _SIDE // _CELLS, -1).mean((1, 3))
    share = np.where(cells[..., -1:] > 0.7, cells[..., -1:], np.nan)
    return np.asarray(np.sqrt(cells[..., :-1] / share), np.float32)


def _distance(first: Floats, second: Floats) -> float:
    """One less the correlation of what both show."""
    pair = np.stack([first.ravel(), second.ravel()])
    pair = pair[:, np.isfinite(pair).all(axis=0)]
    if not pair.size:
        return 0.0
    pair -= pair.mean(axis=1, keepdims=True)
    return 1 - float(pair[0] @ pair[1] / (np.linalg.norm(pair, axis=1).prod() + 1e-9))
