"""A person's phrases, learned from a few takes of each."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from lipread.errors import (
    BookError,
    LipreadError,
    NotInBookError,
    StillLipsError,
    StoreError,
)
from lipread.face.footage import Footage
from lipread.parallel import Progress, attempt_each, quietly
from lipread.phrases.database import is_book
from lipread.phrases.export import export_book, write_mouth
from lipread.phrases.listing import Listing
from lipread.phrases.memory import Memory
from lipread.phrases.phrase import Phrase, Renamed
from lipread.phrases.reader import DEFAULT_METHOD, Encoder, Match, Methods, PhraseReader, describe
from lipread.phrases.rescue import sound_part
from lipread.phrases.review import Doubt
from lipread.phrases.sources import Offer, list_offers, offer_footage, offer_takes
from lipread.phrases.store import Damage, Entry, NewTake, Store
from lipread.phrases.take import Kind, Take
from lipread.phrases.undo import Change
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
    `encoder` is a model, such as an imported one, whose view of the lips the dtw method also uses.
    """

    def __init__(
        self,
        path: PathLike,
        method: str | None = None,
        *,
        create: bool = True,
        encoder: Encoder = None,
    ) -> None:
        self._methods = Methods(encoder)
        self.encoder = self._methods.encoder
        if method:
            self._methods.find(method)
        self._store, self._method = Store(Path(path), create), method
        if self._store.file.exists():
            self._store.file.verify()
        elif not create:
            raise self._store.file.missing()
        self._memory = Memory(self._store, self._methods)
        self.listing = Listing(self._store)

    @property
    def method(self) -> str:
        return self._method or self._store.setting("method") or DEFAULT_METHOD

    def takes(self) -> list[Entry]:
        return self._store.entries()

    def phrases(self) -> list[Phrase]:
        """Those that have takes, and those that are only listed."""
        return self._store.phrases()

    def add(
        self,
        video: Source,
        text: str,
        language: str = "",
        *,
        mouth: bool = False,
        fps: float = 25.0,
        face: int | None = None,
        create: bool = True,
    ) -> Added:
        """Add a take of a phrase, which without `create` must be in the book already.

        Raises LipreadError if it cannot be used.
        """
        added, offer = Added(), offer_footage(Footage(video, mouth, fps, face), text, language)
        self._admit(mouth)
        self._keep(self._prepare(offer), added, create)
        return replace(added, warnings=self._warnings(added.takes))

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
        if not is_book(Path(source)):
            return self.add_all(list_offers(Path(source), language, mouth), threads, progress)
        with sound_part(Path(source), near=self._store.file.path) as (other, damage):
            if not (damage or other.phrases()):
                raise BookError(f"{source}: the book has no takes yet")
            if not self._method and not self.takes():
                self._method = other.setting("method")
            added = self.add_all(offer_takes(other, language), threads, progress)
            added.failures.extend(f"{source}: {each.note}" for each in damage)
            try:
                if added.takes or added.known or not other.entries():
                    self.listing.copy(Listing(other), language)
            except BookError as error:
                added.failures.append(f"{source}: its voices were not all copied: {error}")
        return added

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
            except StoreError as error:
                count = len(added.takes)
                kept = f"{count} of {len(offers)} takes had been added, and they stay"
                cause = f"{error.cause}; {kept if count else 'no take was added'}"
                raise self._store.file.error(cause, type(error)) from error
            except LipreadError as error:
                added.failures.append(f"{offer.origin}: {error}")
        return replace(added, warnings=self._warnings(added.takes))

    def read(
        self, video: Source, *, mouth: bool = False, fps: float = 25.0, face: int | None = None
    ) -> Match:
        """Read one phrase from a path, a binary file, or uint8 frames that come `fps` a second.

        Raises LipreadError if the input is not video, shows no face, or is not of the book's kind.
        """
        exact_lips = self.prepare().matcher.needs_exact_lips
        self._admit(mouth)
        try:
            return self.match(Take.of(Footage(video, mouth, fps, face, exact_lips=exact_lips)))
        except StillLipsError as error:
            return Match(reason=str(error))

    def match(self, take: Take) -> Match:
        reader = self.prepare(take.kind)
        start, end = take.speech().times[[0, -1]].round(3).tolist()
        return replace(reader.read(describe(take, type(reader.matcher))), start=start, end=end)

    def prepare(self, kind: Kind | None = None) -> PhraseReader:
        """Set up for reading now, which the first reading otherwise does."""
        entries, reader = self._memory.reader(self.method)
        entries[0].kind.admit(kind or entries[0].kind)
        return reader

    def check(self) -> list[str]:
        """Warnings of damaged takes, takes unlike their siblings and phrases that look the same."""
        return [each.note for each in self.damage()] + self._warnings(self.takes())

    def doubts(self) -> list[Doubt]:
        return self._memory.doubts(self.takes())

    def damage(self) -> list[Damage]:
        return self._store.damage()

    def rename(
        self, text: str, language: str = "", *, to: str | None = None, tag: str | None = None
    ) -> Renamed:
        """Change a phrase's text, its language tag, or both. It joins a phrase that has them."""
        old = self.listing.find(text, language)
        new = Phrase.of(old.text if to is None else to, old.language if tag is None else tag)
        others = (p for p in self.phrases() if p != old and p.language == new.language)
        return self._store.rename(old, new.among(others) or new)

    def remove(self, *takes: int) -> list[Entry]:
        """Erase takes by their numbers."""
        return self._erase([self._entry(number) for number in dict.fromkeys(takes)])

    def remove_phrase(self, text: str, language: str = "") -> list[Entry]:
        """Erase a phrase, with its takes and its voice."""
        return self._erase(phrase=self.listing.find(text, language))

    @contextmanager
    def undoable(self, *texts: str) -> Iterator[Callable[[], None]]:
        """Yield a function that later takes back what the block does to these phrases."""
        change = Change(self._store, texts)
        yield change.undo
        change.seal()

    def export(self, path: PathLike, *, force: bool = False) -> None:
        """Write a copy if the name ends in .lipbook, and else a folder of videos and a manifest.

        If any takes are damaged, it writes the others and then raises LipreadError.
        """
        if left_out := export_book(self._store.file.path, Path(path), force).left_out:
            raise BookError(f"{path} was written without what is damaged: {'; '.join(left_out)}")

    def replay(self, take: int, path: PathLike) -> None:
        """Write one take as an .mp4 of the mouth."""
        write_mouth(Take.from_bytes(self._store.track(self._entry(take))), Path(path))

    def _erase(self, entries: Sequence[Entry] = (), phrase: Phrase | None = None) -> list[Entry]:
        erased = self._store.remove(entries, phrase)
        self._memory.forget()
        return erased

    def _admit(self, mouth: bool) -> None:
        """Refuse the wrong kind before any video is read."""
        for entry in self.takes()[:1]:
            entry.kind.admit(entry.kind._replace(mouth=mouth))

    def _prepare(self, offer: Offer) -> NewTake:
        phrase, track = offer.phrase(), offer.track()
        take = Take.from_bytes(track)
        self._methods.find(self.method, take.kind.picture)
        return NewTake(phrase, offer.name, take.kind, track, self._methods.describe_for_all(take))

    def _keep(self, take: NewTake, added: Added, create: bool = True) -> None:
        entry, is_new = self._store.add(take, self._method, create)
        (added.takes if is_new else added.known).append(entry)

    def _warnings(self, takes: list[Entry]) -> list[str]:
        return [*map(str, self._memory.doubts(takes))]

    def _entry(self, take: int) -> Entry:
        for entry in self._store.filled():
            if entry.id == take:
                return entry
        raise NotInBookError(f"the book has no take {take}")
