"""Join the readings of overlapping windows, so that no word is lost at an edge or given twice."""

import math
from dataclasses import replace
from itertools import pairwise

from lipread.reading.transcript import Part, Segment, Unread, Word

CONTEXT = 1.0  # seconds that each window sees beyond a seam

_LEEWAY = 2.0  # seconds in which a seam is chosen


def find_seam(parts: list[Part], end: float) -> float:
    """Between the two words that lie furthest apart, a little before the window's `end`."""
    words: list[Word | Unread] = []
    for part in parts:
        words += [part] if isinstance(part, Unread) else part.words
    gaps = {(a.end + b.start) / 2: _middle(b) - _middle(a) for a, b in pairwise(words)}
    near = (seam for seam in gaps if CONTEXT <= end - seam <= CONTEXT + _LEEWAY)
    return max(near, key=gaps.__getitem__, default=float(end) - CONTEXT)


def between(parts: list[Part], start: float, end: float = math.inf) -> list[Part]:
    """A word belongs to the side on which its middle lies."""
    kept: list[Part] = []
    for part in parts:
        if isinstance(part, Unread):
            if (first := max(part.start, start)) < (last := min(part.end, end)):
                kept.append(Unread.between(first, last, part.reason, part.face))
        elif words := [word for word in part.words if start <= _middle(word) < end]:
            words[0] = replace(words[0], start=max(words[0].start, round(start, 3)))
            words[-1] = replace(words[-1], end=min(words[-1].end, round(end, 3)))
            kept.append(Segment.of(words, part.face))
    return kept


def _middle(word: Word | Unread) -> float:
    return (word.start + word.end) / 2
