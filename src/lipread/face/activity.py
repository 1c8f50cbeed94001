"""How much the lips are moving, from pixels alone, so that bare mouth crops work too."""

from collections import deque

import cv2
import numpy as np

from lipread.face.sighting import Sighting
from lipread.video.frame import Floats

# A resting mouth stays near 0.01, and the least lively sentence measured peaks at 0.06.
MOVING = 0.025

_LAG = 0.075  # seconds between the pictures compared, whatever the frame rate
_HAZE = 20  # brightness beyond this many times the contrast is glare, and would hide the motion
_DARK = 4  # grey levels, so that noise on black is not motion


class LipActivity:
    """Takes each sighting in turn, and gives the mouth's RMS change over its brightness."""

    def __init__(self) -> None:
        self._recent: deque[tuple[float, Floats]] = deque()

    def __call__(self, sighting: Sighting) -> float:
        small = cv2.resize(sighting.mouth[..., 1], (12, 12), interpolation=cv2.INTER_AREA)
        mean, contrast = (float(moment[0, 0]) for moment in cv2.meanStdDev(small))
        picture = np.divide(small, min(mean, _HAZE * contrast) + _DARK, dtype=np.float32)
        self._recent.append((sighting.time, picture))
        while len(self._recent) > 1 and sighting.time - self._recent[1][0] >= _LAG:
            self._recent.popleft()
        return cv2.norm(picture, self._recent[0][1]) / len(picture)
