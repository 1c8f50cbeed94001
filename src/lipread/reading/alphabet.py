"""Which outputs of a network trained by CTC spell each word."""

from collections.abc import Iterable, Sequence

import numpy as np

from lipread.reading.lexicon import FIRST_WORD, SILENCE, Lexicon
from lipread.video.frame import Floats

BLANK = SILENCE
SPACE = " "


class Alphabet:
    """The blank, one output that is not used, and then the symbols: characters, or whole words."""

    def __init__(self, symbols: Sequence[str], spells: bool) -> None:
        self.symbols, self.spells = list(symbols), spells
        self.names = [""] * FIRST_WORD + self.symbols
        self._units = {symbol: unit for unit, symbol in enumerate(symbols, FIRST_WORD)}
        self._pauses = [unit for unit, name in enumerate(self.names) if name in ("", SPACE)]

    @classmethod
    def of(cls, words: Iterable[str], spells: bool) -> Alphabet:
        return cls(sorted({*SPACE.join(words), SPACE} if spells else set(words)), spells)

    def encode(self, words: list[str]) -> list[int]:
        return [self._units[symbol] for symbol in symbols_of(words, self.spells)]

    def decode(self, units: Iterable[int]) -> list[str]:
        return ("" if self.spells else SPACE).join(self.names[unit] for unit in units).split()

    def spellings(self, word: str) -> list[list[int]]:
        known = all(symbol in self._units for symbol in symbols_of([word], self.spells))
        return [self.encode([word])] if known else []

    def chains(self, word: str) -> Sequence[Sequence[int]]:
        """A search may skip the blanks, except between two of the same symbol."""
        return [_with_blanks(units)[1:-1] for units in self.spellings(word)]

    def emissions(self, log_probs: Floats) -> Floats:
        """For a search that marks the words itself, a space is one more blank."""
        merged = log_probs.copy()
        merged[:, self._pauses] = -np.inf
        merged[:, BLANK] = np.logaddexp.reduce(log_probs[:, self._pauses], axis=1)
        return merged

    def chances(self, log_probs: Floats) -> Floats:
        return np.exp(self.emissions(log_probs))

    def columns(self, word: str) -> list[int]:
        return [BLANK, *(unit for units in self.spellings(word) for unit in units)]

    def support(self, word: str, chances: Floats, span: slice, room: slice) -> float:
        """CTC's probability that the frames between its neighbours spell it, for each symbol."""
        spellings = self.spellings(word)
        chance = sum(_chance_of(units, chances[room]) for units in spellings)
        return float(chance ** (1 / len(spellings[0])))

    def usual_frames(self, word: str) -> int:
        return 0  # CTC marks moments, and knows no durations

    def __len__(self) -> int:
        return len(self.names)


Outputs = Lexicon | Alphabet


def _with_blanks(units: list[int]) -> list[int]:
    return [BLANK, *(state for unit in units for state in (unit, BLANK))]


def _chance_of(units: list[int], chances: Floats) -> float:
    states = np.array(_with_blanks(units))
    leaps = np.append([False, False], states[2:] != states[:-2])
    reached = np.zeros(len(states) + 2)  # two states of padding, and then the first blank
    reached[2] = 1
    for frame in chances[:, states]:
        reached[2:] = (reached[2:] + reached[1:-1] + leaps * reached[:-2]) * frame
    return float(reached[-2:].sum())


def symbols_of(words: list[str], spells: bool) -> Sequence[str]:
    return SPACE.join(words) if spells else words
