"""The folder that holds everyone's data. docs/app.md gives its layout."""

import os
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Lock
from typing import BinaryIO

from platformdirs import user_data_path

from lipread.errors import BookError, LipreadError, NotFoundError, StoreError, cause_of
from lipread.people.tuning import Tuning
from lipread.phrases.book import PhraseBook
from lipread.phrases.reader import DEFAULT_METHOD
from lipread.reading.model import Model

MAX_PEOPLE = 200

_BOOK = "phrases.lipbook"
_ID = re.compile(r"[0-9a-f]{12}")


class Person:
    def __init__(self, folder: Path, encoder: Model | None) -> None:
        self.id, self.folder, self._encoder = folder.name, folder, encoder
        self.tuning = Tuning(folder)
        self._book: PhraseBook | None = None

    @property
    def book(self) -> PhraseBook:
        """Opened on first use, so that a damaged one can still be listed and erased."""
        if not self._book:
            book = PhraseBook(self.folder / _BOOK, create=False)
            if self._encoder and book.method == DEFAULT_METHOD:  # the other uses none
                book = PhraseBook(self.folder / _BOOK, encoder=self._encoder)
            self._book = book
        return self._book

    @property
    def name(self) -> str:
        try:
            return self.book.listing.person
        except StoreError:
            return f"Unreadable book {self.id}"


class Home:
    """People are known by random ids, so that nothing a user types becomes a path."""

    def __init__(self, folder: Path | None = None, encoder: Model | None = None) -> None:
        self._encoder = encoder  # of everyone's phrase books
        chosen = folder or os.environ.get("LIPREAD_HOME") or user_data_path("lipread", False)
        self.folder = Path(chosen).absolute()
        self._root, self._lock = self.folder / "people", Lock()
        try:
            self._root.mkdir(0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise LipreadError(f"cannot keep data in {self.folder}: {cause_of(error)}") from error
        self._people: dict[str, Person] = {}

    def everyone(self) -> list[Person]:
        with self._lock:
            folders = [path for path in self._root.iterdir() if _ID.fullmatch(path.name)]
            self._people = {
                f.name: self._people.get(f.name) or Person(f, self._encoder) for f in folders
            }
            return list(self._people.values())

    def person(self, id: str) -> Person:
        for person in self.everyone():
            if person.id == id:
                return person
        raise NotFoundError("there is no such person; they may have been erased")

    def add(self, name: str) -> Person:
        with self._arrival() as folder:
            PhraseBook(folder / _BOOK).listing.person = self._unused(name)
        return self.person(folder.suffix[1:])

    def restore(self, backup: BinaryIO, name: str = "") -> Person:
        """A new person, who has the name in the backup unless another is given."""
        with self._arrival() as folder:
            (path := folder / _BOOK).touch(0o600)
            with path.open("wb") as copy:
                shutil.copyfileobj(backup, copy)
            try:
                book = PhraseBook(path)
                if not path.stat().st_size:
                    raise BookError("the file is empty")
                if damage := book.damage():
                    raise BookError(damage[0])
                if not (name := name or book.listing.person):
                    raise BookError("the book does not say whose it is: give a name")
                book.listing.person = self._unused(name)
            except StoreError as error:
                raise BookError(error.cause) from error
        return self.person(folder.suffix[1:])

    def rename(self, person: Person, name: str) -> None:
        person.book.listing.person = self._unused(name, but=person)

    def erase(self, person: Person) -> None:
        person.tuning.stop()
        with suppress(LipreadError):  # overwrites the takes, where deleting would only unlink them
            person.book.remove(*(take.id for take in person.book.takes()))
        shutil.rmtree(person.folder)

    def close(self) -> None:
        for person in self._people.values():
            person.tuning.stop()

    def _unused(self, name: str, but: Person | None = None) -> str:
        """The name on the screen has to say whose book is open."""
        taken = {person.name.casefold() for person in self.everyone() if person is not but}
        if " ".join(name.split()).casefold() in taken:
            raise BookError(f"someone here is already called {name.strip()}: give another name")
        return name

    @contextmanager
    def _arrival(self) -> Iterator[Path]:
        """A folder that becomes a person's once it is whole."""
        if len(self.everyone()) >= MAX_PEOPLE:
            raise BookError(f"at most {MAX_PEOPLE} people can be kept: erase one")
        id = secrets.token_hex(6)
        (folder := self._root / f"new.{id}").mkdir(0o700)
        try:
            yield folder
            folder.rename(self._root / id)
        finally:
            shutil.rmtree(folder, ignore_errors=True)
