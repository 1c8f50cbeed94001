"""Word alignment files: lines of start, end and word."""

from pathlib import Path

from lipread.errors import CorpusError
from lipread.files import read_text
from lipread.text import words_of

_PAUSES: tuple[list[str], ...] = (["sil"], ["sp"], [])
_ALIGN_TICKS_PER_SECOND = 25_000


def read_word_times(path: Path, words: list[str]) -> list[tuple[float, float]]:
    """Each word's start and end in seconds. A `.align` file counts ticks, any other seconds."""
    unit = _ALIGN_TICKS_PER_SECOND if path.suffix.lower() == ".align" else 1
    found: list[str] = []
    times: list[tuple[float, float]] = []
    for number, line in enumerate(read_text(path, CorpusError).splitlines(), 1):
        if not (fields := line.split()):
            continue
        try:
            start, end = (float(field) / unit for field in fields[:2])
        except ValueError:
            raise CorpusError(f"{path}: line {number} is not 'start end word'") from None
        label = words_of(" ".join(fields[2:]))
        if label in _PAUSES and (not label or label != words[len(found) : len(found) + 1]):
            continue
        if not (times[-1][0] if times else 0) <= start < end < float("inf"):
            raise CorpusError(f"{path}: line {number}: the times do not run forwards")
        found += label
        step = (end - start) / len(label)
        times += [(start + step * index, start + step * (index + 1)) for index in range(len(label))]
    if found != words:
        raise CorpusError(f"{path}: its words, '{' '.join(found)}', are not the clip's text")
    return times
