"""Take back a change to some of a book's phrases."""

import sqlite3
from collections.abc import Iterable
from dataclasses import replace

from lipread.errors import BookError
from lipread.phrases.phrase import Phrase, folded
from lipread.phrases.store import (
    IS_PHRASE,
    Entry,
    Store,
    entries_in,
    insert_take,
    phrases_in,
    track_in,
)


class Change:
    """Made before a change to the phrases with these texts, and sealed after it."""

    def __init__(self, store: Store, texts: Iterable[str]) -> None:
        self._store, self._texts = store, {*map(folded, texts)}
        with store.file.snapshot() as book:
            self._before = self._after = _State(book, self._texts)
            self._tracks = {take: track_in(book, take) or b"" for take in self._before.takes}
            self._settings = book.execute("SELECT * FROM settings").fetchall()

    def seal(self) -> None:
        with self._store.file.snapshot() as book:
            self._after = _State(book, self._texts)
        self._tracks = {n: npz for n, npz in self._tracks.items() if n not in self._after.takes}

    def undo(self) -> None:
        """All of it, or none of it if that would overwrite a later change."""
        before, after = self._before, self._after
        with self._store.writing() as book:
            now = _State(book, self._texts)
            for phrase in {**before.voices, **after.voices}:
                if before.listing(phrase) != after.listing(phrase):
                    if now.listing(phrase) != after.listing(phrase):
                        raise _changed_since(phrase)
                    self._relist(book, phrase)
            for number, entry in before.takes.items():
                if number not in after.takes:
                    self._put_back(book, entry)
                elif entry != after.takes[number]:
                    if now.takes.get(number) != after.takes[number]:
                        raise _changed_since(after.takes[number].phrase)
                    move = "UPDATE takes SET text = ?, language = ? WHERE id = ?"
                    book.execute(move, [*entry.phrase, number])
            book.executemany("INSERT OR IGNORE INTO settings VALUES (?, ?)", self._settings)

    def _relist(self, book: sqlite3.Connection, phrase: Phrase) -> None:
        book.execute(f"DELETE FROM listed WHERE {IS_PHRASE}", phrase)
        if place := self._before.places.get(phrase):
            is_taken = book.execute("SELECT 1 FROM listed WHERE rowid = ?", [place]).fetchone()
            row = [None if is_taken else place, *phrase, self._before.voices[phrase]]
            book.execute("INSERT INTO listed (rowid, text, language, wav) VALUES (?, ?, ?, ?)", row)

    def _put_back(self, book: sqlite3.Connection, erased: Entry) -> None:
        """Beside the takes that it was erased from, whatever they are now called."""
        entries = entries_in(book)
        if any(entry.sha256 == erased.sha256 for entry in entries):
            return
        for entry in entries[:1]:
            entry.kind.admit(erased.kind)
        siblings = {n for n, entry in self._after.takes.items() if entry.phrase == erased.phrase}
        phrase = next((entry.phrase for entry in entries if entry.id in siblings), erased.phrase)
        alike = (each for each in phrases_in(book) if each.language == phrase.language)
        if not (known := phrase.among(alike)) and (siblings or phrase in self._after.voices):
            raise _changed_since(phrase)  # it outlasted this change, and has been renamed or erased
        erased = replace(erased, phrase=known or phrase)
        insert_take(book, erased, self._tracks[erased.id])


def _changed_since(phrase: Phrase) -> BookError:
    return BookError(f"{phrase} has changed since, so that cannot be undone")


class _State:
    """The takes of some phrases, and the place and voice of those that are listed."""

    def __init__(self, book: sqlite3.Connection, texts: set[str]) -> None:
        self.takes = {e.id: e for e in entries_in(book) if folded(e.phrase.text) in texts}
        self.places: dict[Phrase, int] = {
            Phrase(text, language): place
            for place, text, language in book.execute("SELECT rowid, text, language FROM listed")
            if folded(text) in texts
        }
        self.voices: dict[Phrase, bytes | None] = {
            phrase: book.execute("SELECT wav FROM listed WHERE rowid = ?", [place]).fetchone()[0]
            for phrase, place in self.places.items()
        }

    def listing(self, phrase: Phrase) -> tuple[bool, bytes | None]:
        return phrase in self.voices, self.voices.get(phrase)
