"""Give true reasons for video that was said to be a mouth crop, and is not one."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from lipread.face.footage import Footage
from lipread.face.lookout import shows_whole_face
from lipread.reading.transcript import (
    CUT_OFF,
    MOUTH_COVERED,
    NO_MOUTH,
    OUTSIDE_GRAMMAR,
    UNSURE,
    WHOLE_FACE,
    Part,
    Segment,
    Unread,
)

_ABOUT_THE_LIPS = MOUTH_COVERED, OUTSIDE_GRAMMAR, UNSURE, CUT_OFF


def explain_non_crops(turns: Iterator[list[Part]], footage: Footage) -> Iterator[list[Part]]:
    """Yield the turns, with no reason that presumes a mouth until words have shown that it is one.

    The network takes any other picture for a covered mouth, a still one, or strange speech.
    """

    @cache
    def is_whole_face() -> bool:
        return footage.first_frame is not None and shows_whole_face(footage.first_frame)

    def explained(part: Part) -> Part:
        if isinstance(part, Unread) and part.reason in _ABOUT_THE_LIPS and is_whole_face():
            return replace(part, reason=WHOLE_FACE)
        if isinstance(part, Unread) and part.reason == MOUTH_COVERED:
            return replace(part, reason=NO_MOUTH)
        return part

    is_silent = True
    for turn in turns:
        if any(isinstance(part, Segment) for part in turn):
            yield turn
            yield from turns
            return
        is_silent = is_silent and not turn
        yield list(map(explained, turn))
    if is_silent and is_whole_face():
        yield [Unread.between(footage.first_time, footage.duration, WHOLE_FACE, 0)]
