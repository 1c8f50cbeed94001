"""Crops of labelled clips, and other slow work on them, made once and kept.

An entry is named after all that it was made from, such as the video's bytes, so a stale one is
never used. Entries show people's mouths: only their owner can read them.
"""

import hashlib
import io
import os
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from platformdirs import user_cache_path

from lipread.corpus.manifest import Clip
from lipread.errors import CorpusError, StillLipsError, VideoError, cause_of
from lipread.face.crop import ROOM, Crops, CropSpec, cut_crops
from lipread.face.footage import FRONT_END_VERSION
from lipread.face.speaker import speech_of_one
from lipread.files import write_private
from lipread.scratch import remove_abandoned
from lipread.video.sheet import from_webp, to_webp

MAX_CLIP_SECONDS = 60

_WEBP_QUALITY = 90


def cache_folder() -> Path:
    return Path(os.environ.get("LIPREAD_CACHE") or user_cache_path("lipread")) / "crops"


def clear_cache() -> int:
    """Delete the entries, and nothing else that shares their folder. Returns the bytes freed."""
    remove_abandoned(cache_folder())
    size = 0
    for entry in list(cache_folder().glob("[0-9a-f]" * 64 + ".*")):
        size += entry.stat().st_size
        entry.unlink()
    return size


def cached(make: Callable[[], bytes], content: bytes, *settings: object) -> bytes:
    """What `make` gave before for the same content and settings, or else gives now."""
    key = hashlib.sha256(content + repr(settings).encode()).hexdigest()
    entry = cache_folder() / f"{key}.kept"
    if not entry.exists():
        made = make()
        entry.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_private(entry, made)
    return entry.read_bytes()


def cached_crops(clip: Clip, spec: CropSpec) -> bytes:
    """The compressed crops of the clip's utterances."""
    recipe = (FRONT_END_VERSION, spec, ROOM, clip.start, clip.end, clip.mouth, clip.face)
    return cached(lambda: fresh_crops(clip, spec), digest_of(clip.video), *recipe)


def compress(crops: Crops) -> bytes:
    file = io.BytesIO()
    np.savez(file, times=crops.times, webp=to_webp(crops.frames, _WEBP_QUALITY))
    return file.getvalue()


def decompress(compressed: bytes, colour: bool = False) -> Crops:
    try:
        with np.load(io.BytesIO(compressed)) as arrays:
            return Crops(arrays["times"], from_webp(arrays["webp"], len(arrays["times"]), colour))
    except BadZipFile, EOFError, KeyError, ValueError:
        raise CorpusError("its cached crops are damaged: run 'lipread cache clear'") from None


def fresh_crops(clip: Clip, spec: CropSpec) -> bytes:
    """As `cached_crops`, but nothing is looked up or kept."""
    footage = clip.footage()
    speech = speech_of_one(footage, MAX_CLIP_SECONDS, "split it with start and end")
    if footage.picture:
        raise StillLipsError
    parts = [cut_crops(track, spec, roomy=True) for track in speech.tracks]
    return compress(Crops(*(np.concatenate(column) for column in zip(*parts, strict=True))))


def digest_of(video: Path) -> bytes:
    """Of a file, or of a folder of frames."""
    try:
        files = sorted(filter(Path.is_file, video.glob("[!.]*.*"))) if video.is_dir() else [video]
        digests = (_file_digest(file, file.stat().st_ctime_ns) for file in files)
        return hashlib.sha256(b"".join(digests)).digest()
    except OSError as error:
        raise VideoError(cause_of(error)) from error


@lru_cache(maxsize=16)  # many rows may be parts of one long video
def _file_digest(path: Path, changed: int) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
