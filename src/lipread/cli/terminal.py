"""The standard streams, and the messages and progress that go to standard error."""

import io
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import TextIO

import typer

from lipread.errors import LipreadError
from lipread.text import JOINERS


@contextmanager
def standard_streams() -> Iterator[None]:
    """Open any closed standard stream on the null device, and flush the output at the end.

    Otherwise the next file to be opened gets its descriptor, and libraries print into that file.
    """
    for name, mode in ("stdin", "r"), ("stdout", "w"), ("stderr", "w"):  # as they are numbered
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode, errors="backslashreplace"))  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        yield
    finally:
        with suppress(OSError), _dropped_on_failure(sys.stderr):
            sys.stderr.flush()
        with _dropped_on_failure(sys.stdout):
            sys.stdout.flush()


@contextmanager
def _dropped_on_failure(stream: TextIO) -> Iterator[None]:
    """Send a stream to the null device once a write fails, or Python would try again at exit."""
    try:
        yield
    except OSError:
        with open(os.devnull, "w") as null:
            os.dup2(null.fileno(), stream.fileno())
        raise


def complain(message: object) -> None:
    """Print one line to standard error. The work goes on if nothing can be written there."""
    with suppress(OSError), _dropped_on_failure(sys.stderr):
        print(f"lipread: {printable(message)}", file=sys.stderr)


def printable(message: object) -> str:
    """One line, whatever control characters a file's name holds."""
    return "".join(c if c.isprintable() or c in JOINERS else repr(c)[1:-1] for c in str(message))


class Omissions:
    """Names each input that is left out, and makes the exit code say that some were."""

    def __init__(self) -> None:
        self.count = 0

    def add(self, reason: object) -> None:
        complain(f"left out {reason}")
        self.count += 1

    def sift[Item](self, results: Iterable[Item | LipreadError]) -> Iterator[Item]:
        for result in results:
            if isinstance(result, LipreadError):
                self.add(result)
            else:
                yield result

    def exit_if_any(self) -> None:
        if self.count:
            raise typer.Exit(1)


def with_progress[Item](items: Iterable[Item], total: int, description: str) -> Iterable[Item]:
    with progress_bar(total, description) as advance:
        for index, item in enumerate(items):
            advance(index, 1)
            yield item


@contextmanager
def progress_bar(total: int, description: str) -> Iterator[Callable[[int, float], None]]:
    """On a terminal. Gives a function that sets what share of an item, by its index, is done."""
    if not sys.stderr.isatty():
        yield lambda index, share: None
        return
    from rich.console import Console
    from rich.progress import Progress

    shares = [0.0] * total
    console = Console(stderr=True, soft_wrap=True)
    # Lines for the same terminal go above the bar. Lines for a pipe must stay in the pipe.
    with Progress(console=console, transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
        task = bar.add_task(description, total=total)

        def advance(index: int, share: float) -> None:
            step, shares[index] = share - shares[index], share
            bar.advance(task, step)

        yield advance
