"""A transcript as text, JSON, subtitles or a table."""

import csv
import html
import io
import json
import textwrap
from collections.abc import Iterator
from dataclasses import asdict
from typing import Literal

from lipread.reading.transcript import Transcript, Unread, Word

_TSV_HEADER = "file\tsegment\tstart\tend\tword\tprobability\n"

_TOUCHING = 0.1  # seconds
_LINE_WIDTH = 42
_LINES_PER_CUE = 2

Format = Literal["txt", "json", "srt", "vtt", "tsv"]


def render(transcript: Transcript, format: Format, file: str = "") -> str:
    """The whole of one output file. `file` names the input, in JSON and TSV."""
    match format:
        case "txt":
            return "".join(" ".join(line) + "\n" for line in _text_lines(transcript))
        case "json":
            record = {"file": file, "text": transcript.text, **asdict(transcript)}
            return json.dumps(record, ensure_ascii=False) + "\n"
        case "srt":
            return "".join(
                f"{number}\n{_clock(start, ',')} --> {_clock(end, ',')}\n{text}\n\n"
                for number, (start, end, text) in enumerate(_cues(transcript), 1)
            )
        case "vtt":
            return "WEBVTT\n\n" + "".join(
                f"{_clock(start, '.')} --> {_clock(end, '.')}\n{html.escape(text, False)}\n\n"
                for start, end, text in _cues(transcript)
            )
        case "tsv":
            table = io.StringIO()
            csv.writer(table, "excel-tab", lineterminator="\n").writerows(_rows(transcript, file))
            return _TSV_HEADER + table.getvalue()


def render_among_others(transcript: Transcript, format: Format, file: str, first: bool) -> str:
    """One input's share of a stream that holds several."""
    whole = render(transcript, format, file)
    if format == "txt":
        return "".join(f"{file}: {line}\n" for line in whole.splitlines() or [""])
    return whole if first else whole.removeprefix(_TSV_HEADER)


def _text_lines(transcript: Transcript) -> list[list[str]]:
    """A line for each sentence. An unread stretch shares the line of the words that it touches."""
    lines: list[list[str]] = []
    last = None
    for part in transcript.parts:
        if not last or type(last) is type(part) or part.start - last.end > _TOUCHING:
            lines.append([])
        lines[-1].append(part.text)
        last = part
    return lines


def _cues(transcript: Transcript) -> Iterator[tuple[float, float, str]]:
    for part in transcript.parts:
        if isinstance(part, Unread):
            yield part.start, part.end, part.text
            continue
        cues: list[list[Word]] = []
        for word in part.words:
            if not cues or len(_lines([*cues[-1], word])) > _LINES_PER_CUE:
                cues.append([])
            cues[-1].append(word)
        yield from ((cue[0].start, cue[-1].end, "\n".join(_lines(cue))) for cue in cues)


def _lines(words: list[Word]) -> list[str]:
    return textwrap.wrap(" ".join(word.word for word in words), _LINE_WIDTH)


def _clock(seconds: float, decimal_mark: str) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}".replace(
        ".", decimal_mark
    )


def _rows(transcript: Transcript, file: str) -> Iterator[list[object]]:
    if file.lstrip().startswith(("=", "+", "-", "@")):
        file = f"./{file}"  # the same file, but no formula to a spreadsheet
    for number, part in enumerate(transcript.parts, 1):
        if isinstance(part, Unread):
            yield [file, number, part.start, part.end, part.text, ""]
        else:
            yield from ([file, number, w.start, w.end, w.word, w.probability] for w in part.words)
