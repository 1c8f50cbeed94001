"""Get a book's takes out: as a copy of the book, or as videos of the mouth and a manifest."""

import json
import os
from pathlib import Path

import numpy as np

from lipread.corpus.manifest import read_manifest
from lipread.errors import BookError
from lipread.face.crop import LIPS_AND_CHIN, mouth_view
from lipread.files import refuse_overwrite, write_private, written_whole
from lipread.phrases.database import SUFFIX
from lipread.phrases.store import Entry, Store
from lipread.phrases.take import Take
from lipread.video.encode import write_frames
from lipread.video.frame import Region, sample

MANIFEST = "takes.jsonl"


def export_book(store: Store, entries: list[Entry], target: Path, force: bool) -> None:
    is_copy = target.suffix.lower() == SUFFIX
    if target.suffix and not is_copy and not target.is_dir():
        raise BookError(
            f"{target}: end the name in {SUFFIX} for a copy, or in no suffix for videos"
        )
    for entry in entries:
        store.track(entry)  # a damaged take must not replace a good copy
    if is_copy:
        _copy(store, target, force)
    else:
        _write_videos(store, entries, target, force)


def _copy(store: Store, target: Path, force: bool) -> None:
    refuse_overwrite(target, force)
    if os.path.exists(target) and target.samefile(store.file.path):
        raise BookError(f"{target} is the book itself")
    with written_whole(target) as scratch:
        store.file.copy(scratch)
        Path(f"{target}-journal").unlink(missing_ok=True)  # SQLite would play it into the copy


def _write_videos(store: Store, entries: list[Entry], target: Path, force: bool) -> None:
    names = [f"{entry.id:04}.{'png' if entry.kind.picture else 'mp4'}" for entry in entries]
    for name in (MANIFEST, *names):
        refuse_overwrite(target / name, force)
    earlier = (
        read_manifest(target / MANIFEST, wordless=True) if (target / MANIFEST).exists() else []
    )
    rows = []
    for entry, name in zip(entries, names, strict=True):
        with written_whole(target / name) as scratch:
            scratch.touch(0o600)
            write_mouth(Take.from_bytes(store.track(entry)), scratch)
        rows.append({"video": name, **entry.phrase._asdict(), "mouth": True})
    lines = (json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    write_private(target / MANIFEST, "".join(lines).encode())
    for clip in earlier:  # it may hold takes that have since been erased
        is_exported = clip.video.parent == target and clip.video.stem.isdigit() and clip.mouth
        if is_exported and clip.video.name not in names:
            clip.video.unlink(missing_ok=True)


def write_mouth(take: Take, path: Path) -> None:
    centre, step = mouth_view(take.lips, LIPS_AND_CHIN, take.patches[0])
    size = 2 * LIPS_AND_CHIN.width, 2 * LIPS_AND_CHIN.height
    frames = np.stack([sample(patch, Region(centre, step / 2), size) for patch in take.patches])
    fps = 1 if take.kind.picture else 1 / float(np.median(np.diff(take.times)))
    write_frames(path, [(take.times, frames)], fps)
