"""A phrase book's tables. docs/phrase-books.md gives the format."""

import hashlib
import io
import sqlite3
import zlib
from collections.abc import Container, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lipread.errors import BookError, DamagedError, EmptyBookError, StoreError
from lipread.phrases.database import Database
from lipread.phrases.phrase import Phrase
from lipread.phrases.take import Kind
from lipread.video.frame import Floats

MAX_TAKES = 5000
IS_PHRASE = "text = ? AND language = ?"

_WITH_PHRASES = ("listed", "takes")
_SCHEMA = (
    """CREATE TABLE takes (id INTEGER PRIMARY KEY AUTOINCREMENT, text TEXT NOT NULL,
        language TEXT NOT NULL, name TEXT NOT NULL, mouth INTEGER NOT NULL,
        picture INTEGER NOT NULL, sha256 TEXT NOT NULL UNIQUE)""",
    """CREATE TABLE tracks (take INTEGER PRIMARY KEY REFERENCES takes ON DELETE CASCADE,
        npz BLOB NOT NULL)""",
    """CREATE TABLE descriptions (take INTEGER REFERENCES takes ON DELETE CASCADE,
        recipe TEXT, crc32 INTEGER NOT NULL, npy BLOB NOT NULL, PRIMARY KEY (take, recipe))""",
    """CREATE TABLE listed (text TEXT NOT NULL, language TEXT NOT NULL, wav BLOB,
        UNIQUE (text, language))""",
    "CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    # A second copy of the text, by which SQLite's integrity check finds damage to either.
    "CREATE INDEX phrases ON takes (text, language)",
)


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


class Store:
    """Each method is one transaction."""

    def __init__(self, path: Path) -> None:
        self.file = Database(path)

    def entries(self) -> list[Entry]:
        if not self.file.exists():
            return []
        with self.file.connection() as book:
            return _entries(book)

    def filled(self) -> list[Entry]:
        if entries := self.entries():
            return entries
        if self.file.exists():
            raise self.file.error("the book has no takes yet", EmptyBookError)
        raise self.file.error("no such phrase book")

    def phrases(self) -> list[Phrase]:
        """The listed ones, and then any others that have takes."""
        if not self.file.exists():
            return []
        with self.file.connection() as book:
            return phrases_in(book)

    def setting(self, name: str) -> str | None:
        if not self.file.exists():
            return None
        with self.file.connection() as book:
            return dict(book.execute("SELECT name, value FROM settings")).get(name)

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """A transaction, which creates the book if need be."""
        if not self.file.exists():
            self.file.create(_SCHEMA)
        with self.file.transaction() as book:
            yield book

    def track(self, entry: Entry) -> bytes:
        with suppress(DamagedError), self.file.connection() as book:
            for (npz,) in book.execute("SELECT npz FROM tracks WHERE take = ?", [entry.id]):
                if hashlib.sha256(npz).hexdigest() == entry.sha256:
                    return bytes(npz)
        raise BookError(f"take {entry.id}, of {entry.phrase}, is damaged or gone")

    def described(
        self, recipe: str, known: Container[str]
    ) -> tuple[list[Entry], dict[str, Floats]]:
        """The entries, and by their checksums the whole descriptions that are not yet `known`."""
        query = "SELECT npy, crc32 FROM descriptions WHERE take = ? AND recipe = ?"
        with self.file.connection() as book:
            book.execute("BEGIN")
            entries = _entries(book)
            return entries, {
                entry.sha256: np.load(io.BytesIO(npy))
                for entry in entries
                if entry.sha256 not in known
                for npy, crc32 in book.execute(query, [entry.id, recipe])
                if zlib.crc32(npy) == crc32
            }

    def add(self, take: NewTake, method: str | None) -> tuple[Entry, bool]:
        """The take's entry, and whether it is new."""
        phrase, name, kind, track, descriptions = take
        sha256 = hashlib.sha256(track).hexdigest()
        with self.writing() as book:
            entries = _entries(book)
            if entries:
                entries[0].kind.admit(kind)
            known = phrase.among(phrases_in(book)) or phrase
            twin = next((entry for entry in entries if entry.sha256 == sha256), None)
            if twin and twin.phrase != known:
                raise BookError(f"this is already take {twin.id}, of {twin.phrase}")
            if not twin and len(entries) >= MAX_TAKES:
                raise BookError(f"a book holds at most {MAX_TAKES:,} takes")
            if method:
                book.execute("REPLACE INTO settings VALUES ('method', ?)", [method])
            phrase = tagged(book, known, phrase.language)
            if twin:
                return Entry(twin.id, phrase, twin.name, kind, sha256), False
            insert = "INSERT INTO takes VALUES (NULL, ?, ?, ?, ?, ?, ?)"
            number = book.execute(insert, [*phrase, name, *kind, sha256]).lastrowid or 0
            book.execute("INSERT INTO tracks VALUES (?, ?)", [number, track])
            _describe(book, number, descriptions)
        return Entry(number, phrase, name, kind, sha256), True

    def rename(self, old: Phrase, new: Phrase) -> None:
        with self.file.transaction() as book:
            _rename(book, old, new)

    def redescribe(self, entry: Entry, descriptions: Mapping[str, Floats]) -> None:
        with self.file.transaction() as book:
            book.execute("DELETE FROM descriptions WHERE take = ?", [entry.id])
            _describe(book, entry.id, descriptions)

    def remove(self, entries: Iterable[Entry], listed: Phrase | None = None) -> None:
        with self.file.transaction() as book:
            book.executemany("DELETE FROM takes WHERE id = ?", [[entry.id] for entry in entries])
            if listed:
                book.execute(f"DELETE FROM listed WHERE {IS_PHRASE}", listed)
            book.execute(
                "DELETE FROM settings WHERE name = 'method' AND NOT EXISTS (SELECT * FROM takes)"
            )
        # The pages are zeroed. Rewriting the file also drops scraps of text that page splits left.
        with suppress(StoreError), self.file.connection() as book:
            book.execute("VACUUM")


def phrases_in(book: sqlite3.Connection) -> list[Phrase]:
    queries = (f"SELECT text, language FROM {table} ORDER BY rowid" for table in _WITH_PHRASES)
    return list(dict.fromkeys(Phrase(*row) for query in queries for row in book.execute(query)))


def tagged(book: sqlite3.Connection, known: Phrase, language: str) -> Phrase:
    """A phrase of the book, which takes this language if it has none."""
    _rename(book, known, phrase := Phrase(known.text, known.language or language))
    return phrase


def _rename(book: sqlite3.Connection, old: Phrase, new: Phrase) -> None:
    if new == old:
        return
    for table in _WITH_PHRASES:
        update = f"UPDATE OR IGNORE {table} SET text = ?, language = ? WHERE {IS_PHRASE}"
        book.execute(update, [*new, *old])
    book.execute(f"DELETE FROM listed WHERE {IS_PHRASE}", old)  # it joined one that is listed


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
