"""A list of labelled clips, as JSON Lines, CSV or TSV. docs/manifests.md gives the format."""

import csv
import io
import json
import math
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import product
from pathlib import Path

from lipread.errors import CorpusError
from lipread.face.footage import Footage
from lipread.files import read_text, written_whole
from lipread.text import words_of

_REQUIRED = {"video", "text"}
_COLUMNS = _REQUIRED | {
    "speaker",
    "language",
    "alignment",
    "start",
    "end",
    "mouth",
    "face",
    "labelled_by",
}
_MAX_TITLE_LINES = 100
_MAX_FAULTS = 20  # named at once
_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False, "": False}

Row = dict[str, str]


@dataclass(frozen=True)
class Clip:
    video: Path
    text: str  # as written
    speaker: str = ""
    language: str = ""
    alignment: Path | None = None
    start: float = 0.0
    end: float = math.inf
    mouth: bool = False
    face: int | None = None
    labelled_by: str = ""  # the model that wrote the text, if one did

    def __str__(self) -> str:
        is_part = self.start or self.end < math.inf
        return f"{self.video} at {self.start:g} s" if is_part else str(self.video)

    @cached_property
    def words(self) -> list[str]:
        return words_of(self.text)

    def footage(self) -> Footage:
        return Footage(self.video, self.mouth, face=self.face, start=self.start, end=self.end)


def read_manifest(path: Path, wordless: bool = False) -> list[Clip]:
    """`wordless` allows text that is all symbols, such as an emoji."""
    text = read_text(path, CorpusError)
    is_json = path.suffix.lower() in (".jsonl", ".json", ".ndjson")
    clips, faults = [], []
    try:
        for line, row in _json_rows(text) if is_json else _table_rows(text):
            try:
                clips.append(_clip(row, path.parent, wordless))
            except CorpusError as error:
                faults.append(f"line {line}: {error}")
    except (CorpusError, csv.Error) as error:
        faults.append(str(error))
    if faults:
        more = [f"and {len(faults) - _MAX_FAULTS} more"] * (len(faults) > _MAX_FAULTS)
        raise CorpusError(f"{path}: {'; '.join(faults[:_MAX_FAULTS] + more)}")
    if not clips:
        raise CorpusError(f"{path}: it lists no clips")
    return clips


def write_manifest(path: Path, clips: Iterable[Clip]) -> None:
    """As JSON Lines, with relative paths where a file lies near enough to move with it."""
    folder = path.parent.resolve()

    def written(value: object) -> object:
        if not isinstance(value, Path):
            return value
        whole = value.parent.resolve() / value.name
        is_near = whole.is_relative_to(folder.parent)
        return (Path(os.path.relpath(whole, folder)) if is_near else whole).as_posix()

    # A name that is not UTF-8 survives as JSON's escapes.
    with written_whole(path) as scratch, scratch.open("w", -1, "utf-8", "backslashreplace") as file:
        for clip in clips:
            values = ((field, getattr(clip, field.name)) for field in fields(Clip))
            row = {field.name: written(value) for field, value in values if value != field.default}
            print(json.dumps(row, ensure_ascii=False), file=file)


def _json_rows(text: str) -> Iterator[tuple[int, Row]]:
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
        except ValueError, RecursionError:
            record = None
        if not isinstance(record, dict):
            raise CorpusError(f"line {number}: not a JSON object; a manifest has one on each line")
        row = {}
        for key, value in record.items():
            if (name := _column(key)) in _COLUMNS and isinstance(value, list | dict):
                raise CorpusError(f"line {number}: {name} must be a single value")
            row[name] = "" if value is None else str(value).strip()
        yield number, row


def _table_rows(text: str) -> Iterator[tuple[int, Row]]:
    """The rows below the header, which is the first line that names both required columns."""
    lines = io.StringIO(text).readlines()
    above, separator, header = _find_header(lines)
    if twice := [name for name in sorted(_COLUMNS) if header.count(name) > 1]:
        raise CorpusError(f"the header names the column '{twice[0]}' twice")
    table = csv.reader(lines[above:], delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for cells in table:
            row = [cell.strip() for cell in cells]
            if any(row[len(header) :]):
                raise csv.Error(
                    f"more cells than the header has; quote text that holds {separator!r}"
                )
            if any(row) and list(map(_column, row)) != header:
                named = dict(zip(header, row, strict=False))
                if separator == ";":  # which is what spreadsheets use where decimals have a comma
                    named |= {
                        k: named[k].replace(",", ".") for k in named.keys() & {"start", "end"}
                    }
                yield above + table.line_num, named
    except csv.Error as error:
        raise CorpusError(f"line {above + table.line_num}: {error}") from None


def _find_header(lines: list[str]) -> tuple[int, str, list[str]]:
    for (index, line), separator in product(enumerate(lines[:_MAX_TITLE_LINES]), ",\t;|"):
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        if set(names := list(map(_column, cells))) >= _REQUIRED:
            return index, separator, names
    raise CorpusError("no header line names the columns 'video' and 'text'")


def _column(heading: str) -> str:
    return heading.strip().lower().replace(" ", "_")


def _clip(row: Row, folder: Path, wordless: bool) -> Clip:
    if not row.get("video"):
        raise CorpusError("no video is named")
    if not (text := row.get("text")) or not (wordless or words_of(text)):
        raise CorpusError(f"{row['video']} has no text")
    start, end = _seconds(row, "start", 0.0), _seconds(row, "end", math.inf)
    if end <= start:
        raise CorpusError(f"end ({end:g}) is not after start ({start:g})")
    if (mouth := _TRUTH.get(row.get("mouth", "").lower())) is None:
        raise CorpusError(f"mouth is {row['mouth']!r}; write true or false")
    if not re.fullmatch(r"(\d{1,6}(\.0*)?)?", face := row.get("face", "")):
        raise CorpusError(f"face is {face!r}; write a face's number, from 0")
    return Clip(
        video=_path(folder, row["video"]),
        text=text,
        speaker=row.get("speaker", "").lower(),
        language=row.get("language", "").lower(),
        alignment=_path(folder, row["alignment"]) if row.get("alignment") else None,
        start=start,
        end=end,
        mouth=mouth,
        face=int(float(face)) if face else None,
        labelled_by=row.get("labelled_by", ""),
    )


def _path(folder: Path, written: str) -> Path:
    if "\0" in written:
        raise CorpusError(f"{written!r} is not a path")
    return folder / written.replace("\\", "/")


def _seconds(row: Row, name: str, default: float) -> float:
    try:
        if (seconds := float(row.get(name) or default)) >= 0:
            return seconds
    except ValueError:
        pass
    raise CorpusError(f"{name} is {row[name]!r}; write seconds with a decimal point, such as 1.5")
