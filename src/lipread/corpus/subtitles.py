"""The timed speech in a file beside a video: SRT, WebVTT, plain text, or LRS2's and LRS3's text."""

import html
import io
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import av

from lipread.errors import CorpusError
from lipread.files import read_text

SUFFIXES = (".srt", ".vtt", ".txt")  # the first that a video has is used
MAX_SECONDS = 10.0  # of a row that is cut from timed words

_DEMUXERS = {".srt": "srt", ".vtt": "webvtt"}
_MARKUP = re.compile(r"<[^<>]*>|\{[^{}]*\}")
_NOT_SPEECH = re.compile(
    r"\[[^\[\]]*\]|\([^()]*\)|^[-\s>]*[A-Z][A-Z\d .']{0,30}:(?=\s)", re.MULTILINE
)
_TIMED_WORD = re.compile(r"^(\S+)[ \t]+(\d+\.?\d*)[ \t]+(\d+\.?\d*)[ \t]+\S+[ \t]*$", re.MULTILINE)
_KARAOKE = re.compile(r"<\d+:\d+:\d+\.\d+><c>")


class Cue(NamedTuple):
    text: str
    start: float = 0.0
    end: float = math.inf


def read_cues(path: Path) -> list[Cue]:
    text = read_text(path, CorpusError)
    if demuxer := _DEMUXERS.get(path.suffix.lower()):
        try:
            return list(_subtitles(text, demuxer))
        except av.FFmpegError as error:
            raise CorpusError(f"{path}: not subtitles in that format") from error
    if not (lrs := re.match(r"\s*Text:(.*)", text, re.IGNORECASE)):
        return [Cue(" ".join(text.split()))]
    words = [Cue(word, float(start), float(end)) for word, start, end in _TIMED_WORD.findall(text)]
    cues = list(_at_pauses(words)) if words and words[-1].end > MAX_SECONDS else [Cue(lrs[1])]
    return [cue._replace(text=" ".join(_MARKUP.sub("", cue.text).split())) for cue in cues]


def _subtitles(text: str, demuxer: str) -> Iterator[Cue]:
    rolls, last = bool(_KARAOKE.search(text)), ""  # YouTube's own captions show a line again
    with av.open(io.BytesIO(text.lstrip().encode()), "r", demuxer) as container:
        for packet in container.demux():
            if packet.pts is None or not (packet.duration and packet.time_base):
                continue
            plain = html.unescape(_MARKUP.sub("", bytes(packet).decode()))
            lines = [line for each in plain.splitlines() if (line := each.strip())]
            new, last = lines[rolls and lines[:1] == [last] :], "".join(lines[-1:])
            said = _NOT_SPEECH.sub("", "\n".join(new))
            start, end = packet.pts, packet.pts + packet.duration
            yield Cue(" ".join(said.split()), *(float(t * packet.time_base) for t in (start, end)))


def _at_pauses(words: list[Cue]) -> Iterator[Cue]:
    """Each run ends at the longest pause in its second half."""
    first = 0
    while first < len(words):
        last = first + 1
        while last < len(words) and words[last].end - words[first].start <= MAX_SECONDS:
            last += 1
        if last < len(words):
            late = range(last, (first + last) // 2, -1)
            last = max(late, key=lambda at: words[at].start - words[at - 1].end)
        text = " ".join(word.text for word in words[first:last])
        yield Cue(text, words[first].start, words[last - 1].end)
        first = last
