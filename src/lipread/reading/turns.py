"""Put what several faces say in the order of time, though their utterances end in any order."""

from itertools import takewhile

from lipread.reading.transcript import CUT_OFF, Part, Segment, Unread

_DROWNED = 0.5  # of a stretch


class Turns:
    """Holds results back for as long as an earlier one may still come.

    Lips that gave no words while someone else was read are taken for a listener's, and left out.
    """

    def __init__(self) -> None:
        self._waiting: list[Part] = []
        self._wordless: list[Part] = []

    def add(self, utterance: list[Part], settled: float) -> list[Part]:
        """Nothing that is added later starts before `settled`."""
        has_words = any(isinstance(part, Segment) for part in utterance)
        is_speech = has_words or any(
            isinstance(p, Unread) and p.reason == CUT_OFF for p in utterance
        )
        (self._waiting if is_speech else self._wordless).extend(utterance)
        self._wordless = [part for part in self._wordless if not self._is_drowned(part)]
        in_order = sorted(self._waiting + self._wordless, key=lambda part: part.start)
        ready = list(takewhile(lambda part: part.end <= settled, in_order))
        self._waiting = [part for part in self._waiting if part not in ready]
        self._wordless = [part for part in self._wordless if part not in ready]
        return ready

    def _is_drowned(self, stretch: Part) -> bool:
        spoken = sum(
            max(min(part.end, stretch.end) - max(part.start, stretch.start), 0)
            for part in self._waiting
            if not isinstance(part, Unread)
        )
        return spoken > _DROWNED * (stretch.end - stretch.start)
