"""A person's phrases, learned from a few takes of each."""

import os
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from threading import Lock

from lipread.errors import BookError, LipreadError, StoreError
from lipread.face.footage import Footage
from lipread.parallel import Progress, attempt_each, quietly
from lipread.phrases.dtw import DtwMatcher
from lipread.phrases.export import export_book
from lipread.phrases.matching import Matcher
from lipread.phrases.phrase import Phrase
from lipread.phrases.reader import (
    DEFAULT_METHOD,
    MATCHERS,
    Match,
    PhraseReader,
    describe,
    matcher_for,
)
from lipread.phrases.review import review
from lipread.phrases.sources import Offer, list_offers, offer_footage
from lipread.phrases.store import Entry, NewTake, Store
from lipread.phrases.take import StillLipsError, Take
from lipread.video.frame import Floats
from lipread.video.source import Source

PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class Added:
    takes: list[Entry] = field(default_factory=list)
    known: list[Entry] = field(default_factory=list)  # the book had these already
    failures: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


class PhraseBook:
    """The book at `path`, which the first take creates. One may serve several threads at once.

    `method` is "dtw" or "pca-rbf". Adding a take makes it the book's own, which is the default.
    """

    def __init__(self, path: PathLike, method: str | None = None, *, create: bool = True) -> None:
        if method:
            matcher_for(method)
        self._store, self._method = Store(Path(path), create), method
        self._lock = Lock()
        self._described: dict[type[Matcher], dict[str, Floats]] = {}
        self._ready: tuple[object, PhraseReader] | None = None

    @property
    def method(self) -> str:
        return self._method or self._store.method() or DEFAULT_METHOD

    def takes(self) -> list[Entry]:
        return self._store.entries()

    def add(
        self,
        video: Source,
        text: str,
        language: str = "",
        *,
        mouth: bool = False,
        fps: float = 25.0,
    ) -> Added:
        """Add a take of a phrase. Raises LipreadError if it cannot be used."""
        added, offer = Added(), offer_footage(Footage(video, mouth, fps), text, language)
        self._admit(mouth)
        self._keep(self._prepare(offer), added)
        return replace(added, warnings=self.check([take.id for take in added.takes]))

    def import_takes(
        self,
        source: PathLike,
        language: str = "",
        *,
        mouth: bool = False,
        threads: int | None = None,
    ) -> Added:
        """Add the takes of a manifest, a folder that has a folder for each phrase, or a book."""
        return self.add_all(list_offers(Path(source), language, mouth), threads)

    def add_all(
        self,
        offers: Sequence[Offer],
        threads: int | None = None,
        progress: Progress = quietly,
    ) -> Added:
        """A take that cannot be used is listed under `failures`, and the others are still added."""
        added = Added()
        if len({offer.mouth for offer in offers}) == 1:
            self._admit(offers[0].mouth)
        prepared = progress(attempt_each(self._prepare, offers, threads), len(offers), "Adding")
        for offer, take in zip(offers, prepared, strict=True):
            try:
                if isinstance(take, LipreadError):
                    raise take
                self._keep(take, added)
            except StoreError:
                raise
            except LipreadError as error:
                added.failures.append(f"{offer.origin}: {error}")
        return replace(added, warnings=self.check([take.id for take in added.takes]))

    def read(self, video: Source, *, mouth: bool = False, fps: float = 25.0) -> Match:
        """Read one phrase from a path, a binary file, or uint8 frames that come `fps` a second.

        Raises LipreadError if the input is not video, shows no face, or is not of the book's kind.
        """
        entries, reader = self._reader()
        kind, matcher = entries[0].kind, type(reader.matcher)
        kind.admit(kind._replace(mouth=mouth))
        try:
            take = Take.of(Footage(video, mouth, fps, exact_lips=matcher.needs_exact_lips))
        except StillLipsError as error:
            return Match(reason=str(error))
        kind.admit(take.kind)
        start, end = take.speech().times[[0, -1]].round(3).tolist()
        return replace(reader.read(describe(take, matcher)), start=start, end=end)

    def prepare(self) -> PhraseReader:
        """Set up for reading now, which the first reading otherwise does."""
        return self._reader()[1]

    def check(self, takes: Collection[int] | None = None) -> list[str]:
        """Warnings of a take that is unlike its siblings, and of phrases that look the same."""
        entries = self.takes()
        numbers = {entry.id for entry in entries} if takes is None else set(takes)
        if not numbers or not entries or entries[0].kind.picture:
            return []
        return review(entries, self._descriptions(entries, DtwMatcher), numbers)

    def remove(self, *takes: int) -> list[Entry]:
        """Erase takes by their numbers."""
        entries = {entry.id: entry for entry in self._store.filled()}
        if missing := [number for number in takes if number not in entries]:
            raise BookError(f"the book has no take {missing[0]}")
        removed = [entries[number] for number in dict.fromkeys(takes)]
        self._store.remove(removed)
        self._described, self._ready = {}, None
        return removed

    def remove_phrase(self, text: str, language: str = "") -> list[Entry]:
        """Erase every take of a phrase."""
        entries, asked = self._store.filled(), Phrase.of(text, language)
        phrase = asked.among(entry.phrase for entry in entries)
        if not phrase or asked.language not in ("", phrase.language):
            raise BookError(f"the book has no phrase {asked}")
        return self.remove(*(entry.id for entry in entries if entry.phrase == phrase))

    def export(self, path: PathLike, *, force: bool = False) -> None:
        """Write a copy if the name ends in .lipbook, and else a folder of videos and a manifest."""
        export_book(self._store, self._store.filled(), Path(path), force)

    def _admit(self, mouth: bool) -> None:
        """Refuse the wrong kind before any video is read."""
        for entry in self.takes()[:1]:
            entry.kind.admit(entry.kind._replace(mouth=mouth))

    def _prepare(self, offer: Offer) -> NewTake:
        phrase, track = offer.phrase(), offer.track()
        take = Take.from_bytes(track)
        matcher_for(self.method, take.kind.picture)
        return NewTake(phrase, offer.name, take.kind, track, _describe_for_all(take))

    def _keep(self, take: NewTake, added: Added) -> None:
        entry, is_new = self._store.add(take, self._method)
        (added.takes if is_new else added.known).append(entry)

    def _reader(self) -> tuple[list[Entry], PhraseReader]:
        """Set up anew whenever the book has changed, here or in another program."""
        with self._lock:
            entries = self._store.filled()
            matcher = matcher_for(self.method, entries[0].kind.picture)
            if not self._ready or self._ready[0] != (entries, matcher):
                said = [entry.phrase for entry in entries]
                reader = PhraseReader(matcher, self._descriptions(entries, matcher), said)
                self._ready = (entries, matcher), reader
            return entries, self._ready[1]

    def _descriptions(self, entries: list[Entry], matcher: type[Matcher]) -> list[Floats]:
        """From memory, else from the file, else worked out again from the take's track."""
        recipe, known = matcher.recipe(), dict(self._described.get(matcher, {}))
        known |= self._store.descriptions([e for e in entries if e.sha256 not in known], recipe)
        for entry in entries:
            if entry.sha256 not in known:
                fresh = _describe_for_all(Take.from_bytes(self._store.track(entry)))
                known[entry.sha256] = fresh[recipe]
                with suppress(StoreError):  # a read-only book still reads
                    self._store.redescribe(entry, fresh)
        self._described[matcher] = {entry.sha256: known[entry.sha256] for entry in entries}
        return [known[entry.sha256] for entry in entries]


def _describe_for_all(take: Take) -> dict[str, Floats]:
    return {
        matcher.recipe(): describe(take, matcher)
        for matcher in MATCHERS.values()
        if matcher.takes_pictures or not take.kind.picture
    }
