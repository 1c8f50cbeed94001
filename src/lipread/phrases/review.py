"""Warn of takes that will make a book misread: each is read against the rest of the book."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from lipread.phrases.dtw import DtwMatcher
from lipread.phrases.matching import Labels, numbered
from lipread.phrases.phrase import Phrase
from lipread.phrases.store import Entry
from lipread.video.frame import Floats

_UNLIKE = 0.52  # misfit to the takes of its own phrase
_SAME = 0.42  # misfit to those of another
_CLEAR = 0.06  # the lead that tells two phrases apart
_MAX_TAKES = 10


class OddTake(NamedTuple):
    take: Entry

    def __str__(self) -> str:
        number, name, phrase = self.take.id, self.take.name, self.take.phrase
        return (
            f"take {number}{name and f' ({name})'} is unlike the rest of {phrase}: "
            "check it, and remove it if it went wrong"
        )


class Twins(NamedTuple):
    first: Phrase
    second: Phrase

    def __str__(self) -> str:
        first, second = self
        is_retagged = first.text.casefold() == second.text.casefold()
        advice = "give them one language" if is_retagged else "reword one"
        return f"{first} and {second} look the same on the lips: {advice}, or both may be declined"


Doubt = OddTake | Twins


def review(
    entries: Sequence[Entry], descriptions: Sequence[Floats], numbers: Collection[int]
) -> list[Doubt]:
    """Doubts about the takes with these numbers."""
    if len(entries) < 2:
        return []
    phrases, labels = numbered([entry.phrase for entry in entries])
    matcher, doubts = DtwMatcher(descriptions, labels), list[Doubt]()
    for index, entry in enumerate(entries):
        if entry.id not in numbers:
            continue
        is_odd, twin = judge(matcher, descriptions[index], labels, index)
        if is_odd:
            doubts.append(OddTake(entry))
        elif twin is not None:
            doubts.append(Twins(*(phrases[label] for label in sorted([labels[index], twin]))))
    return list(dict.fromkeys(doubts))


def judge(
    matcher: DtwMatcher, description: Floats, labels: Labels, index: int
) -> tuple[bool, int | None]:
    """Whether the take is unlike its siblings, and any other phrase that it could pass for."""

    def misfit(phrase: int) -> float:
        takes = np.setdiff1d(np.flatnonzero(labels == phrase), index)[-_MAX_TAKES:]
        return matcher.misfit(description, takes) if len(takes) else np.nan

    own, comparison = labels[index], matcher.compare(description, without=index)
    costs = dict(zip(comparison.phrases.tolist(), comparison.costs.tolist(), strict=True))
    rival = next((phrase for phrase in costs if phrase != own), None)
    lead = np.inf if rival is None else costs[rival] - costs.get(own, np.inf)
    twin = rival if rival is not None and lead < _CLEAR and misfit(rival) < _SAME else None
    return misfit(own) > (_UNLIKE if lead > -_CLEAR else _SAME), twin
