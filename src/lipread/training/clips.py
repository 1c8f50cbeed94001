"""A clip as training holds it. Its frames wait on disk, so a corpus need not fit in memory."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from lipread.corpus.pack import Label
from lipread.errors import CorpusError
from lipread.reading.search import Span
from lipread.video.frame import Pixels

Stored = Pixels | Path

_MAX_UNSEEN = 0.1  # seconds of a word that may fall outside the frames


def frames_in(stored: Stored) -> Pixels:
    """Roomy crops."""
    return np.load(stored) if isinstance(stored, Path) else stored


@dataclass(slots=True)
class TrainingClip:
    label: Label
    stored: Stored
    length: int  # in frames
    spans: list[Span] | None  # by an alignment file
    features: Path | None = None  # a frozen backbone's, for several views

    @classmethod
    def of(
        cls, label: Label, times: NDArray[np.float64], stored: Stored, fps: float
    ) -> TrainingClip:
        if label.word_times is None:
            return cls(label, stored, len(times), None)
        spans = []
        for word, (start, end) in zip(label.words, label.word_times, strict=True):
            first, last = np.searchsorted(times + 0.5 / fps, [start, end]).tolist()
            if first == len(times) or (end - start) - (last - first) / fps > _MAX_UNSEEN:
                raise CorpusError(f"'{word}' at {start:.2f} s of the video is not seen being said")
            spans.append(Span(word, first, max(last, first + 1)))
        return cls(label, stored, len(times), spans)
