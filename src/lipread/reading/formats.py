"""Results as text, JSON, subtitles or a table, written as they come."""

import csv
import html
import io
import json
import textwrap
from collections.abc import Iterator
from dataclasses import asdict
from typing import Literal

from lipread.reading.transcript import Part, Segment, Transcript, Unread, Word, joined

HEADERS = {"vtt": "WEBVTT\n\n", "tsv": "file\tsegment\tstart\tend\tword\tprobability\tface\n"}

_TOUCHING = 0.1  # seconds
_LINE_WIDTH = 42
_LINES_PER_CUE = 2

Format = Literal["txt", "json", "srt", "vtt", "tsv"]


def render(transcript: Transcript, format: Format, file: str = "", name_faces: bool = False) -> str:
    """The whole of one output file. `file` names the input, in JSON and TSV."""
    printer = Printer(format, file)
    body = printer.add(transcript.parts, name_faces) + printer.finish(transcript)
    return HEADERS.get(format, "") + body


class Printer:
    """One input's output, less the format's header. Speech that gives no words prints only JSON."""

    def __init__(self, format: Format, file: str = "", among_others: bool = False) -> None:
        # In a locale that is not UTF-8, Python keeps a UTF-8 name's bytes as escapes.
        self.file = file.encode("utf-8", "surrogateescape").decode("utf-8", "surrogateescape")
        self.format = format
        self._prefix = f"{self.file}: " if among_others else ""
        self._name_faces = False
        self._held: list[Part] = []  # unread stretches, which the next may join
        self._count = 0  # of the cues or parts printed

    def add(self, parts: list[Part], name_faces: bool = False) -> str:
        """The text up to the last segment, and any unread stretch that touches it."""
        self._name_faces = name_faces
        by_face = name_faces or self.format == "tsv"
        lines = _text_lines(joined(self._held + parts, lambda gap: gap.face if by_face else None))
        self._held = []
        while lines and not any(isinstance(part, Segment) for part in lines[-1]):
            self._held[:0] = lines.pop()
        return self._print(lines)

    def finish(self, transcript: Transcript) -> str:
        if self.format == "json":
            record = {"file": self.file, "text": transcript.text, **asdict(transcript)}
            del record["start"]
            return json.dumps(record, ensure_ascii=False) + "\n"
        if transcript.failure:
            return ""
        is_blank = self.format == "txt" and self._prefix and not self._count and not self._held
        return self._print([[]] if is_blank else _text_lines(self._held))

    def _print(self, lines: list[list[Part]]) -> str:
        parts = [part for line in lines for part in line]
        match self.format:
            case "json":
                return ""
            case "txt":
                self._count += len(parts)
                return "".join(f"{self._prefix}{self._line(line)}\n" for line in lines)
            case "srt" | "vtt":
                return "".join(self._cue(*cue) for part in parts for cue in self._cues(part))
            case "tsv":
                table = io.StringIO()
                rows = (row for part in parts for row in self._rows(part))
                csv.writer(table, "excel-tab", lineterminator="\n").writerows(rows)
                return table.getvalue()

    def _label(self, parts: list[Part]) -> str:
        faces = [part.face for part in parts if part.face is not None]
        return f"[face {faces[0]}] " if faces and self._name_faces else ""

    def _line(self, parts: list[Part]) -> str:
        return self._label(parts) + " ".join(part.text for part in parts)

    def _cues(self, part: Part) -> Iterator[tuple[float, float, str]]:
        if isinstance(part, Unread):
            yield part.start, max(part.end, part.start + _TOUCHING), self._line([part])
            return

        def lines(words: list[Word]) -> list[str]:
            text = self._label([part]) + " ".join(word.word for word in words)
            return textwrap.wrap(text, _LINE_WIDTH)

        cues: list[list[Word]] = []
        for word in part.words:
            if not cues or len(lines([*cues[-1], word])) > _LINES_PER_CUE:
                cues.append([])
            cues[-1].append(word)
        yield from ((cue[0].start, cue[-1].end, "\n".join(lines(cue))) for cue in cues)

    def _cue(self, start: float, end: float, text: str) -> str:
        self._count += 1
        times = f"{_clock(start)} --> {_clock(end)}"
        if self.format == "vtt":
            return f"{times}\n{html.escape(text, False)}\n\n"
        return f"{self._count}\n{times.replace('.', ',')}\n{text}\n\n"

    def _rows(self, part: Part) -> list[list[object]]:
        self._count += 1
        is_formula = self.file.lstrip().startswith(("=", "+", "-", "@"))  # to a spreadsheet
        source = [f"./{self.file}" if is_formula else self.file, self._count]
        if isinstance(part, Unread):
            return [[*source, part.start, part.end, part.text, "", part.face]]
        return [[*source, w.start, w.end, w.word, w.probability, part.face] for w in part.words]


def _text_lines(parts: list[Part]) -> list[list[Part]]:
    """A line for each sentence. An unread stretch shares the line of its face's words beside it."""
    lines: list[list[Part]] = []
    for part in parts:
        line = lines[-1] if lines else []
        faces = {each.face for each in (*line, part)} - {None}
        is_apart = not line or part.start - line[-1].end > _TOUCHING
        if is_apart or type(line[-1]) is type(part) or len(faces) > 1:
            lines.append([])
        lines[-1].append(part)
    return lines


def _clock(seconds: float) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
