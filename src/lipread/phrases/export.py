"""Get a book's takes out: as a copy of the book, or as videos of the mouth and a manifest."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from lipread.errors import BookError
from lipread.face.crop import LIPS_AND_CHIN, mouth_view
from lipread.files import move_whole, refuse_overwrite, scratch_folder, sha256_of, written_whole
from lipread.phrases.database import SUFFIX, Database
from lipread.phrases.rescue import sound_part
from lipread.phrases.store import Store
from lipread.phrases.take import Take
from lipread.video.encode import write_frames
from lipread.video.frame import Region, sample

MANIFEST = "takes.jsonl"


class Exported(NamedTuple):
    takes: int
    left_out: list[str]  # the parts of the book that are damaged
    old_manifest: Path | None = None  # where one that no export wrote has been moved


class _Proof(msgspec.Struct):
    """What a manifest's row has only if an export wrote it."""

    video: str
    exported_sha256: str


def export_book(book: Path, target: Path, force: bool) -> Exported:
    """Write all that is sound, but never in place of an earlier export if any part is not."""
    is_copy = target.suffix.lower() == SUFFIX
    if target.suffix and not is_copy and not target.is_dir():
        raise BookError(
            f"{target}: end the name in {SUFFIX} for a copy, or in no suffix for videos"
        )
    refuse_overwrite(earlier := target if is_copy else target / MANIFEST, force)
    with sound_part(book, near=earlier) as (store, damage):
        if os.path.exists(target) and target.samefile(book):
            raise BookError(f"{target} is the book itself")
        if damage and os.path.lexists(earlier):
            raise BookError(
                f"{damage[0].note}, and {earlier} may hold it whole: export to a new name"
            )
        exported = Exported(len(store.entries()), [each.note for each in damage])
        if not is_copy:
            return exported._replace(old_manifest=_write_videos(store, target))
        _copy(store, target)
        return exported


def _copy(store: Store, target: Path) -> None:
    with written_whole(target) as scratch:
        store.file.copy(Database(scratch, shown=target))
        Path(f"{target}-journal").unlink(missing_ok=True)  # SQLite would play it into the copy


def _write_videos(store: Store, target: Path) -> Path | None:
    """Replace what an export wrote, and nothing else. Returns where another's manifest went."""
    entries, manifest, old_manifest = store.filled(), target / MANIFEST, None
    with scratch_folder(target, within=target) as scratch:
        proofs = _read_proofs(manifest)
        ours = {
            video
            for proof in filter(None, proofs)
            if (video := target / proof.video).parent == target
            and _has_checksum(video, proof.exported_sha256)
        }
        moves, rows = {}, []
        for entry in entries:
            made = scratch / f"{entry.id:04}.{'png' if entry.kind.picture else 'mp4'}"
            made.touch(0o600)
            write_mouth(Take.from_bytes(store.track(entry)), made)
            sha256 = sha256_of(made)
            moves[made] = video = next(
                path
                for path in _alternatives(target / made.name)
                if path in ours or not os.path.lexists(path) or _has_checksum(path, sha256)
            )
            row = {"video": video.name, **entry.phrase._asdict(), "mouth": True}
            rows.append(json.dumps(row | {"exported_sha256": sha256}, ensure_ascii=False) + "\n")
        (scratch / MANIFEST).touch(0o600)
        (scratch / MANIFEST).write_text("".join(rows), "utf-8", newline="\n")
        for made, video in moves.items():
            move_whole(made, video)
        for video in ours - set(moves.values()):  # of takes that have since been erased
            video.unlink()
        if not all(proofs):
            free = (path for path in _alternatives(manifest) if not os.path.lexists(path))
            manifest.rename(old_manifest := next(free))
        move_whole(scratch / MANIFEST, manifest)
    return old_manifest


def _read_proofs(manifest: Path) -> list[_Proof | None]:
    """One for each row, or None for a row that no export wrote."""

    def proof(line: bytes) -> _Proof | None:
        with suppress(msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            return msgspec.json.decode(line, type=_Proof)
        return None

    lines = manifest.read_bytes().splitlines() if manifest.exists() else []
    return [proof(line) for line in lines if line.strip()]


def _has_checksum(path: Path, sha256: str) -> bool:
    return path.is_file() and not path.is_symlink() and sha256_of(path) == sha256


def _alternatives(path: Path) -> Iterator[Path]:
    yield path
    yield from (path.with_stem(f"{path.stem}-{number}") for number in count(2))


def write_mouth(take: Take, path: Path) -> None:
    centre, step = mouth_view(take.lips, LIPS_AND_CHIN, take.patches[0])
    size = 2 * LIPS_AND_CHIN.width, 2 * LIPS_AND_CHIN.height
    frames = np.stack([sample(patch, Region(centre, step / 2), size) for patch in take.patches])
    fps = 1 if take.kind.picture else 1 / float(np.median(np.diff(take.times)))
    write_frames(path, [(take.times, frames)], fps)
