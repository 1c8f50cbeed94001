"""The outputs of a network that spells any word from pieces of words."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from lipread.reading.alphabet import BLANK, SPACE, Alphabet
from lipread.reading.search import Span
from lipread.text import words_of
from lipread.video.frame import Floats

UNKNOWN = 1  # the output for what no piece spells

_SURE = 0.6  # a probability
_SPELLINGS = 4  # that are tried for a grammar's word


class Spelled(str):
    """A word that a search found, which keeps the pieces that it was found in."""

    units: list[int]
    repeats = False  # it starts with the piece that the last word ended in


class Pieces(Alphabet):
    """A piece that starts a word starts with a space. The last output ends a sentence."""

    def __init__(self, symbols: Sequence[str]) -> None:
        super().__init__([*symbols, ""], spells=True)
        self._pauses.remove(UNKNOWN)
        self._longest = max(map(len, symbols))

    def decode(self, units: Iterable[int]) -> list[str]:
        groups: list[list[int]] = [[]]
        for unit in units:
            if self.names[unit].startswith(SPACE):
                groups.append([])
            groups[-1].append(unit)
        words = [Spelled("".join(words_of("".join(self.names[u] for u in g)))) for g in groups]
        for word, group in zip(words, groups, strict=True):
            word.units = self._sounded(group)
        words = [word for word in words if word]
        for last, word in pairwise(words):
            word.repeats = word.units[0] == last.units[-1]
        return [*words]

    def spellings(self, word: str) -> list[list[int]]:
        """The list of pieces does not say how training split a word, so the fewest are tried."""
        if isinstance(word, Spelled):
            return [word.units]
        if (text := SPACE + word) in self._units:
            return [[self._units[text]]]
        ways: list[list[list[int]]] = [[[]]]  # to spell each start of the text
        for end in range(1, len(text) + 1):
            starts = range(max(end - self._longest, 0), end)
            lasts = [
                (at, self._units[text[at:end]]) for at in starts if text[at:end] in self._units
            ]
            grown = ([*way, unit] for start, unit in lasts for way in ways[start])
            ways.append(sorted(grown, key=len)[:_SPELLINGS])
        return [self._sounded(way) for way in ways[-1]]

    def support(self, word: str, chances: Floats, span: slice, room: slice) -> float:
        """Decoders are prone to say a word twice, which CTC bears out only with a blank between."""
        is_echo = isinstance(word, Spelled) and word.repeats and span.start == room.start
        if is_echo or UNKNOWN in self.columns(word):
            return 0.0
        return super().support(word, chances, span, room)

    def passed_over(self, spans: list[Span], log_probs: Floats) -> list[Span]:
        """What CTC is sure of outside these words, as unknown ones. It may be a "not"."""
        is_missed = self.chances(log_probs)[:, BLANK + 1 :].max(axis=1) > _SURE
        for _, start, end in spans:
            is_missed[start:end] = False
        unknown = Spelled()
        unknown.units = [UNKNOWN]
        edges = np.flatnonzero(np.diff(is_missed, prepend=False, append=False)).reshape(-1, 2)
        return [Span(unknown, start, end) for start, end in edges.tolist()]

    def _sounded(self, units: list[int]) -> list[int]:
        return [unit for unit in units if unit not in self._pauses]
