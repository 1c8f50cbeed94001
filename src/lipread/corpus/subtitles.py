"""The timed speech in a file beside a video: SRT, WebVTT, plain text, or LRS2's and LRS3's text."""

import html
import math
import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from lipread.errors import CorpusError
from lipread.files import read_text

SUFFIXES = (".srt", ".vtt", ".txt")  # the first that a video has is used
MAX_SECONDS = 10.0  # of a row that is cut from timed words

_TIME = r"((?:\d{1,4}:){1,2}\d{1,2}(?:[.,]\d{1,3})?)"
_TIMING = re.compile(rf"^[ \t]*{_TIME}[ \t]*-->[ \t]*{_TIME}.*$", re.MULTILINE)
# Blocks that are no cue, and the number or name of the next cue.
_BETWEEN_CUES = re.compile(
    r"\n[ \t]*\n(?:NOTE|STYLE|REGION)\b(?:.|\n.)*|\n(?:[ \t]*\n.*|\d+ *)\n\Z"
)
_MARKUP = re.compile(r"<rt>[^<]*|<[^<>]*>|\{[^{}]*\}")
_BRACKETED = re.compile(r"\[[^\[\]]*\]")
_SOUNDS = re.compile(r"[(\uff08][^()\uff08\uff09]*[)\uff09]|[♪♫][^♪♫]*[♪♫]?")
_SPEAKER = re.compile(r"^[-> ]*(\w[\w .']{0,30}):(?=\s)", re.MULTILINE)
_TIMED_WORD = re.compile(r"^(\S+)[ \t]+(\d+\.?\d*)[ \t]+(\d+\.?\d*)[ \t]+\S+[ \t]*$", re.MULTILINE)


class Cue(NamedTuple):
    text: str
    start: float = 0.0
    end: float = math.inf


def read_cues(path: Path) -> list[Cue]:
    text = read_text(path, CorpusError)
    if path.suffix.lower() != ".txt":
        cues = _subtitles(text)
        if len(cues) < text.count("-->"):
            raise CorpusError(f"{path}: a line with --> is not like 00:00:01.000 --> 00:00:02.500")
    elif lrs := re.match(r"\s*Text:(.*)", text, re.IGNORECASE):
        words = [Cue(word, float(a), float(b)) for word, a, b in _TIMED_WORD.findall(text)]
        cues = list(_at_pauses(words)) if words and words[-1].end > MAX_SECONDS else [Cue(lrs[1])]
    else:
        cues = [Cue(text)]
    spoken = (_BRACKETED.sub("", _MARKUP.sub("", cue.text)).split() for cue in cues)
    return [cue._replace(text=" ".join(said)) for cue, said in zip(cues, spoken, strict=True)]


def _subtitles(text: str) -> list[Cue]:
    """By their timing lines, since people leave blank lines anywhere."""
    _, *parts = _TIMING.split(text)
    bodies = [_BETWEEN_CUES.sub("", body) for body in parts[2:-1:3]]
    bodies += [_BETWEEN_CUES.sub("", body.rstrip()) for body in parts[-1:]]
    plain = (html.unescape(_MARKUP.sub("", body)).replace("\\N", "\n") for body in bodies)
    shown = [[line for each in body.splitlines() if (line := each.strip())] for body in plain]
    cues = []
    for lines, start, end in zip(_unrolled(shown), parts[::3], parts[1::3], strict=True):
        said = _SPEAKER.sub(lambda name: "" if name[1].isupper() else name[0], "\n".join(lines))
        cues.append(Cue(_SOUNDS.sub("", said), _seconds(start), _seconds(end)))
    return cues


def _unrolled(shown: list[list[str]]) -> list[list[str]]:
    """Captions that scroll, as YouTube's own do, begin with the line that the last ended on."""
    again = [False, *(bool(now) and now[:1] == last[-1:] for last, now in pairwise(shown))]
    pairs = list(zip(shown, again, strict=False))
    rolls = 2 * sum(again) >= len(shown) and any(lines[1:] for lines, old in pairs if old)
    return [lines[rolls and old :] for lines, old in pairs]


def _seconds(time: str) -> float:
    units = reversed(time.replace(",", ".").split(":"))
    return round(sum(float(count) * 60.0**power for power, count in enumerate(units)), 3)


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
