"""An evaluation of phrases as tables or JSON."""

from collections import Counter
from collections.abc import Mapping

from lipread.corpus.confusions import Confusions
from lipread.phrases.evaluation import Tally

Tallies = Mapping[int | None, Tally]  # by the takes enrolled; None where all were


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
            **{name: matrix.as_json() for name, matrix in confusions(tally).items()},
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
        lines += ["", matrix.as_table(caption(name, matrix, most))]
    return "\n".join(lines)


def caption(name: str, matrix: Confusions, takes: int | None) -> str:
    return matrix.caption(name) + (f", at {takes} take{'s' * (takes > 1)}" if takes else "")
