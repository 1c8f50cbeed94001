"""Fit a matcher's `Confidence`, on MIRACL's words and the training parts of GRID and AVLetters."""

from collections.abc import Iterator
from itertools import product

import numpy as np
from another_day import Recording
from phrase_takes import (
    Takes,
    alike,
    clips,
    cut,
    method_argument,
    miracl,
    open_books,
    places_of,
    poses,
    usable,
    widest_moment,
)

from lipread.corpus.reliability import fit_logistic
from lipread.phrases.evaluation import Sample, Trial, draw_trials
from lipread.phrases.matching import Comparison, Confidence
from lipread.phrases.phrase import Phrase
from lipread.phrases.reader import MATCHERS, PhraseReader

DRAWS, QUERIES = 30, 10


def tuning_sets(method: str) -> dict[str, tuple[Takes, list]]:
    words = Takes([clip for clip in miracl() if clip.language == "words"], method)
    grid = clips("grid/train.jsonl")
    s1, s4 = ([clip for clip in grid if clip.speaker == name] for name in ("s1", "s4"))
    others = {
        "s1 beginnings": Takes(cut(s1[::3], 0, 2), method),
        "s1 endings": Takes(cut(s1[::2], 4, 6), method),
        "s4": Takes(cut(s4, 0, 2) + cut(s4, 4, 6), method),
    }
    return {
        "words": (words, words.queries),
        "words, another day": (words, words.altered(Recording.on_another_day, seed=1)),
    } | {name: (takes, takes.queries) for name, takes in others.items()}


def spliced_books(takes: Takes, queries: list, phrases: int, count: int, draws: int) -> Iterator:
    """As `open_books`, for longer phrases than any here: two or three takes end to end.

    Each stranger is a phrase of the book with one part changed, added or left out.
    """
    random = np.random.default_rng([phrases, count, 1])
    plentiful = [own for own in places_of(takes.enrolled).values() if len(own) > count]
    for draw in range(draws if len(plentiful) > 4 else 0):
        pools = [random.permutation(own) for own in plentiful]

        def said(parts: list[int], take: int | None = None, pools: list = pools) -> Sample:
            pieces = [
                queries[random.choice(pools[part][count:])]
                if take is None
                else takes.enrolled[pools[part][take]]
                for part in parts
            ]
            seen = all(piece.description is not None for piece in pieces)
            joined = np.vstack([piece.description for piece in pieces]) if seen else None
            return Sample(Phrase(str(parts)), "", joined)

        def near(parts: list[int]) -> list[int]:
            place, other = random.integers(len(parts)), int(random.integers(len(plentiful)))
            return (
                parts[:place]
                + [[other], [other, parts[place]], []][random.integers(3)]
                + parts[place + 1 :]
            )

        book = [random.permutation(len(pools))[: 2 + draw % 2].tolist() for _ in range(phrases)]
        texts, _, descriptions = zip(*(said(p, t) for p in book for t in range(count)), strict=True)
        reader = PhraseReader(MATCHERS[takes.method], descriptions, texts)
        asked = [book[index] for index in random.integers(phrases, size=QUERIES // 2)]
        yield reader, [said(parts) for parts in asked], [said(near(parts)) for parts in asked]


def look_alike_trials(method: str) -> list[Trial]:
    """Books whose phrases differ little: beginnings that share words, and letters."""
    s1 = [clip for clip in clips("grid/train.jsonl") if clip.speaker == "s1"][::2]
    trials = []
    for words in (2, 3):
        takes = Takes(alike(s1, words), method)
        for count in (1, 3):
            drawn = draw_trials(takes.enrolled, count, 3, takes.queries)
            trials += [(enrolled, queries[: 2 * QUERIES]) for enrolled, queries in drawn]
    letters = clips("avletters/train.jsonl")
    halves = [Takes([c for c in letters if c.video.stem.endswith(n)], method) for n in "12"]
    return trials + [(a.enrolled, b.queries) for a, b in (halves, halves[::-1])]


def calibrate(
    sets: dict[str, tuple[Takes, list]], look_alikes: list[Trial], method: str
) -> Confidence:
    evidence, is_known, rankings = [], [], []

    def compare(reader: PhraseReader, sample: Sample) -> Comparison:
        comparison = reader.matcher.compare(sample.description)
        if sample.phrase in reader.phrases:
            rankings.append((comparison, comparison.phrases == reader.phrases.index(sample.phrase)))
        return comparison

    # The 15 frames of pca-rbf cannot be joined end to end.
    makers = [open_books, spliced_books] if method == "dtw" else [open_books]
    for (takes, queries), books, phrases, count in product(
        sets.values(), makers, (2, 3, 6), (1, 2, 5)
    ):
        for reader, known, strangers in books(takes, queries, phrases, count, DRAWS):
            size = min(QUERIES, len(known))
            for sample in usable([*known[:size], *strangers[:size]]):
                evidence.append(compare(reader, sample).evidence)
                is_known.append(sample.phrase in reader.phrases)
    for enrolled, queries in look_alikes:
        said, _, descriptions = zip(*usable(enrolled), strict=True)
        reader = PhraseReader(MATCHERS[method], descriptions, said)
        for sample in usable(queries):
            compare(reader, sample)

    def surprise(temperature: float) -> float:
        shares = Confidence(0, (), temperature).shares
        return -sum(
            np.log(shares(comparison)[right].sum() + 1e-6) for comparison, right in rankings
        )

    *weights, offset = fit_logistic(evidence, is_known).round(1).tolist()
    temperature = min(np.geomspace(0.005, 0.5, 41), key=surprise)
    return Confidence(offset, tuple(weights), round(float(temperature), 3))


if __name__ == "__main__":
    name = method_argument(__doc__)
    print(calibrate(tuning_sets(name), look_alike_trials(name), name))
    if MATCHERS[name].takes_pictures:
        talkers = {talker: (own, own.queries) for talker, own in poses(["train"]).items()}
        letters = Takes(clips("avletters/train.jsonl"), name).read_from(widest_moment)
        print("For pictures:", calibrate(talkers, draw_trials(letters, 1, 1), name))
