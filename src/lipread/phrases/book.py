"""A person's phrases, learned from a few takes of each."""

import os
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from threading import Lock

from lipread.errors import BookError, LipreadError, StillLipsError, StoreError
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
from lipread.phrases.sources import Offer, list_offers, method_of, offer_footage
from lipread.phrases.store import Entry, NewTake, Store
from lipread.phrases.take import Take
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
        self._store, self._method = Store(Path(path)), method
        if self._store.file.exists():
            self._store.file.verify()
        elif not create:
            raise self._store.file.error("no such phrase book")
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
        face: int | None = None,
    ) -> Added:
        """Add a take of a phrase. Raises LipreadError if it cannot be used."""
        added, offer = Added(), offer_footage(Footage(video, mouth, fps, face), text, language)
        self._admit(mouth)
        self._keep(self._prepare(offer), added)
        return replace(added, warnings=self._review({take.id for take in added.takes}))

    def import_takes(
        self,
        source: PathLike,
        language: str = "",
        *,
        mouth: bool = False,
        threads: int | None = None,
        progress: Progress = quietly,
    ) -> Added:
        """Add the takes of a manifest, a folder that has a folder for each phrase, or a book."""
        offers = list_offers(Path(source), language, mouth)
        if not self._method and not self.takes():
            self._method = method_of(Path(source))
        return self.add_all(offers, threads, progress)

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
        return replace(added, warnings=self._review({take.id for take in added.takes}))

    def read(
        self, video: Source, *, mouth: bool = False, fps: float = 25.0, face: int | None = None
    ) -> Match:
        """Read one phrase from a path, a binary file, or uint8 frames that come `fps` a second.

        Raises LipreadError if the input is not video, shows no face, or is not of the book's kind.
        """
        entries, reader = self._reader()
        kind, matcher = entries[0].kind, type(reader.matcher)
        kind.admit(kind._replace(mouth=mouth))
        try:
            take = Take.of(Footage(video, mouth, fps, face, exact_lips=matcher.needs_exact_lips))
        except StillLipsError as error:
            return Match(reason=str(error))
        kind.admit(take.kind)
        start, end = take.speech().times[[0, -1]].round(3).tolist()
        return replace(reader.read(describe(take, matcher)), start=start, end=end)

    def prepare(self) -> PhraseReader:
        """Set up for reading now, which the first reading otherwise does."""
        return self._reader()[1]

    def check(self) -> list[str]:
        """Warnings of damaged takes, takes unlike their siblings and phrases that look the same."""
        entries, damaged = self.takes(), []
        for entry in entries:
            try:
                self._store.track(entry)
            except StoreError:
                raise
            except BookError as error:
                damaged.append(str(error))
        return damaged or self._review({entry.id for entry in entries})

    def rename(
        self, text: str, language: str = "", *, to: str | None = None, tag: str | None = None
    ) -> Phrase:
        """Change a phrase's text, its language tag, or both. It joins a phrase that has them."""
        entries = self._store.filled()
        old = _find(entries, text, language)
        new = Phrase.of(old.text if to is None else to, old.language if tag is None else tag)
        others = (
            e.phrase for e in entries if e.phrase != old and e.phrase.language == new.language
        )
        self._store.rename(old, new := new.among(others) or new)
        return new

    def remove(self, *takes: int) -> list[Entry]:
        """Erase takes by their numbers."""
        entries = {entry.id: entry for entry in self._store.filled()}
        if missing := [number for number in takes if number not in entries]:
            raise BookError(f"the book has no take {missing[0]}")
        removed = [entries[number] for number in dict.fromkeys(takes)]
        self._store.remove(removed)
        with self._lock:
            self._described, self._ready = {}, None
        return removed

    def remove_phrase(self, text: str, language: str = "") -> list[Entry]:
        """Erase every take of a phrase."""
        entries = self._store.filled()
        phrase = _find(entries, text, language)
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

    def _review(self, takes: Collection[int]) -> list[str]:
        if not takes:
            return []
        with self._lock:
            if any(entry.kind.picture for entry in self.takes()):
                return []
            entries, descriptions = self._descriptions(DtwMatcher)
        return review(entries, descriptions, takes)

    def _reader(self) -> tuple[list[Entry], PhraseReader]:
        """Set up anew whenever the book has changed, here or in another program."""
        with self._lock:
            entries = self._store.filled()
            matcher = matcher_for(self.method, entries[0].kind.picture)
            if not self._ready or self._ready[0] != (entries, matcher):
                entries, descriptions = self._descriptions(matcher)
                said = [entry.phrase for entry in entries or self._store.filled()]
                self._ready = (entries, matcher), PhraseReader(matcher, descriptions, said)
            return entries, self._ready[1]

    def _descriptions(self, matcher: type[Matcher]) -> tuple[list[Entry], list[Floats]]:
        """From memory, else from the file, else worked out again from the take's track."""
        recipe, known = matcher.recipe(), self._described.get(matcher, {})
        entries, stored = self._store.described(recipe, known)
        known = known | stored
        for entry in entries:
            if entry.sha256 not in known:
                fresh = _describe_for_all(Take.from_bytes(self._store.track(entry)))
                known[entry.sha256] = fresh[recipe]
                with suppress(StoreError):  # a read-only book still reads
                    self._store.redescribe(entry, fresh)
        self._described[matcher] = {entry.sha256: known[entry.sha256] for entry in entries}
        return entries, [known[entry.sha256] for entry in entries]


def _find(entries: list[Entry], text: str, language: str) -> Phrase:
    asked = Phrase.of(text, language)
    phrase = asked.among(entry.phrase for entry in entries)
    if not phrase or asked.language not in ("", phrase.language):
        raise BookError(f"the book has no phrase {asked}")
    return phrase


def _describe_for_all(take: Take) -> dict[str, Floats]:
    return {
        matcher.recipe(): describe(take, matcher)
        for matcher in MATCHERS.values()
        if matcher.takes_pictures or not take.kind.picture
    }
