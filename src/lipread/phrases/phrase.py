"""A phrase: text in any script, and the tag of its language."""

import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

from lipread.errors import BookError

MAX_CHARACTERS = 500

_TAG = re.compile(r"[a-z]{2,8}(-[a-z0-9]{1,8}){0,7}")


def language_tag(written: str | None) -> str:
    tag = (written or "").strip().lower().replace("_", "-")
    if tag and not _TAG.fullmatch(tag):
        raise BookError(f"{written!r} is not a language tag, such as en, ceb or zh-hant")
    return tag


def one_line(text: str, kind: str, limit: int) -> str:
    if len(text) > limit:
        raise BookError(f"a {kind} has at most {limit} characters, not {len(text):,}")
    text = " ".join(unicodedata.normalize("NFC", text).split())
    categories = {unicodedata.category(character) for character in text}
    if categories & {"Cc", "Cs"}:
        raise BookError(f"the {kind} {text!r} holds a control character, or is not UTF-8")
    if categories <= {"Cf", "Zs"}:
        raise BookError(f"the {kind} has no text")
    return text


def folded(text: str) -> str:
    """The form in which two texts that name one phrase are equal."""
    return " ".join(unicodedata.normalize("NFC", text).split()).casefold()


class Phrase(NamedTuple):
    text: str
    language: str = ""

    @classmethod
    def of(cls, text: str, language: str | None = None) -> Phrase:
        return cls(one_line(text, "phrase", MAX_CHARACTERS), language_tag(language))

    def __str__(self) -> str:
        return f'"{self.text}" ({self.language})' if self.language else f'"{self.text}"'

    def among(self, known: Iterable[Phrase]) -> Phrase | None:
        """The known phrase that this names. Letter case is free, and a tag may be left out."""
        alike = {phrase for phrase in known if phrase.text.casefold() == self.text.casefold()}
        meant = {phrase for phrase in alike if phrase.language == self.language} or {
            phrase for phrase in alike if not (phrase.language and self.language)
        }
        if len(meant) > 1:
            languages = " and ".join(sorted(phrase.language for phrase in meant))
            raise BookError(f"the book has {self} in {languages}: give the language")
        return meant.pop() if meant else None


class Renamed(Phrase):
    """A phrase's new name. If it has joined another phrase, `note` says what came of that."""

    note: str | None = None
