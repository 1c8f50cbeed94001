"""Give each face a number that outlasts a cut, or a spell out of view.

A face that is followed keeps its number, however it moves. After a break it is known again by its
looks and by where it was. That tells apart the few people in one video. It is no face recogniser,
and nothing of it is kept.
"""

from collections import deque
from dataclasses import dataclass, field, replace

from lipread.face.likeness import Portrait
from lipread.face.sighting import Sighting

_ANOTHER_PERSON = 0.45  # unlikeness: high, as one person with two numbers is the worse fault
_SAME_PLACE = 0.02  # what a face may be more unlike for being where the person was
_GLIMPSE = 0.3  # seconds: a face seen for less may be a glitch, and yields to the next in its place
_PORTRAITS, _BETWEEN_PORTRAITS = 32, 1.5  # remembered of a person, and seconds between two
_MAX_PEOPLE = 64  # remembered


@dataclass
class _Person:
    last: Sighting
    latest: Portrait | None = None  # the last one that was not blank
    is_hidden: bool = False  # a blank portrait has come since, so the next may be anyone's
    portraits: deque[Portrait] = field(default_factory=lambda: deque(maxlen=_PORTRAITS))

    def see(self, sighting: Sighting) -> None:
        self.last = sighting
        if (portrait := sighting.portrait) is None:
            return
        self.is_hidden = portrait.is_blank
        if not portrait.is_blank:
            self.latest = portrait
            if not self.portraits or portrait.time - self.portraits[-1].time >= _BETWEEN_PORTRAITS:
                self.portraits.append(portrait)

    def goes_on_as(self, sighting: Sighting) -> bool:
        """Return whether the next frame of its trail shows it too, and not a cut to another."""
        if (portrait := sighting.portrait) is None or portrait.is_blank:
            return True
        return not self.is_hidden and self.latest is not None and portrait.follows_from(self.latest)

    def unlike(self, sighting: Sighting) -> float:
        portrait, is_in_place = sighting.portrait, sighting.overlaps(self.last)
        assert portrait
        if self.latest is None or portrait.is_blank:  # only the place is left to go by
            return _ANOTHER_PERSON - _SAME_PLACE * is_in_place
        is_glimpse = self.last.time - self.portraits[0].time < _GLIMPSE
        if is_in_place and (is_glimpse or portrait.follows_from(self.latest)):
            return 0.0
        return min(map(portrait.unlike, [*self.portraits, self.latest])) - _SAME_PLACE * is_in_place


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
            if trail in by_trail and self._people[number].goes_on_as(by_trail[trail])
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
        pairs = [
            (person.unlike(sighting), trail, number)
            for number, person in self._people.items()
            if number not in self._numbers.values()
            for trail, sighting in arrivals.items()
        ]
        for unlikeness, trail, number in sorted(pairs):
            is_free = trail not in self._numbers and number not in self._numbers.values()
            if is_free and unlikeness < _ANOTHER_PERSON:
                self._numbers[trail] = number
        for trail in sorted(arrivals, key=lambda trail: arrivals[trail].place.real):
            if trail not in self._numbers:
                self._numbers[trail], self._count = self._count, self._count + 1
