"""Read users' text files, and write output whole or not at all."""

import hashlib
import os
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lipread.errors import LipreadError, cause_of
from lipread.scratch import temporary_folder


def read_text(path: Path, error: type[LipreadError]) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as cause:
        raise error(f"{path}: {cause_of(cause)}") from cause
    except UnicodeDecodeError as cause:
        raise error(f"{path}: not UTF-8 text; save it as UTF-8") from cause


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def distinct_stems(inputs: list[str]) -> list[str]:
    """A name for each input's output. Later inputs that share a stem get -2, -3 and so on."""
    stems = [Path(os.path.abspath(name)).stem for name in inputs]
    reserved, numbers = {stem.casefold() for stem in stems}, Counter[str]()
    for index, stem in enumerate(stems):
        numbers[key := stem.casefold()] += 1
        if numbers[key] > 1:
            while f"{key}-{numbers[key]}" in reserved:
                numbers[key] += 1
            stems[index] = f"{stem}-{numbers[key]}"
    return stems


def refuse_overwrite(path: Path, force: bool) -> None:
    if os.path.lexists(path) and not force:
        raise LipreadError(f"{path} already exists; add --force to replace it")


def write_private(path: Path, content: bytes) -> None:
    """For its owner alone to read."""
    with written_whole(path) as scratch:
        scratch.touch(0o600)
        scratch.write_bytes(content)


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """A scratch path of the same name, which takes the place of `path` if the block succeeds."""
    with scratch_folder(path, path.parent) as folder:
        yield (scratch := folder / path.name)
        move_whole(scratch, path)


@contextmanager
def scratch_folder(target: Path, within: Path) -> Iterator[Path]:
    """For what will be moved to `target`, which any failure to write then names."""
    try:
        within.mkdir(parents=True, exist_ok=True)
        with temporary_folder(within) as folder:
            yield folder
    except OSError as cause:
        raise LipreadError(f"cannot write {target}: {cause_of(cause)}") from cause


def move_whole(scratch: Path, path: Path) -> None:
    with scratch.open("r+b") as file:
        os.fsync(file.fileno())  # or a power cut could leave it empty
    scratch.replace(path)
