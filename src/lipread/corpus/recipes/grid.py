"""The GRID corpus, from its zips or from folders in any layout."""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePath
from zipfile import BadZipFile, ZipFile, ZipInfo

from lipread.corpus.alignment import read_word_times
from lipread.corpus.listing import files_under, is_video
from lipread.corpus.manifest import Clip
from lipread.errors import CorpusError, LipreadError, cause_of
from lipread.files import written_whole
from lipread.parallel import Progress, quietly

_DIGITS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
# A clip's name has one character for each word.
_SLOTS = {
    "command": {word[0]: word for word in ("bin", "lay", "place", "set")},
    "colour": {word[0]: word for word in ("blue", "green", "red", "white")},
    "preposition": {word[0]: word for word in ("at", "by", "in", "with")},
    "letter": {letter: letter for letter in "abcdefghijklmnopqrstuvxyz"},
    "digit": dict(zip("z123456789", _DIGITS, strict=True)),
    "adverb": {word[0]: word for word in ("again", "now", "please", "soon")},
}
NAME = "".join(f"[{''.join(slot)}]" for slot in _SLOTS.values())
GRAMMAR = " ".join(f"<{name}>" for name in _SLOTS) + "\n\n"
GRAMMAR += "".join(f"<{name}> = {' | '.join(slot.values())}\n" for name, slot in _SLOTS.items())

_TALKER = re.compile(r"s0?(\d{1,2})(?![a-z\d])", re.IGNORECASE)
_MAX_UNZIPPED = 100e6  # bytes: a clip has under 3 MB


@dataclass(frozen=True)
class _File:
    path: Path  # through its archive, if it is in one
    talker: str
    zipped: tuple[ZipFile, ZipInfo] | None = None

    @property
    def name(self) -> str:
        return self.path.stem.lower()

    def on_disk(self, folder: Path) -> Path:
        """Unzipped into `folder`, unless an earlier run did that."""
        if not self.zipped:
            return self.path
        (archive, member), target = self.zipped, folder / f"{self.name}{self.path.suffix.lower()}"
        if member.file_size > _MAX_UNZIPPED:
            raise CorpusError(f"{self.path}: too large to be one of GRID's files")
        if not (target.exists() and zlib.crc32(target.read_bytes()) == member.CRC):
            try:
                content = archive.read(member)
            except (BadZipFile, EOFError, RuntimeError, zlib.error) as error:
                raise CorpusError(f"{self.path}: damaged; download its zip again") from error
            with written_whole(target) as scratch:
                scratch.write_bytes(content)
        return target


def find_clips(
    sources: list[Path], out: Path, progress: Progress = quietly
) -> Iterator[Clip | LipreadError]:
    """Each clip once, however many copies there are. Zipped files are unzipped under `out`."""
    with ExitStack() as archives:
        files = [file for source in sources for file in _files(source, archives)]
        files = [file for file in files if re.fullmatch(NAME, file.name)]
        videos, alignments = dict[tuple[str, str], _File](), defaultdict[str, list[_File]](list)
        for file in sorted(files, key=lambda file: bool(file.zipped)):
            if is_video(file.path.name):
                videos.setdefault((file.talker, file.name), file)
            elif file.path.suffix.lower() == ".align":  # by name: many are filed under another
                alignments[file.name].append(file)
        if not videos:
            raise CorpusError("no GRID video was found: it has names such as s1/bbaf2n.mpg")
        placed = {name for talker, name in videos if talker}
        keys = sorted(videos, key=lambda key: (len(key[0]), key))
        for talker, name in progress(keys, len(keys), "Listing"):
            video = videos[talker, name]
            try:
                if talker:
                    yield _clip(video, alignments[name], out)
                elif name not in placed:
                    yield CorpusError(f"{video.path}: no folder, such as s1, names its talker")
            except CorpusError as error:
                yield error


def _clip(video: _File, alignments: list[_File], out: Path) -> Clip:
    text = " ".join(slot[key] for slot, key in zip(_SLOTS.values(), video.name, strict=True))
    clip = Clip(video.on_disk(out / "video" / video.talker), text, video.talker, "en")
    for alignment in sorted(alignments, key=lambda file: file.talker != video.talker):
        with suppress(CorpusError):  # training does without
            path = alignment.on_disk(out / "alignments" / video.talker)
            read_word_times(path, clip.words)
            return replace(clip, alignment=path)
    return clip


def _files(source: Path, archives: ExitStack) -> Iterator[_File]:
    for path in files_under(source) if source.is_dir() else [source]:
        within = PurePath(source.resolve().name, path.relative_to(source))
        if path.suffix.lower() != ".zip" and path != source:
            yield _File(path, _talker(within))
            continue
        try:
            archive = archives.enter_context(ZipFile(path))
        except OSError as error:
            raise CorpusError(f"{path}: {cause_of(error)}") from error
        except BadZipFile as error:
            raise CorpusError(f"{path}: not a zip file, or cut short") from error
        for member in archive.infolist():
            name = member.filename.replace("\\", "/").lstrip("/")
            if name.lower().endswith(".zip"):
                raise CorpusError(f"{path}: it holds other zips; unzip it, and give the folder")
            yield _File(path / name, _talker(within / name), (archive, member))


def _talker(path: PurePath) -> str:
    found = (_TALKER.match(folder) for folder in reversed(path.parent.parts))
    return next((f"s{match[1]}" for match in found if match), "")
