"""Give each face a number that outlasts a cut, or a spell out of view.

A face is known again by its looks and by where it was. That tells apart the few people
in one video. It is no face recogniser, and nothing of it is kept.
"""

from collections import deque
from dataclasses import dataclass, field, replace

import cv2

from lipread.face.likeness import Look
from lipread.face.sighting import Sighting

_ANOTHER_PERSON = 0.45  # unlikeness: high, as one person with two numbers is the worse fault
_SAME_PLACE = 0.02  # what a face may be more unlike for being where the person was
_CUT = 0.08  # change in a portrait from one frame to the next, over its brightness
_GLIMPSE = 0.3  # seconds: a face seen for less may be a glitch, and yields to the next in its place
_LOOKS, _BETWEEN_LOOKS = 32, 1.5  # remembered of a person, and seconds from one to the next
_MAX_PEOPLE = 64  # remembered


@dataclass
class _Person:
    last: Sighting
    looks: deque[Look] = field(default_factory=lambda: deque(maxlen=_LOOKS))

    def see(self, sighting: Sighting) -> None:
        self.last = sighting
        is_due = not self.looks or sighting.time - self.looks[-1].time >= _BETWEEN_LOOKS
        if sighting.portrait is not None and is_due:
            self.looks.append(_look(sighting))

    def unlike(self, sighting: Sighting, look: Look) -> float:
        if self.last.time - self.looks[0].time < _GLIMPSE and sighting.overlaps(self.last):
            return 0.0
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
        numbered = [
            replace(by_trail[trail], face=number) if number else by_trail[trail]
            for trail, number in self._numbers.items()
        ]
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


def _look(sighting: Sighting) -> Look:
    assert sighting.portrait is not None
    return Look(sighting.time, sighting.portrait)


def _is_cut(before: Sighting, after: Sighting) -> bool:
    """The tracker fits the mesh on both sides of any jump, so both have portraits."""
    if before.portrait is None or after.portrait is None:
        return False
    change = cv2.norm(before.portrait, after.portrait, cv2.NORM_L1)
    return change > _CUT * cv2.norm(before.portrait, cv2.NORM_L1)
