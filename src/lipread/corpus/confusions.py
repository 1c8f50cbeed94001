"""How often each phrase, or language, was read as each other."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

MAX_MATRIX = 30  # labels; a larger matrix shows those confused most


class Confusions(NamedTuple):
    """Rows are what was said, and columns what was read."""

    labels: list[str]
    counts: NDArray[np.int64]

    @classmethod
    def of(cls, pairs: Mapping[tuple[str, str], int]) -> Confusions:
        labels = sorted({label for pair in pairs for label in pair})
        counts = [[pairs.get((said, read), 0) for read in labels] for said in labels]
        return cls(labels, np.array(counts))

    @property
    def accuracy(self) -> float:
        return float(self.counts.trace() / self.counts.sum())

    def shown(self) -> tuple[list[str], NDArray[np.float64]]:
        """Labels, and percentages of each row."""
        errors = self.counts.sum(0) + self.counts.sum(1) - 2 * self.counts.diagonal()
        kept = np.sort(np.argsort(-errors, kind="stable")[:MAX_MATRIX])
        percentages = 100 * self.counts / self.counts.sum(1, keepdims=True).clip(1)
        return [self.labels[index] for index in kept], percentages[np.ix_(kept, kept)]

    def caption(self, name: str) -> str:
        is_cut = len(self.labels) > MAX_MATRIX
        return f"{f'The {MAX_MATRIX} {name} confused most' if is_cut else name.title()}, in %"

    def as_json(self) -> dict[str, object]:
        return {"labels": self.labels, "counts": self.counts.tolist()}

    def as_table(self, caption: str) -> str:
        labels, percentages = self.shown()
        lines = [f"{caption}. Rows were said, columns read"]
        lines.append("   " + "".join(f"{number:4}" for number in range(1, len(labels) + 1)))
        for number, (label, row) in enumerate(zip(labels, percentages, strict=True), 1):
            cells = (f"{value:4.0f}" if value >= 0.5 else "   ." for value in row)
            lines.append(f"{number:3}{''.join(cells)}  {label}")
        return "\n".join(lines)
