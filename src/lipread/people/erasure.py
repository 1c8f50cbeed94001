"""Erase files in two steps: at once out of sight, and later for good."""

import secrets
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from lipread.errors import LipreadError, NotFoundError
from lipread.phrases.book import PhraseBook
from lipread.phrases.database import SUFFIX

PREFIX = "erased."


class Erasure:
    """Making one only renames the paths, so a full disk or a kill leaves none half deleted."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self._hidden = {
            path: path.rename(path.with_name(PREFIX + secrets.token_hex(6)))
            for path in list(paths)
            if path.exists()
        }

    def undo(self) -> None:
        if not all(hidden.exists() for hidden in self._hidden.values()):
            raise NotFoundError("that has since been erased for good")
        for path, hidden in self._hidden.items():
            hidden.rename(path)

    def finish(self) -> None:
        for hidden in self._hidden.values():
            # A later erasure may have renamed the folder that it is in.
            for path in list(hidden.parents[1].glob(f"*/{hidden.name}")):
                delete(path)


def delete(path: Path) -> None:
    """Remove a file or a folder. The takes of a book in it are overwritten first."""
    for book_path in path.glob(f"*{SUFFIX}"):
        with suppress(LipreadError):
            book = PhraseBook(book_path, create=False)
            book.remove(*(take.id for take in book.takes()))
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
