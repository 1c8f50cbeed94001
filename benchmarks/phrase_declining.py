"""What a phrase book says for what it does not hold, and which takes it warns of."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np
from another_day import Recording
from phrase_takes import Takes, clips, cut, method_argument, miracl, open_books, places_of, poses

from lipread.phrases.dtw import DtwMatcher
from lipread.phrases.evaluation import Sample
from lipread.phrases.reader import CERTAIN, SURE, PhraseReader
from lipread.phrases.review import judge

DRAWS, QUERIES = 50, 100
METHOD = method_argument(__doc__)


def given(reader: PhraseReader, sample: Sample, least: float = SURE) -> str:
    match = sample.description is not None and reader.read(sample.description)
    return match.text if match and match.probability >= least else ""


def report(
    name: str,
    takes: Takes,
    phrases: int,
    count: int,
    queries: list,
    least: float = SURE,
    **silent: list,
) -> None:
    books = open_books(takes, queries, phrases, count, DRAWS)
    report_books(f"{name}, {phrases} phrases of {count} takes", books, least, **silent)


def report_books(name: str, books: Iterable, least: float = SURE, **silent: list) -> None:
    outcomes = defaultdict(list)
    for reader, known, strangers in books:
        for sample in known[:QUERIES]:
            text = given(reader, sample, least)
            outcomes["given right"].append(text == sample.phrase.text)
            outcomes["given wrong"].append(text not in ("", sample.phrase.text))
        for kind, samples in {"strangers": strangers[:QUERIES], **silent}.items():
            outcomes[f"{kind} declined"] += [not given(reader, each, least) for each in samples]
    figures = ", ".join(f"{key} {np.mean(values):.1%}" for key, values in outcomes.items())
    print(f"{name}: {figures}", flush=True)


def near_misses(count: int) -> None:
    """Books of three-word beginnings, asked to read the same sentences cut elsewhere."""
    sentences = clips("grid/test.jsonl")
    cuts = {words: Takes(cut(sentences, 0, words), METHOD) for words in (2, 3, 4, 5)}
    for words, takes in cuts.items():
        pairs = zip(cuts[3].queries, takes.queries, strict=True)
        queries = [three._replace(description=other.description) for three, other in pairs]
        books = open_books(cuts[3], queries, 6, count, DRAWS)
        share = np.mean(
            [not given(reader, sample) for reader, known, _ in books for sample in known]
        )
        print(
            f"GRID, 6 three-word phrases of {count} takes, {words} words said: declined {share:.1%}"
        )


def warnings(takes: Takes, count: int) -> None:
    """One more take goes into a book of ten phrases."""
    random, outcomes = np.random.default_rng(count), defaultdict(list)
    own = [
        [takes.enrolled[i].description for i in found]
        for found in places_of(takes.enrolled).values()
    ]
    for _ in range(4 * DRAWS):
        pools = [
            [own[p][i] for i in random.permutation(len(own[p]))]
            for p in random.permutation(len(own))
        ]
        book = [description for pool in pools[:10] for description in pool[:count]]
        for name, (description, label) in {
            "a good take": (pools[0][count], 0),
            "a new phrase": (pools[10][0], 10),
            "another phrase of the book under this text": (pools[1][count], 0),
            "a phrase not in the book under this text": (pools[10][0], 0),
            "this phrase under a new text": (pools[0][count], 10),
        }.items():
            labels = np.append(np.repeat(range(10), count), label)
            is_odd, twin = judge(
                DtwMatcher([*book, description], labels), description, labels, len(book)
            )
            outcomes[name].append(is_odd or twin is not None)
    print(f"Warned of, at {count} takes:", *(f"{k} {np.mean(v):.0%};" for k, v in outcomes.items()))


faces = Takes(miracl(), METHOD)
silent = {
    "still": faces.altered(Recording.still)[::4],
    "smiling": faces.altered(Recording.smiling)[::4],
}
another_day = faces.altered(Recording.on_another_day)
for size in [(10, 5), (2, 1), (2, 2), (3, 1), (3, 2), *[(1, 1)] * (METHOD == "dtw")]:
    report("MIRACL", faces, *size, faces.queries, **silent)
report("MIRACL, another day", faces, 10, 5, another_day)
report("MIRACL, spoken hands-free", faces, 10, 5, faces.queries, CERTAIN)
untuned = Takes([clip for clip in miracl() if clip.language == "phrases"], METHOD)
for size in [(5, 5), (2, 1), (3, 2)]:
    report("MIRACL's untuned phrases", untuned, *size, untuned.queries)
if METHOD == "pca-rbf":
    talkers = poses(["train", "test"]).values()
    books = (book for own in talkers for book in open_books(own, own.queries, 3, 2, DRAWS))
    report_books("AVLetters, pictures of 3 poses of 2 takes", books)
else:
    for name, part in {"beginnings": (0, 2), "endings": (4, 6)}.items():
        grid = Takes(cut(clips("grid/test.jsonl"), *part), METHOD)
        for size in [(8, 5), (2, 1)]:
            report(f"GRID's two-word {name}", grid, *size, grid.queries)
        report(f"GRID's two-word {name}, spoken hands-free", grid, 8, 5, grid.queries, CERTAIN)
    near_misses(3)
    for count in (1, 3):
        warnings(faces, count)
