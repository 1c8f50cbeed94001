"""Labelled takes on offer: from a manifest, a folder with a folder for each phrase, or a book."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from lipread.corpus.manifest import Clip, read_manifest
from lipread.errors import CorpusError
from lipread.face.footage import Footage
from lipread.phrases.phrase import Phrase
from lipread.phrases.store import Store, is_book
from lipread.phrases.take import Take
from lipread.video.source import in_natural_order

_LITTER = {"thumbs.db", "desktop.ini", "__macosx"}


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
    if is_book(source):
        store = Store(source)
        return [
            Offer(
                f"take {entry.id}",
                entry.name,
                entry.phrase.text,
                entry.phrase.language or language,
                entry.kind.mouth,
                partial(store.track, entry),
            )
            for entry in store.filled()
        ]
    clips = _in_folders(source) if source.is_dir() else read_manifest(source, wordless=True)
    return [
        offer_footage(
            replace(clip.footage(), mouth=clip.mouth or mouth),
            clip.text,
            clip.language or language,
            clip.speaker,
        )
        for clip in clips
    ]


def _in_folders(folder: Path) -> list[Clip]:
    clips = [
        Clip(video, phrase.name)
        for phrase in _contents(folder)
        if phrase.is_dir()
        for video in _contents(phrase)
    ]
    if not clips:
        raise CorpusError(f"{folder}: put each phrase's takes in a folder named after the phrase")
    return clips


def _contents(folder: Path) -> list[Path]:
    return in_natural_order(p for p in folder.glob("[!.]*") if p.name.lower() not in _LITTER)
