"""The folder that holds everyone's data. docs/app.md gives its layout."""

import os
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from threading import Lock
from typing import BinaryIO

from platformdirs import user_data_path

from lipread.errors import (
    BookError,
    BusyError,
    LipreadError,
    NoPersonError,
    PersonNameError,
    StoreError,
    cause_of,
)
from lipread.people import erasure
from lipread.people.erasure import Erasure
from lipread.people.tuning import Tuning
from lipread.phrases.book import PhraseBook
from lipread.phrases.database import Database
from lipread.phrases.listing import Listing
from lipread.phrases.reader import DEFAULT_METHOD
from lipread.phrases.rescue import sound_part
from lipread.phrases.store import Store
from lipread.reading.model import Model
from lipread.scratch import locked, remove_abandoned, temporary_folder

MAX_PEOPLE = 200

_BOOK = "phrases.lipbook"
_ID = re.compile(r"[0-9a-f]{12}")
_GLANCE = 0.25  # seconds to wait for a name, since one busy book must not hold up the list
# What a kill leaves in a home, besides temporary folders. The last two are from older homes.
_LEFTOVERS = (f"{erasure.PREFIX}*", "new.????????????", ".lipread-*")


class Person:
    def __init__(self, folder: Path, encoder: Model | None) -> None:
        self.id, self.folder, self._encoder = folder.name, folder, encoder
        self.book_path, self.tuning = folder / _BOOK, Tuning(folder)
        self._book: PhraseBook | None = None
        self._name = ""  # as it was last read

    @property
    def book(self) -> PhraseBook:
        """Opened on first use, so that a damaged one can still be listed, backed up and erased."""
        if not self._book:
            book = PhraseBook(self.book_path, create=False)
            if self._encoder and book.method == DEFAULT_METHOD:  # the other uses none
                book = PhraseBook(self.book_path, create=False, encoder=self._encoder)
            self._book = book
        return self._book

    @property
    def name(self) -> str:
        try:
            self._name = Listing(Store(Database(self.book_path, _GLANCE))).person
        except BusyError:
            return self._name or f"Busy book {self.id}"
        except StoreError:
            self._name = ""
        return self._name or f"Unreadable book {self.id}"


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
        raise NoPersonError

    def add(self, name: str) -> Person:
        with self._arrival(id := secrets.token_hex(6)) as path:
            PhraseBook(path).listing.person = self._unused(name)
        return self.person(id)

    def restore(self, backup: BinaryIO, name: str = "") -> tuple[Person, list[str]]:
        """A new person, named as in the backup unless a name is given, and what was damaged."""
        with self._arrival(id := secrets.token_hex(6)) as path:
            path.touch(0o600)
            with path.open("wb") as copy:
                shutil.copyfileobj(backup, copy)
            if not path.stat().st_size:
                raise BookError("the file is empty")
            try:
                with sound_part(path, near=path) as (sound, damage):
                    listing = Listing(sound)
                    listing.person = self._unused(name or listing.person)
                    sound.file.path.replace(path)
            except StoreError as error:
                raise BookError(error.cause) from error
        return self.person(id), [each.note for each in damage]

    def rename(self, person: Person, name: str) -> None:
        person.book.listing.person = self._unused(name, but=person)

    def erase(self, person: Person) -> Erasure:
        """Whatever is being saved for them ends first, or else finds them gone."""
        with person.tuning.halted(), Database(person.book_path).held():
            return Erasure([person.folder])

    def unerase(self, erased: Erasure, name: str) -> None:
        self._refuse_if_full()
        self._unused(name)
        erased.undo()

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Hold the home while an app runs: remove leftovers first, and stop any tuning at the end.

        A second app removes nothing, since the first may still undo an erasure.
        """
        with ExitStack() as stack:
            with suppress(OSError, NotImplementedError):  # some network drives have no locks
                stack.enter_context(locked(self.folder / "lipread.lock"))
                self._tidy()
            try:
                yield
            finally:
                for person in self._people.values():
                    person.tuning.interrupt()

    def _tidy(self) -> None:
        """Remove what a killed app left behind: unfinished copies, and data that was erased."""
        remove_abandoned(self.folder)
        people = [person.folder for person in self.everyone()]
        for folder in (self._root, *people, *(each / "recordings" for each in people)):
            remove_abandoned(folder)
            for path in [path for pattern in _LEFTOVERS for path in folder.glob(pattern)]:
                with suppress(OSError):
                    erasure.delete(path)

    def _unused(self, name: str, but: Person | None = None) -> str:
        """The name on the screen has to say whose book is open."""
        if not name.strip():
            raise PersonNameError("the book must say whose it is: give a name")
        taken = {person.name.casefold() for person in self.everyone() if person is not but}
        if " ".join(name.split()).casefold() in taken:
            raise PersonNameError(
                f"someone here is already called {name.strip()}: give another name"
            )
        return name

    def _refuse_if_full(self) -> None:
        if len(self.everyone()) >= MAX_PEOPLE:
            raise BookError(f"at most {MAX_PEOPLE} people can be kept: erase one")

    @contextmanager
    def _arrival(self, id: str) -> Iterator[Path]:
        """The path for a book, whose folder becomes a person's once the book is whole."""
        self._refuse_if_full()
        with temporary_folder(self._root) as scratch:
            (folder := scratch / id).mkdir(0o700)
            yield folder / _BOOK
            folder.rename(self._root / id)
