"""A phrase book's SQLite file. docs/phrase-books.md gives the format."""

import hashlib
import io
import os
import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from threading import RLock
from typing import NamedTuple

import numpy as np

from lipread.errors import BookError, StoreError, cause_of
from lipread.phrases.phrase import Phrase
from lipread.phrases.take import Kind
from lipread.video.frame import Floats

FORMAT_VERSION = 1
SUFFIX = ".lipbook"
MAX_TAKES = 5000

_APPLICATION_ID = b"LIPB"
_WAIT = 30  # seconds, for another writer
_SCHEMA = (
    """CREATE TABLE takes (id INTEGER PRIMARY KEY AUTOINCREMENT, text TEXT NOT NULL,
        language TEXT NOT NULL, name TEXT NOT NULL, mouth INTEGER NOT NULL,
        picture INTEGER NOT NULL, sha256 TEXT NOT NULL UNIQUE)""",
    """CREATE TABLE tracks (take INTEGER PRIMARY KEY REFERENCES takes ON DELETE CASCADE,
        npz BLOB NOT NULL)""",
    """CREATE TABLE descriptions (take INTEGER REFERENCES takes ON DELETE CASCADE,
        recipe TEXT, crc32 INTEGER NOT NULL, npy BLOB NOT NULL, PRIMARY KEY (take, recipe))""",
    "CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    f"PRAGMA application_id = {int.from_bytes(_APPLICATION_ID)}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)
_CAUSES = {
    sqlite3.SQLITE_BUSY: f"another program has kept the book busy for {_WAIT} s",
    sqlite3.SQLITE_CORRUPT: "the book is damaged: restore it from a copy",
    sqlite3.SQLITE_NOTADB: "the book is damaged: restore it from a copy",
    sqlite3.SQLITE_READONLY: "the book or its folder is read-only",
    sqlite3.SQLITE_FULL: "the disk is full; the book is as it was",
    sqlite3.SQLITE_IOERR: "the disk failed or is full; the book is as it was",
}

# Closing any handle on a file drops all of a process's POSIX locks on it, SQLite's among them.
_one_handle = RLock()


@dataclass(frozen=True)
class Entry:
    """A take in a book. `name` is that of the file it came from."""

    id: int
    phrase: Phrase
    name: str
    kind: Kind
    sha256: str


class NewTake(NamedTuple):
    phrase: Phrase
    name: str
    kind: Kind
    track: bytes
    descriptions: Mapping[str, Floats]  # by recipe


def is_book(path: Path) -> bool:
    """Whether it is meant as one: its name says so, or it starts like one."""
    with suppress(StoreError):
        return path.suffix.lower() == SUFFIX or Store(path).exists()
    return False


class Store:
    """Each method is one transaction, and nothing stays open between them."""

    def __init__(self, path: Path, create: bool = False) -> None:
        self.path = path.absolute()
        self._shown = path
        if self.exists():
            with self._connection() as book:
                if book.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
                    raise self._error(_CAUSES[sqlite3.SQLITE_CORRUPT])
        elif not create:
            raise self._error("no such phrase book")

    def exists(self) -> bool:
        """Reads the header without SQLite, which might write to another program's database."""
        if os.path.exists(self.path) and not self.path.is_file():
            raise self._error("not a file, so not a phrase book")
        try:
            with _one_handle, self.path.open("rb") as file:
                header = file.read(100)
        except FileNotFoundError:
            return False
        except OSError as error:
            raise self._error(cause_of(error)) from error
        if header and header[68:72] != _APPLICATION_ID:
            raise self._error("not a phrase book, or its start is damaged")
        if (version := int.from_bytes(header[60:64])) > FORMAT_VERSION:
            raise self._error(f"its format, {version}, needs a newer release of lipread")
        return bool(header)

    def entries(self) -> list[Entry]:
        if not self.exists():
            return []
        with self._connection() as book:
            return _entries(book)

    def filled(self) -> list[Entry]:
        if entries := self.entries():
            return entries
        raise self._error("the book has no takes yet" if self.exists() else "no such phrase book")

    def method(self) -> str | None:
        if not self.exists():
            return None
        with self._connection() as book:
            return dict(book.execute("SELECT name, value FROM settings")).get("method")

    def track(self, entry: Entry) -> bytes:
        with self._connection() as book:
            row = book.execute("SELECT npz FROM tracks WHERE take = ?", [entry.id]).fetchone()
        if not row or hashlib.sha256(row[0]).hexdigest() != entry.sha256:
            raise BookError(f"take {entry.id}, of {entry.phrase}, is damaged: remove that take")
        return bytes(row[0])

    def descriptions(self, entries: Iterable[Entry], recipe: str) -> dict[str, Floats]:
        """Those that are stored and whole, by their takes' checksums."""
        query = "SELECT npy, crc32 FROM descriptions WHERE take = ? AND recipe = ?"
        with self._connection() as book:
            return {
                entry.sha256: np.load(io.BytesIO(npy))
                for entry in entries
                for npy, crc32 in book.execute(query, [entry.id, recipe])
                if zlib.crc32(npy) == crc32
            }

    def add(self, take: NewTake, method: str | None) -> tuple[Entry, bool]:
        """The take's entry, and whether it is new."""
        phrase, name, kind, track, descriptions = take
        sha256 = hashlib.sha256(track).hexdigest()
        self._create()
        with self._transaction() as book:
            entries = _entries(book)
            if entries:
                entries[0].kind.admit(kind)
            known = phrase.among(entry.phrase for entry in entries) or phrase
            twin = next((entry for entry in entries if entry.sha256 == sha256), None)
            if twin and twin.phrase != known:
                raise BookError(f"this is already take {twin.id}, of {twin.phrase}")
            if not twin and len(entries) >= MAX_TAKES:
                raise BookError(f"a book holds at most {MAX_TAKES:,} takes")
            if method:
                book.execute("REPLACE INTO settings VALUES ('method', ?)", [method])
            phrase = Phrase(known.text, known.language or phrase.language)
            if phrase != known:
                update = "UPDATE takes SET language = ? WHERE text = ? AND language = ?"
                book.execute(update, [phrase.language, *known])
            if twin:
                return Entry(twin.id, phrase, twin.name, kind, sha256), False
            insert = "INSERT INTO takes VALUES (NULL, ?, ?, ?, ?, ?, ?)"
            number = book.execute(insert, [*phrase, name, *kind, sha256]).lastrowid or 0
            book.execute("INSERT INTO tracks VALUES (?, ?)", [number, track])
            _describe(book, number, descriptions)
        return Entry(number, phrase, name, kind, sha256), True

    def redescribe(self, entry: Entry, descriptions: Mapping[str, Floats]) -> None:
        with self._transaction() as book:
            book.execute("DELETE FROM descriptions WHERE take = ?", [entry.id])
            _describe(book, entry.id, descriptions)

    def remove(self, entries: Iterable[Entry]) -> None:
        with self._transaction() as book:
            book.executemany("DELETE FROM takes WHERE id = ?", [[entry.id] for entry in entries])
        # The pages are zeroed. Rewriting the file also drops scraps of text that page splits left.
        with suppress(StoreError), self._connection() as book:
            book.execute("VACUUM")

    def copy(self, target: Path) -> None:
        target.touch(0o600)
        with self._connection() as book, closing(sqlite3.connect(target)) as copy:
            book.backup(copy)

    def _error(self, cause: str) -> StoreError:
        return StoreError(f"{self._shown}: {cause}")

    def _create(self) -> None:
        if self.exists():
            return
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with _one_handle:
                self.path.touch(0o600)  # it will hold pictures of someone's face
        except OSError as error:
            raise self._error(cause_of(error)) from error
        with self._transaction() as book:
            if book.execute("PRAGMA user_version").fetchone() == (0,):
                for statement in _SCHEMA:
                    book.execute(statement)

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._connection() as book:
            book.execute("BEGIN IMMEDIATE")
            yield book
            book.execute("COMMIT")  # otherwise, closing rolls it back

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        uri = f"{self.path.as_uri()}?mode=rw"
        try:
            with (
                _one_handle,
                closing(sqlite3.connect(uri, _WAIT, isolation_level=None, uri=True)) as book,
            ):
                for setting in ("foreign_keys", "secure_delete", "fullfsync"):
                    book.execute(f"PRAGMA {setting} = ON")
                book.execute("PRAGMA synchronous = EXTRA")
                book.execute("PRAGMA temp_store = MEMORY")
                yield book
        except sqlite3.Error as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            raise self._error(_CAUSES.get(code, f"cannot use the book: {error}")) from error


def _entries(book: sqlite3.Connection) -> list[Entry]:
    return [
        Entry(number, Phrase(text, language), name, Kind(bool(mouth), bool(picture)), sha256)
        for number, text, language, name, mouth, picture, sha256 in book.execute(
            "SELECT * FROM takes ORDER BY id"
        )
    ]


def _describe(book: sqlite3.Connection, take: int, descriptions: Mapping[str, Floats]) -> None:
    for recipe, description in descriptions.items():
        np.save(file := io.BytesIO(), description)
        npy = file.getvalue()
        book.execute(
            "INSERT INTO descriptions VALUES (?, ?, ?, ?)", [take, recipe, zlib.crc32(npy), npy]
        )
