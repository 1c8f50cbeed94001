"""Show a person where their mouth was found, and tell them what keeps it from being read."""

import math
from collections import deque

from lipread.face.activity import MOVING, LipActivity
from lipread.face.limits import TOO_SLOW, TOO_SMALL, TURNED_AWAY, Limits
from lipread.face.sighting import Sighting
from lipread.face.utterances import NO_FACE, TOO_DARK, MouthTrack
from lipread.live.events import View
from lipread.reading.covers import is_covered
from lipread.reading.model import Model
from lipread.reading.transcript import MOUTH_COVERED

_OUTSIDE = "the mouth is at the picture's edge"
ADVICE = {
    NO_FACE: "Show your whole face to the camera",
    TOO_DARK: "Add more light",
    TOO_SMALL: "Come closer",
    TURNED_AWAY: "Face the camera",
    TOO_SLOW: "The picture is too jerky: add light, or close other programs",
    MOUTH_COVERED: "Uncover your mouth",
    _OUTSIDE: "Move to the middle of the picture",
}

_RECENT = 0.6  # seconds
_BOX = 0.5 + 0.32j  # in widths of the face


class Guide:
    """Judges the last half second by the reader's own limits."""

    def __init__(self, limits: Limits, model: Model) -> None:
        self._limits, self._model = limits, model
        self._recent = deque[Sighting]()
        self._activity, self._moved = LipActivity(), -math.inf

    def note(self, seen: Sighting) -> None:
        if seen.patch is not None:
            self._recent.append(seen)
            if self._activity(seen) >= MOVING:
                self._moved = seen.time
        while len(self._recent) > 2 and seen.time - self._recent[0].time > _RECENT:
            self._recent.popleft()

    def view(self, seen: Sighting, size: tuple[float, float]) -> View:
        if seen.patch is None:
            self._recent.clear()
            return View(seen.time, None, ADVICE[TOO_DARK if seen.in_the_dark else NO_FACE])
        extent = _BOX * seen.width
        corner = seen.place - extent / 2
        left, width = corner.real / size[0], extent.real / size[0]
        top, height = corner.imag / size[1], extent.imag / size[1]
        is_inside = min(left, top) >= 0 and max(left + width, top + height) <= 1
        fault = self._fault() if is_inside else _OUTSIDE
        box = [round(share, 3) for share in (left, top, width, height)]
        return View(
            seen.time, box, ADVICE[fault] if fault else "", seen.time - self._moved < _RECENT
        )

    def _fault(self) -> str | None:
        track = MouthTrack(list(self._recent), [0.0] * len(self._recent))
        *_, (_, fault) = self._limits.split(track)
        return fault or (MOUTH_COVERED if is_covered(track[-3:], self._model) else None)
