"""Compare portraits: whether one follows from another by motion, and how unlike they look."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from lipread.face.slopes import rises
from lipread.video.frame import Floats, Pixels

_SIDE, _CELLS = 36, 6
_FEATURES_WEIGHT = 2
_CHANNEL_MEAN = np.full(3, 1 / 3, np.float32)
_CUT = 0.08  # change that motion leaves unexplained: a head's is seldom over 0.05
_BLANK = 0.06  # the features' contrast over their brightness: a face's is over 0.12


@dataclass(eq=False)
class Portrait:
    """A small, level picture of a head."""

    time: float
    pixels: Pixels  # RGB, square

    @cached_property
    def is_blank(self) -> bool:
        """Whether it shows no features, as in a flash or a damaged frame that the mesh holds to."""
        mean, contrast = cv2.meanStdDev(_middle(self.pixels[..., 1]))
        return bool(contrast[0, 0] <= _BLANK * mean[0, 0])

    def unlike(self, other: Portrait) -> float:
        """Return 0 for the same picture, and more for less alike ones."""
        head, features = map(_distance, self._views, other._views, strict=True)
        return head + _FEATURES_WEIGHT * features

    def follows_from(self, earlier: Portrait) -> bool:
        """Return whether its features are the earlier ones, moved. Across a cut, few are."""
        before, after = earlier.pixels, self.pixels
        return _change(before, after) <= _CUT or _change(before, _warped(after, before)) <= _CUT

    @cached_property
    def _views(self) -> tuple[Floats, Floats]:
        """Both stop above the mouth, which speech or a hand changes."""
        grey = self.pixels[..., 1]
        return _edges(grey)[:4], _edges(_middle(grey))[:5]


def _middle(portrait: Pixels) -> Pixels:
    """Return the part that holds the eyes, the nose and the mouth."""
    rim = len(portrait) // 5
    return portrait[rim:-rim, rim:-rim]


def _change(before: Pixels, after: Pixels) -> float:
    """Return the lower quartile of the features' change, over the portrait's contrast.

    Neither speech, a passing hand nor a moving background sways that.
    """
    changes = cv2.absdiff(_middle(before), _middle(after)).reshape(-1, 3) @ _CHANNEL_MEAN
    _, contrast = cv2.meanStdDev(before.ravel())
    return float(np.sort(changes)[len(changes) // 4] / (contrast[0, 0] + 1e-6))


def _warped(picture: Pixels, target: Pixels) -> Pixels:
    """Return the picture, laid onto the target by optical flow."""
    finder = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    finder.setFinestScale(0)
    greys = target[..., 1].copy(), picture[..., 1].copy()
    flow = np.asarray(finder.calc(*greys, np.empty(0, np.float32)))
    y, x = np.indices(picture.shape[:2], np.float32)
    places = x + flow[..., 0], y + flow[..., 1]
    return np.asarray(cv2.remap(picture, *places, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE))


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
