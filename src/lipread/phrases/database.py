"""A phrase book's SQLite file, opened so that no failure loses or spoils what it holds."""

import os
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from threading import Lock, RLock
from urllib.parse import quote
from weakref import WeakValueDictionary

from lipread.errors import BusyError, DamagedError, MissingBookError, StoreError, cause_of

FORMAT_VERSION = 1
SUFFIX = ".lipbook"

_APPLICATION_ID = b"LIPB"
_WAIT = 30  # seconds, for another writer
_BUSY = "another program is keeping the book busy: close it, and try again"
_DAMAGED = (
    "the book is damaged: restore a copy, or save what is sound in a new book, "
    "by a backup in the app or by 'lipread phrases import NEW THIS'"
)
# Text that is not UTF-8 gives no code, and a missing table or column gives the plain error.
_SIGNS_OF_DAMAGE = {0, sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB}
_CAUSES = {
    sqlite3.SQLITE_READONLY: "the book or its folder is read-only",
    sqlite3.SQLITE_FULL: "the disk is full",
    sqlite3.SQLITE_IOERR: "the disk failed or is full",
}

# Closing any handle on a file drops all of a process's POSIX locks on it, SQLite's among them.
# So one thread at a time has each file open.
_locks, _naming_locks = WeakValueDictionary[str, RLock](), Lock()


def is_book(path: Path) -> bool:
    """Whether it is meant as one: its name says so, or it starts like one."""
    with suppress(StoreError):
        return path.suffix.lower() == SUFFIX or Database(path).exists()
    return False


def uri_of(path: os.PathLike[str]) -> str:
    """Every separator is escaped, or SQLite would take a network share's name for a host."""
    return f"file:{quote(os.fsencode(path), safe='')}?mode=rw"


class Database:
    """Nothing stays open between uses. `wait` is in seconds, and errors call the file `shown`."""

    is_lenient = False  # to damage, and then text comes as bytes

    def __init__(self, path: Path, wait: float | None = None, shown: Path | None = None) -> None:
        self.path, self._shown = path.absolute(), shown or path
        self._wait = _WAIT if wait is None else wait
        with _naming_locks:
            self._lock = _locks.setdefault(os.path.realpath(path), RLock())

    def error(self, cause: str, kind: type[StoreError] = StoreError) -> StoreError:
        return kind(self._shown, cause)

    def missing(self) -> StoreError:
        return self.error("no such phrase book", MissingBookError)

    @contextmanager
    def held(self) -> Iterator[float]:
        """Keep this process's other threads off the file. Yields the seconds left to wait."""
        deadline = time.monotonic() + self._wait
        if not self._lock.acquire(timeout=self._wait):
            raise self.error(_BUSY, BusyError)
        try:
            yield max(deadline - time.monotonic(), 0)
        finally:
            self._lock.release()

    def exists(self) -> bool:
        """Reads the header without SQLite, which might write to another program's database."""
        if os.path.exists(self.path) and not self.path.is_file():
            raise self.error("not a file, so not a phrase book")
        try:
            with self.held(), self.path.open("rb") as file:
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
            with self.held():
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

    def copy(self, target: Database) -> None:
        """A failure to write is named as the target's."""
        target.path.touch(0o600)
        with self.snapshot() as book, target.connection() as copy:
            book.backup(copy)

    @contextmanager
    def snapshot(self) -> Iterator[sqlite3.Connection]:
        """A connection whose queries all see one state of the book."""
        with self.connection() as book:
            book.execute("BEGIN")
            book.execute("PRAGMA schema_version")  # takes the lock that lets nobody else commit
            yield book

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self.connection() as book:
            book.execute("BEGIN IMMEDIATE")
            yield book
            book.execute("COMMIT")  # otherwise, closing rolls it back

    @contextmanager
    def connection(self) -> Iterator[sqlite3.Connection]:
        uri = uri_of(self.path)
        try:
            with (
                self.held() as wait,
                closing(sqlite3.connect(uri, timeout=wait, isolation_level=None, uri=True)) as book,
            ):
                if self.is_lenient:
                    book.execute("PRAGMA writable_schema = ON")  # opens a file that is cut short
                    book.text_factory = bytes
                for setting in ("foreign_keys", "secure_delete", "fullfsync"):
                    book.execute(f"PRAGMA {setting} = ON")
                book.execute("PRAGMA synchronous = EXTRA")
                book.execute("PRAGMA temp_store = MEMORY")
                yield book
        except (sqlite3.Error, UnicodeDecodeError) as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code in _SIGNS_OF_DAMAGE:
                raise self.error(_DAMAGED, DamagedError) from error
            if code == sqlite3.SQLITE_BUSY:
                raise self.error(_BUSY, BusyError) from error
            if code == sqlite3.SQLITE_CANTOPEN and not os.path.lexists(self.path):
                raise self.missing() from error
            raise self.error(_CAUSES.get(code, f"cannot use the book: {error}")) from error
