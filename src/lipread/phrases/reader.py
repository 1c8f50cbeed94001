"""Rank a book's phrases for a take, and decline unless one is probably right."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace

import numpy as np

from lipread.errors import BookError
from lipread.phrases.dtw import DtwMatcher, encoded_by
from lipread.phrases.matching import Matcher, numbered
from lipread.phrases.pca_rbf import PcaRbfMatcher
from lipread.phrases.phrase import Phrase
from lipread.phrases.take import Take
from lipread.reading.model import Model
from lipread.video.frame import Floats

MATCHERS: dict[str, type[Matcher]] = {"dtw": DtwMatcher, "pca-rbf": PcaRbfMatcher}
DEFAULT_METHOD = "dtw"
SURE = 0.75  # the probability at which a phrase is given
CERTAIN = 0.95  # at which it may be said aloud without being asked for

Encoder = Model | str | os.PathLike[str] | None

NOT_IN_BOOK = "the lips move, but match no phrase in the book well enough"
AMBIGUOUS = "it could be any of several phrases in the book"


@dataclass(frozen=True)
class Candidate:
    text: str
    language: str
    probability: float
    closeness: float  # the matcher's own score: 1 is a perfect match, and about 0 is none


@dataclass(frozen=True)
class Match:
    """`text` is empty when nothing matches well enough, and then `reason` says why."""

    start: float | None = None
    end: float | None = None
    text: str = ""
    probability: float = 0.0
    language: str = ""
    language_probability: float = 0.0
    reason: str = ""
    candidates: list[Candidate] = field(default_factory=list)  # best first

    def as_record(self) -> dict[str, object]:
        return asdict(self, dict_factory=_rounded)


def _rounded(fields: list[tuple[str, object]]) -> dict[str, object]:
    return {name: round(value, 3) if isinstance(value, float) else value for name, value in fields}


def likeliest_language(candidates: Sequence[Candidate]) -> tuple[str, float]:
    """A language's probability is that of all its phrases together."""
    totals = defaultdict[str, float](float)
    for candidate in candidates:
        totals[candidate.language] += candidate.probability
    return max(totals.items(), key=lambda item: item[1])


def matcher_for(method: str, picture: bool = False) -> type[Matcher]:
    if method not in MATCHERS:
        raise BookError(f"{method!r} is not a method: use {' or '.join(MATCHERS)}")
    if picture and not MATCHERS[method].takes_pictures:
        raise BookError(
            f"one picture shows no motion: the {method} method needs video, but pca-rbf does not"
        )
    return MATCHERS[method]


class Methods:
    """The matchers. With an encoder, a model or its name, the dtw one also goes by that."""

    def __init__(self, encoder: Encoder) -> None:
        if isinstance(encoder, str | os.PathLike):
            encoder = Model(encoder)
        self.encoder, self._encoded = encoder, encoded_by(encoder) if encoder else None

    def find(self, method: str, picture: bool = False) -> type[Matcher]:
        matcher = matcher_for(method, picture)
        if self._encoded and matcher is not DtwMatcher:
            raise BookError(f"the {method} method uses no encoder: only dtw does")
        return self._encoded or matcher

    def describe_for_all(self, take: Take) -> dict[str, Floats]:
        """By each one's recipe."""
        return {
            matcher.recipe(): describe(take, matcher)
            for matcher in filter(None, [*MATCHERS.values(), self._encoded])
            if matcher.takes_pictures or not take.kind.picture
        }


def describe(take: Take, matcher: type[Matcher]) -> Floats:
    """In half precision, as a book stores it."""
    return matcher.describe(take.speech().unpaused()).astype(np.float16)


class PhraseReader:
    """A matcher, set up on the descriptions of some takes and their phrases."""

    def __init__(
        self, matcher: type[Matcher], descriptions: Sequence[Floats], said: Sequence[Phrase]
    ) -> None:
        self.phrases, labels = numbered(said)
        self.matcher = matcher(descriptions, labels)

    def read(self, description: Floats) -> Match:
        comparison, confidence = self.matcher.compare(description), self.matcher.confidence
        presence, shares = confidence.presence(comparison), confidence.shares(comparison)
        phrases = [self.phrases[number] for number in comparison.phrases]
        candidates = [
            Candidate(phrase.text, phrase.language, presence * float(share), 1 - float(cost))
            for phrase, share, cost in zip(phrases, shares, comparison.costs, strict=True)
        ]
        best, (language, chance) = candidates[0], likeliest_language(candidates)
        match = Match(candidates=candidates)
        if language and chance >= SURE:
            match = replace(match, language=language, language_probability=chance)
        if best.probability >= SURE:
            return replace(match, text=best.text, probability=best.probability)
        return replace(match, reason=AMBIGUOUS if presence > min(shares[0], SURE) else NOT_IN_BOOK)
