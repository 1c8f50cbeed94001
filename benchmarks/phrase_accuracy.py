"""How often a phrase book's first candidate is right. A query that is refused counts as wrong."""

from functools import partial
from unittest.mock import patch

import numpy as np
from another_day import CHANGES, Recording
from phrase_takes import Takes, alike, clips, method_argument, miracl, usable, widest_moment

from lipread.phrases import dtw
from lipread.phrases.evaluation import Tally, Trial, draw_trials
from lipread.phrases.reader import MATCHERS

DRAWS = 50
METHOD = method_argument(__doc__)


def report(name: str, trials: list[Trial]) -> None:
    asked = sum(len(queries) for _, queries in trials)
    tally = Tally.of([tuple(map(usable, trial)) for trial in trials], MATCHERS[METHOD])
    seen = tally.phrases.total() / asked
    figures = [f"{key} {rate * seen:.1%}" for key, rate in tally.rates().items()]
    for language in sorted({said for said, _ in tally.languages} & {"words", "phrases"}):
        own = {pair: count for pair, count in tally.phrases.items() if pair[0].language == language}
        figures.append(
            f"{language} {sum(n for (a, b), n in own.items() if a == b) / sum(own.values()):.1%}"
        )
    print(f"{name}: {', '.join(figures)}, refused {1 - seen:.1%}", flush=True)


def by_takes(name: str, takes: Takes, counts: tuple[int, ...], queries: list | None = None) -> None:
    for count in counts:
        trials = draw_trials(takes.enrolled, count, DRAWS, queries or takes.queries)
        report(f"{name}, {count} takes", trials)


faces = Takes(miracl(), METHOD)
by_takes("MIRACL", faces, (1, 3, 5))
by_takes("MIRACL, another day", faces, (1, 5), faces.altered(Recording.on_another_day))
by_takes("Persian", Takes(clips("persian/takes.jsonl"), METHOD), (1,))
train, test = (Takes(clips(f"avletters/{part}.jsonl"), METHOD) for part in ("train", "test"))
report("AVLetters", [(train.enrolled, test.queries)])

if METHOD == "pca-rbf":
    report("AVLetters, pictures", [(train.read_from(widest_moment), test.read_from(widest_moment))])
else:
    for change in CHANGES:
        queries = faces.altered(partial(Recording.on_another_day, changes=[change]))
        by_takes(f"MIRACL, another {change}", faces, (5,), queries)
    for words in (2, 3):
        takes = Takes(alike(clips("grid/test.jsonl"), words), METHOD)
        by_takes(f"GRID, {words} words", takes, (1, 3))
        with patch.object(
            dtw, "_where_rivals_differ", lambda e, _: np.full(e.shape[1], 1 / e.shape[1])
        ):
            by_takes(f"GRID, {words} words, all frames weighed alike", takes, (1, 3))
