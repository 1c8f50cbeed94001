"""An evaluation of phrases as tables or JSON."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lipread.phrases.evaluation import Tally

MAX_MATRIX = 30  # labels; a larger matrix shows those confused most

Tallies = Mapping[int | None, Tally]  # by the takes enrolled; None where all were


class Confusions(NamedTuple):
    """Rows are what was said, and columns what was read."""

    labels: list[str]
    counts: NDArray[np.int64]

    @classmethod
    def of(cls, pairs: Mapping[tuple[str, str], int]) -> "Confusions":
        labels = sorted({label for pair in pairs for label in pair})
        counts = [[pairs.get((said, read), 0) for read in labels] for said in labels]
        return cls(labels, np.array(counts))

    def shown(self) -> tuple[list[str], NDArray[np.float64]]:
        """Labels, and percentages of each row."""
        errors = self.counts.sum(0) + self.counts.sum(1) - 2 * self.counts.diagonal()
        kept = np.sort(np.argsort(-errors, kind="stable")[:MAX_MATRIX])
        percentages = 100 * self.counts / self.counts.sum(1, keepdims=True).clip(1)
        return [self.labels[index] for index in kept], percentages[np.ix_(kept, kept)]


def confusions(tally: Tally) -> dict[str, Confusions]:
    """Of phrases, and of languages where there are several."""
    languages = Counter(
        {(a or "untagged", b or "untagged"): n for (a, b), n in tally.languages.items()}
    )
    several = len({label for pair in languages for label in pair}) > 1
    phrases = {
        tuple(f"{p.language}: {p.text}" if several and p.language else p.text for p in pair): count
        for pair, count in tally.phrases.items()
    }
    found = {"phrases": Confusions.of({(a, b): count for (a, b), count in phrases.items()})}
    return found | ({"languages": Confusions.of(languages)} if several else {})


def fullest(tallies: Tallies) -> tuple[int | None, dict[str, Confusions]]:
    """The confusions at the most takes that still leave a take of every phrase to read."""
    takes = max(reversed(list(tallies)), key=lambda count: len(tallies[count].said))
    return takes, confusions(tallies[takes])


def as_json(tallies: Tallies) -> list[dict[str, object]]:
    return [
        {
            "takes": takes,
            "phrases_read": len(tally.said),
            "readings": tally.phrases.total(),
            **tally.rates(),
            **{
                name: {"labels": labels, "counts": counts.tolist()}
                for name, (labels, counts) in confusions(tally).items()
            },
        }
        for takes, tally in tallies.items()
    ]


def as_tables(tallies: Tallies) -> str:
    most, matrices = fullest(tallies)
    columns = {
        "accuracy": "Accuracy",
        **({"language_accuracy": "Language"} if "languages" in matrices else {}),
        "given_right": "Given right",
        "given_wrong": "Given wrong",
        "declined": "Declined",
    }
    lines = ["Takes  Phrases  Readings  " + "  ".join(columns.values())]
    for takes, tally in tallies.items():
        cells = (f"{tally.rates()[name]:{len(title)}.1%}" for name, title in columns.items())
        lines.append(
            f"{takes or 'all':>5}  {len(tally.said):7}  {tally.phrases.total():8}  "
            + "  ".join(cells)
        )
    for name, matrix in matrices.items():
        labels, percentages = matrix.shown()
        lines += ["", f"{caption(name, matrix, most)}. Rows were said, columns read"]
        lines.append("   " + "".join(f"{number:4}" for number in range(1, len(labels) + 1)))
        for number, (label, row) in enumerate(zip(labels, percentages, strict=True), 1):
            cells = (f"{value:4.0f}" if value >= 0.5 else "   ." for value in row)
            lines.append(f"{number:3}{''.join(cells)}  {label}")
    return "\n".join(lines)


def caption(name: str, matrix: Confusions, takes: int | None) -> str:
    what = (
        f"The {MAX_MATRIX} {name} confused most"
        if len(matrix.labels) > MAX_MATRIX
        else name.title()
    )
    return f"{what}, in %" + (f", at {takes} take{'s' * (takes > 1)}" if takes else "")
