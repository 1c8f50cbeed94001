"""Which network outputs spell each word."""

from collections.abc import Mapping, Sequence

import numpy as np

from lipread.video.frame import Floats

SILENCE = 0
COVERED = 1  # something hides the mouth
FIRST_WORD = 2
FRAMES_PER_PART = 2  # when a word is said at its usual speed


class Lexicon:
    """Each word owns a run of outputs: one for each successive part of it."""

    def __init__(self, parts: Mapping[str, int]) -> None:
        self.units: dict[str, range] = {}
        self.word_of: list[str] = [""] * FIRST_WORD
        for word, count in parts.items():
            self.units[word] = range(len(self.word_of), len(self.word_of) + count)
            self.word_of += [word] * count
        self.column = {word: index for index, word in enumerate(parts, 1)}

    @property
    def names(self) -> list[str]:
        """Two lexicons give an output the same name if it means the same in both."""
        parts = (f"{w} {at} {len(run)}" for w, run in self.units.items() for at in range(len(run)))
        return [""] * FIRST_WORD + list(parts)

    def chains(self, word: str) -> Sequence[Sequence[int]]:
        """Each way to say it: the outputs that a search passes through, for a frame or more."""
        return [self.units[word]] if word in self.units else []

    def emissions(self, log_probs: Floats) -> Floats:
        """What each state scores in each frame."""
        return log_probs

    def chances(self, log_probs: Floats) -> Floats:
        """Each frame's probability of no word, and then of each word in its `column`."""
        firsts = [SILENCE, *(units.start for units in self.units.values())]
        return np.add.reduceat(np.exp(log_probs), firsts, axis=1)

    def columns(self, word: str) -> list[int]:
        """Of `chances`: those that the word explains."""
        return [self.column.get(word, 0)]

    def support(self, word: str, chances: Floats, span: slice, room: slice) -> float:
        """The network's own probability for a word over its frames."""
        return float(chances[span, self.columns(word)].mean())

    def usual_frames(self, word: str) -> int:
        return FRAMES_PER_PART * len(self.units.get(word, ()))

    def __len__(self) -> int:
        return len(self.word_of)
