"""Give each face a number that outlasts a cut, or a spell out of view.

A face is known again by the edges of its head and by where it was. That tells apart the few people
in one video. It is no face recogniser, and nothing of it is kept.
"""

from collections import deque
from dataclasses import dataclass, field, replace
from functools import cached_property

import cv2
import numpy as np

from lipread.face.sighting import Sighting
from lipread.video.frame import Floats, Pixels

_CELLS, _DIRECTIONS = 6, 8
_ABOVE_THE_MOUTH = np.s_[:4]  # rows of cells: speech or a hand changes the rest
_ANOTHER_PERSON = 0.22  # unlikeness
_SAME_PLACE = 0.06  # what a face may be more unlike for being where the person was
_CUT = 0.08  # change in a portrait from one frame to the next, over its brightness
_LOOKS, _BETWEEN_LOOKS = 12, 0.35  # remembered of a person, and seconds from one to the next
_MAX_PEOPLE = 64  # remembered


@dataclass
class _Look:
    time: float
    portrait: Pixels

    @cached_property
    def edges(self) -> Floats:
        """Strengths by cell and direction. NaN where the portrait leaves the picture."""
        levels = np.where(self.portrait > 0, np.log(self.portrait + np.float32(8)), np.nan)
        down, across = np.array(np.gradient(levels))[..., None]
        angles = np.linspace(0, 2 * np.pi, _DIRECTIONS, endpoint=False, dtype=np.float32)
        slopes = (across * np.cos(angles) + down * np.sin(angles)).clip(0)
        seen = np.isfinite(slopes[..., :1]).astype(np.float32)
        blurred = cv2.GaussianBlur(np.dstack([np.nan_to_num(slopes), seen]), (0, 0), 1.8)
        step = len(blurred) // _CELLS
        cells = blurred.reshape(_CELLS, step, _CELLS, step, -1).mean((1, 3))
        share = np.where(cells[..., -1:] > 0.7, cells[..., -1:], np.nan)
        return np.asarray(np.sqrt(cells[..., :-1] / share)[_ABOVE_THE_MOUTH].ravel(), np.float32)

    def unlike(self, other: "_Look") -> float:
        """From 0, for the same picture, to about 1."""
        pair = np.stack([self.edges, other.edges])
        pair = pair[:, np.isfinite(pair).all(axis=0)]
        if not pair.size:
            return 0.0
        pair -= pair.mean(axis=1, keepdims=True)
        return 1 - float(pair[0] @ pair[1] / (np.linalg.norm(pair, axis=1).prod() + 1e-9))


@dataclass
class _Person:
    last: Sighting
    looks: deque[_Look] = field(default_factory=lambda: deque(maxlen=_LOOKS))

    def see(self, sighting: Sighting) -> None:
        self.last = sighting
        is_due = not self.looks or sighting.time - self.looks[-1].time >= _BETWEEN_LOOKS
        if sighting.portrait is not None and is_due:
            self.looks.append(_look(sighting))

    def unlike(self, sighting: Sighting, look: _Look) -> float:
        looks = [*self.looks, *([] if self.last.portrait is None else [_look(self.last)])]
        return min(map(look.unlike, looks)) - _SAME_PLACE * sighting.overlaps(self.last)


class Roster:
    """Numbers go in order of first appearance, and from left to right within a frame."""

    def __init__(self) -> None:
        self._people: dict[int, _Person] = {}  # the one longest unseen first
        self._numbers: dict[int, int] = {}  # of the trails in the last frame
        self._count = 0

    def __call__(self, by_trail: dict[int, Sighting]) -> list[Sighting]:
        """One frame's sightings, in the order of their numbers."""
        self._numbers = {
            trail: number
            for trail, number in self._numbers.items()
            if trail in by_trail and not _is_cut(self._people[number].last, by_trail[trail])
        }
        if len(self._numbers) < len(by_trail):
            # One that comes out from behind another has to wait for its next portrait.
            fitted = {trail: s for trail, s in by_trail.items() if s.portrait is not None}
            self._identify({trail: s for trail, s in fitted.items() if trail not in self._numbers})
        numbered = [replace(by_trail[t], face=number) for t, number in self._numbers.items()]
        for sighting in numbered:
            person = self._people.pop(sighting.face, None) or _Person(sighting)
            person.see(sighting)
            self._people[sighting.face] = person
        while len(self._people) > _MAX_PEOPLE:
            del self._people[next(iter(self._people))]
        return sorted(numbered, key=lambda sighting: sighting.face)

    def _identify(self, arrivals: dict[int, Sighting]) -> None:
        looks = {trail: _look(sighting) for trail, sighting in arrivals.items()}
        pairs = [
            (person.unlike(arrivals[trail], look), trail, number)
            for number, person in self._people.items()
            if number not in self._numbers.values()
            for trail, look in looks.items()
        ]
        for unlikeness, trail, number in sorted(pairs):
            is_free = trail not in self._numbers and number not in self._numbers.values()
            if is_free and unlikeness < _ANOTHER_PERSON:
                self._numbers[trail] = number
        for trail in sorted(arrivals, key=lambda trail: arrivals[trail].place.real):
            if trail not in self._numbers:
                self._numbers[trail], self._count = self._count, self._count + 1


def _look(sighting: Sighting) -> _Look:
    assert sighting.portrait is not None
    return _Look(sighting.time, sighting.portrait)


def _is_cut(before: Sighting, after: Sighting) -> bool:
    """The tracker fits the mesh on both sides of any jump, so both have portraits."""
    if before.portrait is None or after.portrait is None:
        return False
    change = cv2.norm(before.portrait, after.portrait, cv2.NORM_L1)
    return change > _CUT * cv2.norm(before.portrait, cv2.NORM_L1)
