"""Real takes for the phrase benchmarks, prepared as a book enrols them and as it reads them."""

import argparse
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from another_day import Recording, Video

from lipread.corpus.alignment import read_word_times
from lipread.corpus.manifest import Clip, read_manifest
from lipread.errors import LipreadError
from lipread.face.footage import Footage
from lipread.parallel import attempt_each
from lipread.phrases.evaluation import Sample
from lipread.phrases.phrase import Phrase
from lipread.phrases.reader import MATCHERS, PhraseReader, describe
from lipread.phrases.sources import offer_footage
from lipread.phrases.take import Take

DATA = Path(os.environ.get("LIPREAD_TEST_DATA", "../shared/data"))


def method_argument(description: str) -> str:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--method", choices=MATCHERS, default="dtw")
    return parser.parse_args().method


@dataclass
class Takes:
    clips: list[Clip]
    method: str

    @cached_property
    def enrolled(self) -> list[Sample]:
        def load(clip: Clip) -> Take:
            return Take.from_bytes(offer_footage(clip.footage(), clip.text, "").track())

        return self._samples(load)

    @cached_property
    def queries(self) -> list[Sample]:
        return self.read_from(Clip.footage)

    def altered(self, alter: Callable[[Recording], Video], seed: int = 0) -> list[Sample]:
        return self.read_from(lambda clip: alter(Recording(clip.video, seed)).footage())

    def read_from(self, footage: Callable[[Clip], Footage]) -> list[Sample]:
        """A take that the front end refuses has no description."""
        exact = MATCHERS[self.method].needs_exact_lips
        return self._samples(lambda clip: Take.of(replace(footage(clip), exact_lips=exact)))

    def _samples(self, load: Callable[[Clip], Take]) -> list[Sample]:
        found = attempt_each(lambda clip: describe(load(clip), MATCHERS[self.method]), self.clips)
        return [
            Sample(
                Phrase(c.text, c.language), c.speaker, None if isinstance(d, LipreadError) else d
            )
            for c, d in zip(self.clips, found, strict=True)
        ]


@cache
def clips(manifest: str) -> list[Clip]:
    return read_manifest(DATA / manifest)


def miracl() -> list[Clip]:
    """Tagged as two languages, by whether the text is one word."""
    return [
        replace(clip, language="phrases" if len(clip.words) > 1 else "words")
        for clip in clips("miracl/takes.jsonl")
    ]


def cut(sentences: Iterable[Clip], first: int, end: int) -> list[Clip]:
    """Words `first` up to `end` of aligned sentences."""
    parts = []
    for clip in sentences:
        times = read_word_times(clip.alignment, clip.words)
        start = max(times[first][0] - (0.08 if first else 0.3), 0)
        text = " ".join(clip.words[first:end])
        parts.append(replace(clip, text=text, start=start, end=times[end - 1][1] + 0.02))
    return parts


def alike(sentences: Iterable[Clip], words: int) -> list[Clip]:
    """Beginnings, grouped as if those that share all but their last word had one talker."""
    return [replace(clip, speaker=" ".join(clip.words[:-1])) for clip in cut(sentences, 0, words)]


def widest_moment(clip: Clip) -> Footage:
    """The one picture of a mouth that differs most from the first."""
    pictures = np.stack([sighting.patch for sighting in clip.footage().sightings()])
    change = np.abs(pictures - pictures[0].astype(float)).sum((1, 2, 3))
    return Footage(pictures[[change.argmax()]], mouth=True)


def poses(parts: list[str]) -> dict[str, Takes]:
    """Each AVLetters talker's pictures of four poses: at rest, and the widest of R, E and U."""
    talkers = {}
    letters = [c for part in parts for c in clips(f"avletters/{part}.jsonl") if c.text in "reua"]
    for talker in sorted({clip.speaker for clip in letters}):
        takes = talkers[talker] = Takes([c for c in letters if c.speaker == talker], "pca-rbf")
        takes.enrolled = takes.queries = takes.read_from(
            lambda c: replace(c.footage(), end=0.01) if c.text == "a" else widest_moment(c)
        )
    return talkers


def usable(samples: Iterable[Sample]) -> list[Sample]:
    return [sample for sample in samples if sample.description is not None]


def places_of(samples: list[Sample]) -> dict[Phrase, list[int]]:
    places: dict[Phrase, list[int]] = {}
    for index, sample in enumerate(samples):
        if sample.description is not None:
            places.setdefault(sample.phrase, []).append(index)
    return places


def open_books(
    takes: Takes, queries: list[Sample], phrases: int, count: int, draws: int
) -> Iterator[tuple[PhraseReader, list[Sample], list[Sample]]]:
    """Books of a few of one talker's phrases, with queries of those and of the others."""
    places = places_of(takes.enrolled)
    plentiful = [phrase for phrase, own in places.items() if len(own) > count]
    random = np.random.default_rng([phrases, count])
    for _ in range(draws if len(plentiful) >= phrases else 0):
        chosen = [plentiful[i] for i in random.choice(len(plentiful), phrases, replace=False)]
        shuffled = [random.permutation(places[phrase]) for phrase in chosen]
        said, _, descriptions = zip(
            *(takes.enrolled[i] for own in shuffled for i in own[:count]), strict=True
        )
        known = [
            queries[i] for i in random.permutation([i for own in shuffled for i in own[count:]])
        ]
        strangers = [queries[i] for i in random.permutation(len(queries))]
        yield (
            PhraseReader(MATCHERS[takes.method], descriptions, said),
            known,
            [sample for sample in strangers if sample.phrase not in chosen],
        )
