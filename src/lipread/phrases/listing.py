"""What a book holds beside its takes: whose it is, phrases to record, and a voice for each."""

from collections.abc import Sequence

from lipread.errors import BookError, NotInBookError
from lipread.phrases.phrase import Phrase, one_line
from lipread.phrases.store import IS_PHRASE, Store, phrases_in, require, tagged, voiced_in

MAX_PHRASES = 1000
MAX_NAME = 60  # characters

_LIST = "INSERT OR IGNORE INTO listed (text, language) VALUES (?, ?)"


class Listing:
    def __init__(self, store: Store) -> None:
        self._store = store

    @property
    def person(self) -> str:
        return self._store.setting("person") or ""

    @person.setter
    def person(self, name: str) -> None:
        name = one_line(name, "name", MAX_NAME)
        with self._store.writing() as book:
            book.execute("REPLACE INTO settings VALUES ('person', ?)", [name])

    def add(self, phrases: Sequence[Phrase]) -> None:
        """They stay in the book while they have no takes."""
        with self._store.writing() as book:
            for phrase in phrases:
                known = phrase.among(present := phrases_in(book))
                if not known and len(present) >= MAX_PHRASES:
                    raise BookError(f"a book lists at most {MAX_PHRASES:,} phrases")
                book.execute(_LIST, tagged(book, known or phrase, phrase.language))

    def find(self, text: str, language: str = "") -> Phrase:
        """The book's own spelling of a phrase."""
        asked = Phrase.of(text, language)
        phrase = asked.among(self._store.phrases() or [e.phrase for e in self._store.filled()])
        if not phrase or asked.language not in ("", phrase.language):
            raise NotInBookError(f"the book has no phrase {asked}")
        return phrase

    def listed(self) -> list[Phrase]:
        with self._store.file.connection() as book:
            query = "SELECT text, language FROM listed ORDER BY rowid"
            return [Phrase(*row) for row in book.execute(query)]

    def voiced(self) -> set[Phrase]:
        with self._store.file.connection() as book:
            return voiced_in(book)

    def voice(self, phrase: Phrase) -> bytes:
        """A WAV file of someone saying the phrase."""
        with self._store.file.connection() as book:
            query = f"SELECT wav FROM listed WHERE {IS_PHRASE} AND length(wav)"
            for (wav,) in book.execute(query, phrase):
                return bytes(wav)
        raise NotInBookError(f"no voice has been recorded for {phrase}")

    def copy(self, other: Listing, language: str) -> None:
        """Take over what this book lacks. `language` is for the phrases that have none."""
        if other.person and not self.person:
            self.person = other.person
        listed = {each: Phrase.of(each.text, each.language or language) for each in other.listed()}
        if listed:
            self.add(list(listed.values()))
        for theirs in other.voiced():
            if (ours := self.find(*listed[theirs])) not in self.voiced():
                self.set_voice(ours, other.voice(theirs))

    def set_voice(self, phrase: Phrase, wav: bytes | None) -> None:
        with self._store.writing() as book:
            require(book, phrase)
            book.execute(_LIST, phrase)
            book.execute(f"UPDATE listed SET wav = ? WHERE {IS_PHRASE}", [wav, *phrase])
