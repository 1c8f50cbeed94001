"""How well takes tell their phrases apart, by the number enrolled."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lipread.errors import BookError, LipreadError
from lipread.parallel import Progress, attempt_each, quietly
from lipread.phrases.matching import Matcher
from lipread.phrases.phrase import Phrase
from lipread.phrases.reader import (
    DEFAULT_METHOD,
    Encoder,
    Methods,
    PhraseReader,
    describe,
    likeliest_language,
)
from lipread.phrases.sources import Offer, list_offers, method_of
from lipread.phrases.take import Kind, Take
from lipread.video.frame import Floats

MAX_QUERIES = 200  # of one talker in one draw


class Sample(NamedTuple):
    phrase: Phrase
    speaker: str
    description: Floats


Trial = tuple[Sequence[Sample], Sequence[Sample]]  # the takes to enrol, and those to read


@dataclass
class Tally:
    """The confusions count each (said, first candidate), with declining off."""

    phrases: Counter[tuple[Phrase, Phrase]] = field(default_factory=Counter)
    languages: Counter[tuple[str, str]] = field(default_factory=Counter)
    given_right: int = 0
    given_wrong: int = 0

    @classmethod
    def of(cls, trials: Iterable[Trial], matcher: type[Matcher]) -> Tally:
        tally = cls()
        for enrolled, queries in trials:
            said, _, descriptions = zip(*enrolled, strict=True)
            reader = PhraseReader(matcher, descriptions, said)
            for phrase, _, description in queries:
                match = reader.read(description)
                first = Phrase(match.candidates[0].text, match.candidates[0].language)
                tally.phrases[phrase, first] += 1
                tally.languages[phrase.language, likeliest_language(match.candidates)[0]] += 1
                tally.given_right += bool(match.text) and first == phrase
                tally.given_wrong += bool(match.text) and first != phrase
        return tally

    @property
    def said(self) -> set[Phrase]:
        return {phrase for phrase, _ in self.phrases}

    def rates(self) -> dict[str, float]:
        total = self.phrases.total()
        return {
            "accuracy": sum(n for (a, b), n in self.phrases.items() if a == b) / total,
            "language_accuracy": sum(n for (a, b), n in self.languages.items() if a == b) / total,
            "given_right": self.given_right / total,
            "given_wrong": self.given_wrong / total,
            "declined": (total - self.given_right - self.given_wrong) / total,
        }


class Evaluation:
    """The takes of a source, and of one to test on, as a book would hold them."""

    def __init__(
        self,
        source: Path,
        test: Path | None = None,
        method: str | None = None,
        language: str = "",
        mouth: bool = False,
        threads: int | None = None,
        progress: Progress = quietly,
        encoder: Encoder = None,
    ) -> None:
        self._methods = Methods(encoder)
        self._method = method or method_of(source) or DEFAULT_METHOD
        self._matcher = self._methods.find(self._method)
        self._threads, self._progress = threads, progress
        self._kind: Kind | None = None
        self._phrases: set[Phrase] = set()
        self._seen: dict[bytes, str] = {}
        self.failures: list[str] = []
        offers, tests = (
            list_offers(source, language, mouth),
            test and list_offers(test, language, mouth),
        )
        self.samples = list(self._load(offers))
        self._test = list(self._load(tests)) if tests else None

    def run(self, takes: Iterable[int], draws: int) -> dict[int | None, Tally]:
        """By the number of takes enrolled, for those that leave some to read."""
        plans: dict[int | None, list[Trial]]
        if self._test is not None:
            plans = {None: [(self.samples, self._test)] if self.samples and self._test else []}
        else:
            plans = {count: draw_trials(self.samples, count, draws) for count in takes}
        if not any(plans.values()):
            raise BookError(
                "too few takes to evaluate: a talker needs two phrases, "
                "and more takes of one than are enrolled"
            )
        return {
            count: Tally.of(self._progress(trials, len(trials), "Reading"), self._matcher)
            for count, trials in plans.items()
            if trials
        }

    def unread(self, tallies: dict[int | None, Tally]) -> list[Phrase]:
        said = (tally.said for tally in tallies.values())
        return sorted(self._phrases.difference(*said)) if self._test is None else []

    def _load(self, offers: Sequence[Offer]) -> Iterator[Sample]:
        def load(offer: Offer) -> tuple[Phrase, Kind, Floats]:
            phrase, take = offer.phrase(), Take.from_bytes(offer.track())
            return (
                phrase,
                take.kind,
                describe(take, self._methods.find(self._method, take.kind.picture)),
            )

        loads = self._progress(attempt_each(load, offers, self._threads), len(offers), "Tracking")
        for offer, loaded in zip(offers, loads, strict=True):
            try:
                if isinstance(loaded, LipreadError):
                    raise loaded
                yield self._admit(offer, *loaded)
            except LipreadError as error:
                self.failures.append(f"{offer.origin}: {error}")

    def _admit(self, offer: Offer, phrase: Phrase, kind: Kind, description: Floats) -> Sample:
        self._kind = self._kind or kind
        self._kind.admit(kind)
        if (digest := hashlib.sha256(description.tobytes()).digest()) in self._seen:
            raise BookError(f"the same take as {self._seen[digest]}, which it would match for free")
        self._seen[digest] = offer.origin
        self._phrases.add(phrase := phrase.among(self._phrases) or phrase)
        return Sample(phrase, offer.speaker, description)


def draw_trials(
    samples: Sequence[Sample], takes: int, draws: int, queries: Sequence[Sample] | None = None
) -> list[Trial]:
    """For each talker, enrol `takes` random takes of each phrase, and read the others.

    `queries` stand in for the samples, one for one, when they are read.
    """
    talkers = defaultdict[str, dict[Phrase, list[int]]](dict)
    for index, sample in enumerate(samples):
        talkers[sample.speaker].setdefault(sample.phrase, []).append(index)
    random, trials = np.random.default_rng(takes), list[Trial]()
    for phrases in [own for own in talkers.values() if len(own) > 1] * draws:
        shuffled = [random.permutation(indices).tolist() for indices in phrases.values()]
        enrolled = [samples[index] for indices in shuffled for index in indices[:takes]]
        others = random.permutation([index for indices in shuffled for index in indices[takes:]])
        if asked := others[:MAX_QUERIES].tolist():
            trials.append((enrolled, [(queries or samples)[index] for index in asked]))
    return trials
