"""Copy all that is sound in a damaged phrase book into a new one, and name the rest.

SQLite's indexes hold a second copy of each text and checksum, so one bad page or bit loses neither.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from lipread.errors import BookError, DamagedError
from lipread.files import scratch_folder
from lipread.phrases.database import Database
from lipread.phrases.listing import MAX_NAME
from lipread.phrases.phrase import Phrase, one_line
from lipread.phrases.reader import MATCHERS
from lipread.phrases.store import Damage, Entry, Store, checksum, insert_take
from lipread.phrases.take import Kind

_TEXT_INDEXES = {"takes": "phrases", "listed": "sqlite_autoindex_listed_1"}
_MAX_SOUGHT = 100_000  # row numbers, in a table whose pages cannot all be listed


@contextmanager
def sound_part(path: Path, near: Path) -> Iterator[tuple[Store, list[Damage]]]:
    """The book itself if it is whole, or else a rescued copy for making `near`, and its damage."""
    if _is_whole(store := Store(path, create=False)):
        yield store, []
        return
    with scratch_folder(near, near.parent) as folder:
        copy = Store(Database(folder / "rescued", shown=near))
        yield copy, rescue(path, copy)


def rescue(path: Path, target: Store) -> list[Damage]:
    """Copy the sound parts to a new book, with their numbers, and return the other parts."""
    source = _Lenient(path)
    try:
        with source.snapshot() as book:
            book.execute("SELECT * FROM takes LIMIT 0")
            remains = _Remains(book)
            with target.writing() as copy:
                return remains.copy_to(copy)
    except DamagedError as error:
        raise source.error("nothing in the book can be read: restore a copy") from error


def _is_whole(store: Store) -> bool:
    if not store.file.exists():
        raise store.file.missing()
    try:
        store.file.verify()
        store.setting("person")  # the one table that the check cannot compare with an index
        return not store.damage()
    except DamagedError:
        return False


class _Lenient(Database):
    is_lenient = True


class _Remains:
    """What can still be read through a lenient connection."""

    def __init__(self, book: sqlite3.Connection) -> None:
        self._book, self._damage = book, list[Damage]()
        takes, listed = (
            self._copies(table, "text, language", index) for table, index in _TEXT_INDEXES.items()
        )
        self._takes, self._listed = _agreed_phrases(takes, listed)
        self._checksums = self._copies("takes", "sha256", "sqlite_autoindex_takes_1")
        self._numbers = sorted({*takes, *self._checksums})
        lost = len(listed) - len(self._listed)
        self._damage += [Damage("the text of a listed phrase is damaged")] * lost
        for table, index in _TEXT_INDEXES.items():
            copies = f"{table} NOT INDEXED", f"{table} INDEXED BY {index}"
            if not any(any(self._rows(f"SELECT count(text) FROM {each}")) for each in copies):
                self._damage.append(Damage(f"the table {table!r} is damaged, so more may be lost"))

    def copy_to(self, copy: sqlite3.Connection) -> list[Damage]:
        for entry, track in self._sound_takes():
            insert_take(copy, entry, track)
        copy.executemany("INSERT OR IGNORE INTO listed VALUES (?, ?, ?)", self._voices())
        settings = dict(self._settings())
        copy.executemany("INSERT INTO settings VALUES (?, ?)", settings.items())
        if list(self._rows("SELECT count(*) FROM settings NOT INDEXED")) != [(len(settings),)]:
            self._damage.append(Damage("the person's name or the book's method is damaged"))
        return self._damage

    def _sound_takes(self) -> Iterator[tuple[Entry, bytes]]:
        seen = set[str]()
        for number in self._numbers:
            track = self._value("npz", "tracks", number) or b""
            sha256 = checksum(track)
            if number in self._takes and (sha256,) in self._checksums.get(number, []):
                if sha256 not in seen:
                    name = _text(self._value("name", "takes", number)) or ""
                    kind = Kind.of_stored(track)
                    yield Entry(number, self._takes[number], name, kind, sha256), track
                seen.add(sha256)
            else:
                self._damage.append(Damage.of_take(number, self._takes))

    def _voices(self) -> Iterator[tuple[str, str, bytes | None]]:
        """Each listed phrase's text, language and any voice."""
        for number, phrase in sorted(self._listed.items()):
            wav = self._value("ifnull(wav, '')", "listed", number)
            if wav is None:
                self._damage.append(Damage(f"any voice of {phrase} is damaged"))
            yield *phrase, wav or None

    def _settings(self) -> Iterator[tuple[str, str]]:
        for row in self._rows("SELECT name, value FROM settings"):
            with suppress(BookError):
                match (*map(_text, row),):
                    case "method", str(method) if method in MATCHERS:
                        yield "method", method
                    case "person", str(name):
                        yield "person", one_line(name, "name", MAX_NAME)

    def _copies(self, table: str, columns: str, index: str) -> dict[int, list[tuple[Any, ...]]]:
        """By row number, the values of some columns in the table, and then in their index."""
        indexed = self._scan(f"{table} INDEXED BY {index}", columns, columns.split(", "))
        numbers = {*indexed, *self._scan(f"{table} NOT INDEXED", "1", ["rowid"])}
        copies = defaultdict[int, list[tuple[Any, ...]]](list)
        for number in sorted({*numbers, *range(min(max(numbers, default=0) + 2, _MAX_SOUGHT))}):
            for row in self._rows(f"SELECT {columns} FROM {table} WHERE rowid = ?", number):
                copies[number].append(tuple(map(_text, row)))
            if number in indexed:
                copies[number].append(tuple(map(_text, indexed[number])))
        return copies

    def _scan(self, source: str, columns: str, keys: list[str]) -> dict[int, list[Any]]:
        """By row number. It reads from both ends, up to any damage."""
        orders = (", ".join(f"{key} {way}" for key in keys) for way in ("ASC", "DESC"))
        queries = (f"SELECT rowid, {columns} FROM {source} ORDER BY {order}" for order in orders)
        rows = (row for query in queries for row in self._rows(query))
        return {number: values for number, *values in rows if isinstance(number, int)}

    def _value(self, column: str, table: str, number: int) -> bytes | None:
        query = f"SELECT CAST({column} AS BLOB) FROM {table} WHERE rowid = ?"
        return next((value for (value,) in self._rows(query, number)), None)

    def _rows(self, query: str, *parameters: object) -> Iterator[tuple[Any, ...]]:
        """The rows that come before any damage."""
        with suppress(sqlite3.DatabaseError, UnicodeDecodeError):
            yield from self._book.execute(query, parameters)


def _agreed_phrases(*tables: dict[int, list[tuple[Any, ...]]]) -> list[dict[int, Phrase]]:
    """Each row's phrase. Where its copies differ, the one that another row bears out."""
    rows = [copies for table in tables for copies in table.values()]
    borne_out = {copies[0] for copies in rows if len(copies) == 2 and copies[0] == copies[1]}

    def choices(copies: list[tuple[Any, ...]]) -> set[Phrase]:
        valid = {Phrase(*copy) for copy in copies if _is_phrase(*copy)}
        return valid & borne_out or valid

    chosen = ({number: choices(copies) for number, copies in table.items()} for table in tables)
    return [{n: one.pop() for n, one in table.items() if len(one) == 1} for table in chosen]


def _is_phrase(text: str | None, language: str | None) -> bool:
    with suppress(BookError):
        return Phrase.of(text or "", language) == (text, language)
    return False


def _text(value: object) -> str | None:
    with suppress(UnicodeDecodeError):
        return value.decode() if isinstance(value, bytes) else None
    return None
