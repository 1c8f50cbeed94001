"""A manifest's crops and labels together: all that training needs, in one file that can travel."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile, ZipFile

import msgspec
from msgspec import Struct

from lipread.corpus.alignment import read_word_times
from lipread.corpus.cache import cached_crops, fresh_crops
from lipread.corpus.manifest import Clip, read_manifest
from lipread.corpus.origin import Origin
from lipread.errors import CorpusError, LipreadError, VideoError, cause_of
from lipread.face.crop import CropSpec
from lipread.face.footage import FRONT_END_VERSION
from lipread.files import written_whole
from lipread.parallel import attempt_each

PACK_SUFFIX = ".lipcrops"

_CONTENTS = "contents"
_OLDEST_FRONT_END = 2  # whose crops are framed as today's are


class Label(Struct, frozen=True):
    """All that is known of a clip but its pictures."""

    name: str  # for messages only
    words: list[str]
    speaker: str
    language: str
    labelled_by: str
    origin: Origin
    word_times: list[tuple[float, float]] | None


class CroppedClip(NamedTuple):
    label: Label
    compressed: bytes


class _Contents(Struct):
    front_end_version: int
    crop: CropSpec
    labels: list[Label]


class Sources:
    """Manifests and packs. Making one reads their lists, and no video."""

    def __init__(self, paths: list[Path], spec: CropSpec) -> None:
        self._spec = spec
        self._packs = {p: _read_labels(p, spec) for p in paths if p.suffix.lower() == PACK_SUFFIX}
        self._clips = [c for path in paths if path not in self._packs for c in read_manifest(path)]

    @property
    def sentences(self) -> list[list[str]]:
        packed = [label.words for labels in self._packs.values() for label in labels]
        return packed + [clip.words for clip in self._clips]

    def __len__(self) -> int:
        return len(self.sentences)

    def crop(
        self, threads: int | None, alignments: bool = True
    ) -> Iterator[CroppedClip | LipreadError]:
        """Each clip in turn, or the reason why it is unusable."""
        for path, labels in self._packs.items():
            with _opened(path) as archive:
                for index, label in enumerate(labels):
                    kept = label if alignments else msgspec.structs.replace(label, word_times=None)
                    yield CroppedClip(kept, archive.read(str(index)))
        clips = self._clips if alignments else [replace(c, alignment=None) for c in self._clips]
        yield from crop_clips(clips, self._spec, threads)


def crop_clips(
    clips: list[Clip], spec: CropSpec, threads: int | None = None, cache: bool = True
) -> Iterator[CroppedClip | LipreadError]:
    """Each clip, cropped in parallel, or the reason why it is unusable."""
    return attempt_each(partial(_crop_clip, spec, cache), clips, threads)


def _crop_clip(spec: CropSpec, cache: bool, clip: Clip) -> CroppedClip:
    short = replace(clip, video=Path(clip.video.parent.name, clip.video.name))
    name, origin = str(short).encode(errors="replace").decode(), Origin.of(clip)
    times = read_word_times(clip.alignment, clip.words) if clip.alignment else None
    try:
        compressed = (cached_crops if cache else fresh_crops)(clip, spec)
    except VideoError as error:
        raise CorpusError(f"{clip}: {error}") from error
    label = Label(name, clip.words, clip.speaker, clip.language, clip.labelled_by, origin, times)
    return CroppedClip(label, compressed)


def write_pack(path: Path, clips: Iterable[CroppedClip], spec: CropSpec) -> int:
    """Returns how many clips it holds."""
    labels: list[Label] = []
    with written_whole(path) as scratch:
        scratch.touch(0o600)
        with ZipFile(scratch, "w") as archive:
            for label, compressed in clips:
                archive.writestr(str(len(labels)), compressed)
                labels.append(label)
            contents = _Contents(FRONT_END_VERSION, spec, labels)
            archive.writestr(_CONTENTS, msgspec.msgpack.encode(contents))
        if not labels:
            raise CorpusError("none of the clips can be used")
    return len(labels)


def _read_labels(path: Path, spec: CropSpec) -> list[Label]:
    with _opened(path) as archive:
        contents = msgspec.msgpack.decode(archive.read(_CONTENTS), type=_Contents)
    if not _OLDEST_FRONT_END <= contents.front_end_version <= FRONT_END_VERSION:
        raise CorpusError(f"{path}: another version of lipread made these crops; pack them again")
    if contents.crop != spec:
        raise CorpusError(f"{path}: these are another network's crops; pack them with its --arch")
    return contents.labels


@contextmanager
def _opened(path: Path) -> Iterator[ZipFile]:
    try:
        with ZipFile(path) as archive:
            yield archive
    except OSError as error:
        raise CorpusError(f"{path}: {cause_of(error)}") from error
    except (BadZipFile, KeyError, msgspec.DecodeError) as error:
        raise CorpusError(f"{path}: not a pack of crops, or damaged") from error
