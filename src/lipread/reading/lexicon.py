"""Which network outputs spell each word."""

from collections.abc import Mapping

SILENCE = 0


class Lexicon:
    """After silence, each word owns a run of outputs: one for each successive part of it."""

    def __init__(self, parts: Mapping[str, int]) -> None:
        self.units: dict[str, range] = {}
        self.word_of: list[str] = [""]
        for word, count in parts.items():
            self.units[word] = range(len(self.word_of), len(self.word_of) + count)
            self.word_of += [word] * count

    def __len__(self) -> int:
        return len(self.word_of)
