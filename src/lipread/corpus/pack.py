"""A manifest's crops and labels together: all that training needs, in one file that can travel."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import msgspec
from msgspec import Struct

from lipread.corpus.alignment import read_word_times
from lipread.corpus.cache import cached_crops, fresh_crops
from lipread.corpus.manifest import Clip
from lipread.errors import CorpusError, LipreadError, VideoError, cause_of
from lipread.face.crop import CropSpec
from lipread.face.footage import FRONT_END_VERSION
from lipread.files import written_whole
from lipread.parallel import attempt_each

PACK_SUFFIX = ".lipcrops"


class CroppedClip(Struct, frozen=True):
    name: str  # for messages only
    words: list[str]
    speaker: str
    language: str
    word_times: list[tuple[float, float]] | None
    compressed: bytes


class _Pack(Struct):
    front_end_version: int
    crop: CropSpec
    clips: list[CroppedClip]


def crop_clips(
    clips: list[Clip], spec: CropSpec, threads: int | None = None, cache: bool = True
) -> Iterator[CroppedClip | LipreadError]:
    """Each clip, cropped in parallel, or the reason why it is unusable."""
    return attempt_each(partial(_crop_clip, spec, cache), clips, threads)


def _crop_clip(spec: CropSpec, cache: bool, clip: Clip) -> CroppedClip:
    name = (
        f"{clip.video.parent.name}/{clip.video.name}".lstrip("/").encode(errors="replace").decode()
    )
    times = read_word_times(clip.alignment, clip.words) if clip.alignment else None
    try:
        compressed = (cached_crops if cache else fresh_crops)(clip, spec)
    except VideoError as error:
        raise CorpusError(f"{clip.video}: {error}") from error
    return CroppedClip(name, clip.words, clip.speaker, clip.language, times, compressed)


def write_pack(path: Path, clips: list[CroppedClip], spec: CropSpec) -> None:
    with written_whole(path) as scratch:
        scratch.touch(0o600)
        with ZipFile(scratch, "w") as archive:  # for its checksum
            archive.writestr("clips", msgspec.msgpack.encode(_Pack(FRONT_END_VERSION, spec, clips)))


def read_pack(path: Path, spec: CropSpec) -> list[CroppedClip]:
    try:
        with ZipFile(path) as archive:
            pack = msgspec.msgpack.decode(archive.read("clips"), type=_Pack)
    except OSError as error:
        raise CorpusError(f"{path}: {cause_of(error)}") from error
    except (BadZipFile, KeyError, msgspec.DecodeError) as error:
        raise CorpusError(f"{path}: not a pack of crops, or damaged") from error
    if (pack.front_end_version, pack.crop) != (FRONT_END_VERSION, spec):
        raise CorpusError(f"{path}: another version of lipread made these crops; pack them again")
    return pack.clips
