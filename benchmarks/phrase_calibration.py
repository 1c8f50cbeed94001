"""Fit a matcher's `Confidence`, on tuning data alone: MIRACL's words and GRID's training clips."""

from collections.abc import Iterator
from itertools import product

import numpy as np
from another_day import Recording
from phrase_takes import Takes, clips, cut, method_argument, miracl, open_books, places_of

from lipread.phrases.evaluation import Sample
from lipread.phrases.matching import Confidence
from lipread.phrases.phrase import Phrase
from lipread.phrases.reader import MATCHERS, PhraseReader

DRAWS, QUERIES = 30, 10


def logistic(inputs: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """The offset and the weights, by Newton's method."""
    inputs = np.column_stack([np.ones(len(inputs)), inputs])
    weights = np.zeros(inputs.shape[1])
    for _ in range(20):
        chances = 1 / (1 + np.exp(-inputs @ weights))
        curvature = inputs.T * (chances * (1 - chances)) @ inputs
        weights += np.linalg.solve(curvature, inputs.T @ (truth - chances))
    return weights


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


def calibrate(sets: dict[str, tuple[Takes, list]]) -> Confidence:
    evidence, is_known, rankings = [], [], []
    # Pca-rbf's 15 frames cannot be joined end to end.
    makers = [open_books, spliced_books][: 2 if sets["words"][0].method == "dtw" else 1]
    for (takes, queries), books, phrases, count in product(
        sets.values(), makers, (2, 3, 6), (1, 2, 5)
    ):
        for reader, known, strangers in books(takes, queries, phrases, count, DRAWS):
            size = min(QUERIES, len(known))
            for phrase, _, description in (*known[:size], *strangers[:size]):
                if description is None:
                    continue
                comparison = reader.matcher.compare(description)
                evidence.append(comparison.evidence)
                is_known.append(phrase in reader.phrases)
                if is_known[-1]:
                    rankings.append(
                        (comparison, comparison.phrases == reader.phrases.index(phrase))
                    )

    def surprise(temperature: float) -> float:
        shares = Confidence(0, (), temperature).shares
        return -sum(
            np.log(shares(comparison)[right].sum() + 1e-6) for comparison, right in rankings
        )

    offset, *weights = logistic(np.array(evidence), np.array(is_known)).round(1).tolist()
    temperature = min(np.geomspace(0.005, 0.5, 41), key=surprise)
    return Confidence(offset, tuple(weights), round(float(temperature), 3))


if __name__ == "__main__":
    print(calibrate(tuning_sets(method_argument(__doc__))))
