"""A phrase book's SQLite file, opened so that no failure loses or spoils what it holds."""

import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from threading import RLock

from lipread.errors import DamagedError, StoreError, cause_of

FORMAT_VERSION = 1
SUFFIX = ".lipbook"

_APPLICATION_ID = b"LIPB"
_WAIT = 30  # seconds, for another writer
_DAMAGED = "the book is damaged: restore a copy, or import what is left of it into a new book"
_CAUSES = {
    sqlite3.SQLITE_BUSY: f"another program has kept the book busy for {_WAIT} s",
    sqlite3.SQLITE_READONLY: "the book or its folder is read-only",
    sqlite3.SQLITE_FULL: "the disk is full; the book is as it was",
    sqlite3.SQLITE_IOERR: "the disk failed or is full; the book is as it was",
}

# Closing any handle on a file drops all of a process's POSIX locks on it, SQLite's among them.
_one_handle = RLock()


def is_book(path: Path) -> bool:
    """Whether it is meant as one: its name says so, or it starts like one."""
    with suppress(StoreError):
        return path.suffix.lower() == SUFFIX or Database(path).exists()
    return False


class Database:
    """Nothing stays open between uses."""

    def __init__(self, path: Path) -> None:
        self.path, self._shown = path.absolute(), path

    def error(self, cause: str, kind: type[StoreError] = StoreError) -> StoreError:
        return kind(self._shown, cause)

    def exists(self) -> bool:
        """Reads the header without SQLite, which might write to another program's database."""
        if os.path.exists(self.path) and not self.path.is_file():
            raise self.error("not a file, so not a phrase book")
        try:
            with _one_handle, self.path.open("rb") as file:
                header = file.read(100)
        except FileNotFoundError:
            return False
        except OSError as error:
            raise self.error(cause_of(error)) from error
        if header and header[68:72] != _APPLICATION_ID:
            raise self.error("not a phrase book, or its start is damaged")
        if (version := int.from_bytes(header[60:64])) > FORMAT_VERSION:
            raise self.error(f"its format, {version}, needs a newer release of lipread")
        return bool(header)

    def verify(self) -> None:
        with self.connection() as book:
            if book.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",):
                raise self.error(_DAMAGED, DamagedError)

    def create(self, schema: Iterable[str]) -> None:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with _one_handle:
                self.path.touch(0o600)  # it will hold pictures of someone's face
            with suppress(PermissionError):  # a memory stick's file system has no owners
                self.path.chmod(0o600)
        except OSError as error:
            raise self.error(cause_of(error)) from error
        with self.transaction() as book:
            if book.execute("PRAGMA user_version").fetchone() == (0,):
                for statement in schema:
                    book.execute(statement)
                book.execute(f"PRAGMA application_id = {int.from_bytes(_APPLICATION_ID)}")
                book.execute(f"PRAGMA user_version = {FORMAT_VERSION}")

    def copy(self, target: Path) -> None:
        target.touch(0o600)
        with self.connection() as book, closing(sqlite3.connect(target)) as copy:
            book.backup(copy)

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self.connection() as book:
            book.execute("BEGIN IMMEDIATE")
            yield book
            book.execute("COMMIT")  # otherwise, closing rolls it back

    @contextmanager
    def connection(self) -> Iterator[sqlite3.Connection]:
        uri = f"{self.path.as_uri()}?mode=rw"
        try:
            with (
                _one_handle,
                closing(
                    sqlite3.connect(uri, timeout=_WAIT, isolation_level=None, uri=True)
                ) as book,
            ):
                for setting in ("foreign_keys", "secure_delete", "fullfsync"):
                    book.execute(f"PRAGMA {setting} = ON")
                book.execute("PRAGMA synchronous = EXTRA")
                book.execute("PRAGMA temp_store = MEMORY")
                yield book
        except sqlite3.Error as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                raise self.error(_DAMAGED, DamagedError) from error
            raise self.error(_CAUSES.get(code, f"cannot use the book: {error}")) from error
