"""Turn silent video of a face into text, offline."""

from importlib import import_module
from typing import TYPE_CHECKING

from lipread.errors import LipreadError

if TYPE_CHECKING:
    from lipread.phrases.book import PhraseBook
    from lipread.phrases.reader import Candidate, Match
    from lipread.reading.grammar import Grammar
    from lipread.reading.reader import Reader, load_model
    from lipread.reading.transcript import Segment, Transcript, Unread, Word

__all__ = [
    "Candidate",
    "Grammar",
    "LipreadError",
    "Match",
    "PhraseBook",
    "Reader",
    "Segment",
    "Transcript",
    "Unread",
    "Word",
    "load_model",
]

_HOMES = {
    "PhraseBook": "phrases.book",
    **dict.fromkeys(["Candidate", "Match"], "phrases.reader"),
    "Grammar": "reading.grammar",
    **dict.fromkeys(["Reader", "load_model"], "reading.reader"),
    **dict.fromkeys(["Segment", "Transcript", "Unread", "Word"], "reading.transcript"),
}


def __getattr__(name: str) -> object:
    """Import on first use, so that `lipread --help` does not wait for ONNX Runtime."""
    if name not in _HOMES:
        raise AttributeError(f"module 'lipread' has no attribute {name!r}")
    return getattr(import_module(f"lipread.{_HOMES[name]}"), name)
