"""Which network outputs spell each word."""

from collections.abc import Mapping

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

    def by_word(self, log_probs: Floats) -> Floats:
        """Each frame's probability of no word, and then of each word in its `column`."""
        firsts = [SILENCE, *(units.start for units in self.units.values())]
        return np.add.reduceat(np.exp(log_probs), firsts, axis=1)

    def __len__(self) -> int:
        return len(self.word_of)
