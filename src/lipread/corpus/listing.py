"""Find the videos in users' folders."""

import mimetypes
import os
from collections.abc import Iterator
from pathlib import Path

from lipread import scratch
from lipread.errors import CorpusError, cause_of
from lipread.video.source import in_natural_order

_LITTER = {"thumbs.db", "desktop.ini", "__macosx"}
_VIDEO_SUFFIXES = {
    ".flv",
    ".m2ts",
    ".m4v",
    ".mkv",
    ".mts",
    ".ogv",
    ".ts",
    ".wmv",
}  # not always known


def is_litter(name: str) -> bool:
    return name.startswith((".", scratch.PREFIX)) or name.lower() in _LITTER


def is_video(name: str) -> bool:
    return os.path.splitext(name)[1].lower() in _VIDEO_SUFFIXES or _kind(name) == "video"


def is_picture(name: str) -> bool:
    return _kind(name) == "image"


def contents(folder: Path) -> list[Path]:
    try:
        return in_natural_order(path for path in folder.iterdir() if not is_litter(path.name))
    except OSError as error:
        raise CorpusError(f"{folder}: {cause_of(error)}") from error


def files_under(folder: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """At any depth, and through links, unless they lead back."""
    if (real := folder.resolve()) not in above:
        for path in contents(folder):
            yield from files_under(path, above | {real}) if path.is_dir() else [path]


def videos_in(sources: list[Path]) -> list[Path]:
    """Files as they are, and the videos under folders. Each comes once."""
    videos: dict[Path, Path] = {}
    for source in sources:
        found = (
            [p for p in files_under(source) if is_video(p.name)] if source.is_dir() else [source]
        )
        if not found:
            raise CorpusError(f"{source}: it holds no video")
        videos |= {path.resolve(): path for path in found}
    return list(videos.values())


def _kind(name: str) -> str:
    return (mimetypes.guess_type(f"file{os.path.splitext(name)[1]}")[0] or "").partition("/")[0]
