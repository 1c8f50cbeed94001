"""A phrase book's tables. docs/phrase-books.md gives the format."""

import hashlib
import io
import sqlite3
import zlib
from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lipread.errors import BookError, DamagedError, EmptyBookError, NotInBookError, StoreError
from lipread.phrases.database import Database
from lipread.phrases.phrase import Phrase, Renamed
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


class Damage(NamedTuple):
    """Something in a book that cannot be read, and its number if it is a take."""

    note: str
    take: int | None = None

    @classmethod
    def of_take(cls, take: int, phrases: Mapping[int, Phrase]) -> Damage:
        """Given each take's phrase. The page numbers takes within a phrase, and commands do not."""
        if not (phrase := phrases.get(take)):
            return cls(f"take {take} of the whole book is damaged, and so is its text", take)
        place = sum(number <= take and said == phrase for number, said in phrases.items())
        return cls(f"take {place} of {phrase} is damaged (number {take} in the whole book)", take)


class NewTake(NamedTuple):
    phrase: Phrase
    name: str
    kind: Kind
    track: bytes
    descriptions: Mapping[str, Floats]  # by recipe


class Store:
    """Each method is one transaction. Without `create`, a book that has gone stays gone."""

    def __init__(self, path: Path | Database, create: bool = True) -> None:
        self.file = path if isinstance(path, Database) else Database(path)
        self._may_create = create

    def entries(self) -> list[Entry]:
        if not self.file.exists():
            return []
        with self.file.connection() as book:
            return entries_in(book)

    def filled(self) -> list[Entry]:
        if entries := self.entries():
            return entries
        if self.file.exists():
            raise self.file.error("the book has no takes yet", EmptyBookError)
        raise self.file.missing()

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
            if not self._may_create:
                raise self.file.missing()
            self.file.create(_SCHEMA)
        with self.file.transaction() as book:
            yield book

    def track(self, entry: Entry) -> bytes:
        with suppress(DamagedError), self.file.connection() as book:
            if (npz := track_in(book, entry.id)) and checksum(npz) == entry.sha256:
                return npz
        if entry.id not in (phrases := {each.id: each.phrase for each in self.entries()}):
            raise NotInBookError(f"take {entry.id} has just been erased")
        raise BookError(Damage.of_take(entry.id, phrases).note)

    def damage(self) -> list[Damage]:
        """The takes whose tracks do not match their checksums."""
        damaged = []
        for entry in self.entries():
            try:
                self.track(entry)
            except StoreError:
                raise
            except NotInBookError:
                continue
            except BookError as error:
                damaged.append(Damage(str(error), entry.id))
        return damaged

    def described(
        self, recipe: str, known: Container[str]
    ) -> tuple[list[Entry], dict[str, Floats]]:
        """The entries, and by their checksums the whole descriptions that are not yet `known`."""
        query = "SELECT npy, crc32 FROM descriptions WHERE take = ? AND recipe = ?"
        with self.file.snapshot() as book:
            entries = entries_in(book)
            return entries, {
                entry.sha256: np.load(io.BytesIO(npy))
                for entry in entries
                if entry.sha256 not in known
                for npy, crc32 in book.execute(query, [entry.id, recipe])
                if zlib.crc32(npy) == crc32
            }

    def add(self, take: NewTake, method: str | None, create: bool = True) -> tuple[Entry, bool]:
        """The take's entry, and whether it is new. Without `create`, its phrase must be there."""
        phrase, name, kind, track, descriptions = take
        sha256 = checksum(track)
        with self.writing() as book:
            entries = entries_in(book)
            if entries:
                entries[0].kind.admit(kind)
            known = phrase.among(phrases_in(book)) or phrase
            if not create:
                require(book, known)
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
            number = insert_take(book, Entry(0, phrase, name, kind, sha256), track)
            _describe(book, number, descriptions)
        return Entry(number, phrase, name, kind, sha256), True

    def rename(self, old: Phrase, new: Phrase) -> Renamed:
        with self.file.transaction() as book:
            require(book, old)
            renamed = Renamed(*new)
            if new != old and new in phrases_in(book):
                renamed.note = _join_note(book, old, new)
            _rename(book, old, new)
        return renamed

    def redescribe(self, entry: Entry, descriptions: Mapping[str, Floats]) -> None:
        with self.file.transaction() as book:
            book.execute("DELETE FROM descriptions WHERE take = ?", [entry.id])
            _describe(book, entry.id, descriptions)

    def remove(self, entries: Sequence[Entry] = (), phrase: Phrase | None = None) -> list[Entry]:
        """Erase some takes, or a phrase with all that it has. Returns the takes erased."""
        with self.file.transaction() as book:
            if phrase:
                require(book, phrase)
                entries = [entry for entry in entries_in(book) if entry.phrase == phrase]
                book.execute(f"DELETE FROM listed WHERE {IS_PHRASE}", phrase)
            book.executemany("DELETE FROM takes WHERE id = ?", [[entry.id] for entry in entries])
            book.execute(
                "DELETE FROM settings WHERE name = 'method' AND NOT EXISTS (SELECT * FROM takes)"
            )
        # The pages are zeroed. Rewriting the file also drops scraps of text that page splits left.
        with suppress(StoreError), self.file.connection() as book:
            book.execute("VACUUM")
        return list(entries)


def checksum(track: bytes) -> str:
    return hashlib.sha256(track).hexdigest()


def track_in(book: sqlite3.Connection, take: int) -> bytes | None:
    """A take's track as it is stored, unchecked."""
    row = book.execute("SELECT CAST(npz AS BLOB) FROM tracks WHERE take = ?", [take]).fetchone()
    return row[0] if row else None


def insert_take(book: sqlite3.Connection, entry: Entry, track: bytes) -> int:
    """Return the take's number, which is a new one if the entry's is 0."""
    row = [entry.id or None, *entry.phrase, entry.name, *entry.kind, entry.sha256]
    number = book.execute("INSERT INTO takes VALUES (?, ?, ?, ?, ?, ?, ?)", row).lastrowid or 0
    book.execute("INSERT INTO tracks VALUES (?, ?)", [number, track])
    return number


def voiced_in(book: sqlite3.Connection) -> set[Phrase]:
    query = "SELECT text, language FROM listed WHERE length(wav)"
    return {Phrase(*row) for row in book.execute(query)}


def require(book: sqlite3.Connection, phrase: Phrase) -> None:
    """Raise unless the book has the phrase, which someone else may have renamed or erased."""
    if phrase not in phrases_in(book):
        raise NotInBookError(f"the book has no phrase {phrase}")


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
    # The old one is still listed if it has joined another that is.
    old_voice = f"(SELECT wav FROM listed WHERE {IS_PHRASE})"
    book.execute(
        f"UPDATE listed SET wav = {old_voice} WHERE {IS_PHRASE} AND wav IS NULL", old + new
    )
    book.execute(f"DELETE FROM listed WHERE {IS_PHRASE}", old)


def _join_note(book: sqlite3.Connection, old: Phrase, new: Phrase) -> str:
    takes, voiced = sum(entry.phrase in (old, new) for entry in entries_in(book)), voiced_in(book)
    note = f"{old} has joined {new}, which now has {takes} take{'s' * (takes != 1)}"
    if old not in voiced:
        return note
    if new in voiced:
        return f"{note} and keeps its own voice; the voice of {old} is erased"
    return f"{note} and the voice of {old}"


def entries_in(book: sqlite3.Connection) -> list[Entry]:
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
