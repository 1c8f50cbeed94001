"""Labelled takes on offer: from a manifest, a folder with a folder for each phrase, or a book."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from lipread.corpus.listing import contents, is_picture, is_video
from lipread.corpus.manifest import read_manifest
from lipread.errors import CorpusError
from lipread.face.footage import Footage
from lipread.phrases.database import is_book
from lipread.phrases.export import MANIFEST
from lipread.phrases.phrase import Phrase, language_tag
from lipread.phrases.store import Store
from lipread.phrases.take import Take

_LAYOUT = "put each phrase's takes in a folder named after the phrase"


@dataclass(frozen=True)
class Offer:
    """A take that has been neither read nor checked yet."""

    origin: str  # for messages
    name: str
    text: str
    language: str
    mouth: bool
    track: Callable[[], bytes]  # as a book stores it
    speaker: str = ""

    def phrase(self) -> Phrase:
        return Phrase.of(self.text, self.language)


def offer_footage(footage: Footage, text: str, language: str, speaker: str = "") -> Offer:
    origin = os.fspath(footage.source) if isinstance(footage.source, str | os.PathLike) else ""
    name = "".join(c if c.isprintable() else "?" for c in Path(origin).name)

    def track() -> bytes:
        return Take.of(replace(footage, exact_lips=True)).to_bytes()

    return Offer(origin, name, text, language, footage.mouth, track, speaker)


def list_offers(source: Path, language: str = "", mouth: bool = False) -> list[Offer]:
    """`language` and `mouth` are for the takes that do not say."""
    language = language_tag(language)
    if is_book(source):
        (store := Store(source)).filled()
        store.file.verify()
        return offer_takes(store, language)
    if _is_footage(source):
        raise CorpusError(f"{source}: this is one take, not a list of them: add it with its text")
    if os.path.isfile(source / MANIFEST):
        source /= MANIFEST
    if source.is_dir():
        return _in_folders(source, language, mouth)
    return [
        offer_footage(
            replace(clip.footage(), mouth=clip.mouth or mouth),
            clip.text,
            clip.language or language,
            clip.speaker,
        )
        for clip in read_manifest(source, wordless=True)
    ]


def method_of(source: Path) -> str | None:
    return Store(source).setting("method") if is_book(source) else None


def offer_takes(book: Store, language: str) -> list[Offer]:
    return [
        Offer(
            f"take {entry.id}",
            entry.name,
            entry.phrase.text,
            entry.phrase.language or language_tag(language),
            entry.kind.mouth,
            partial(book.track, entry),
        )
        for entry in book.entries()
    ]


def _in_folders(folder: Path, language: str, mouth: bool) -> list[Offer]:
    """What looks meant as a phrase but is out of place is offered too, so that it is named."""

    def misplaced(path: Path, cause: str) -> Offer:
        def track() -> bytes:
            raise CorpusError(cause)

        return Offer(str(path), path.name, path.stem, language, mouth, track)

    paths, offers = contents(folder), []
    if not any(path.is_dir() for path in paths):
        raise CorpusError(f"{folder}: {_LAYOUT}")
    for path in paths:
        if path.is_dir():
            takes = [offer_footage(Footage(v, mouth), path.name, language) for v in contents(path)]
            offers += takes or [misplaced(path, "the folder holds no takes")]
        elif _is_footage(path):
            offers.append(misplaced(path, _LAYOUT))
    return offers


def _is_footage(path: Path) -> bool:
    return not path.is_dir() and (is_video(path.name) or is_picture(path.name))
