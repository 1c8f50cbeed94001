"""Messages and progress, which go to standard error."""

import sys
from collections.abc import Iterable
from typing import TypeVar

from lipread.text import JOINERS

Item = TypeVar("Item")


def complain(message: object) -> None:
    print(f"lipread: {printable(message)}", file=sys.stderr)


def printable(message: object) -> str:
    """One line, whatever control characters a file's name holds."""
    return "".join(c if c.isprintable() or c in JOINERS else repr(c)[1:-1] for c in str(message))


def with_progress(items: Iterable[Item], total: int, description: str) -> Iterable[Item]:
    if not sys.stderr.isatty():
        return items
    from rich.console import Console
    from rich.progress import track

    return track(items, description, total, console=Console(stderr=True), transient=True)
