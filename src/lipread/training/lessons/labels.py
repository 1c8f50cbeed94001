"""Give every frame of every clip its unit, and derive the units themselves from the data."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from lipread.reading.lexicon import FRAMES_PER_PART, SILENCE, Lexicon
from lipread.reading.search import Span
from lipread.reading.viterbi import align_parts
from lipread.training.clips import Stored, TrainingClip, frames_in
from lipread.video.frame import Floats, Pixels

Units = NDArray[np.int64]

_MAX_PARTS = 12
_STILLNESS = 5.0  # in log probability, for silence before and after the motion
_LEEWAY = 2  # frames by which the lips may lead or lag the sound that a file aligned


@dataclass
class LabelledClip:
    stored: Stored
    length: int
    speaker: str
    spans: list[Span]
    aligned: bool  # by a file; otherwise the spans are a guess that training improves
    units: Units = field(init=False)

    def __post_init__(self) -> None:
        self._moving = slice(self.spans[0].start, self.spans[-1].end)

    @classmethod
    def of(cls, clip: TrainingClip) -> LabelledClip:
        spans = clip.spans or _guess_spans(clip.label.words, frames_in(clip.stored))
        return cls(clip.stored, clip.length, clip.label.speaker, spans, clip.spans is not None)

    @property
    def frames(self) -> Pixels:
        return frames_in(self.stored)

    def label_evenly(self, lexicon: Lexicon) -> None:
        """Share each word's frames equally among its parts."""
        self.units = np.full(self.length, SILENCE)
        for word, start, end in self.spans:
            units = lexicon.units[word]
            progress = (np.arange(end - start) + 0.5) / (end - start)
            self.units[start:end] = units.start + (progress * len(units)).astype(int)

    def realign(self, scores: Floats, lexicon: Lexicon) -> None:
        """Move each word's parts to where the network sees them, if there are frames enough."""
        if self.aligned:
            expected = np.zeros(scores.shape, bool)
            expected[:, SILENCE] = True
            for word, start, end in self.spans:
                expected[start + _LEEWAY : max(end - _LEEWAY, 0), SILENCE] = False
                expected[max(start - _LEEWAY, 0) : end + _LEEWAY, lexicon.units[word]] = True
            scores = np.where(expected, scores, scores - 9)
        else:  # or the first and last words creep outwards, until no silence is left to learn
            scores = scores.copy()
            scores[: self._moving.start, SILENCE] += _STILLNESS
            scores[self._moving.stop :, SILENCE] += _STILLNESS
        words = [span.word for span in self.spans]
        if edges := align_parts(words, scores, lexicon):
            self.units = _units_between(words, edges, self.length, lexicon)
            if not self.aligned:
                self.spans = [Span(w, at[0], at[-1]) for w, at in zip(words, edges, strict=True)]


def units_seen(words: list[str], scores: Floats, lexicon: Lexicon) -> Units | None:
    """Each frame's unit on the best path through the words, if there is such a path."""
    edges = all(map(lexicon.chains, words)) and align_parts(words, scores, lexicon)
    return _units_between(words, edges, len(scores), lexicon) if edges else None


def count_parts(clips: list[LabelledClip]) -> dict[str, int]:
    """How many units each word gets: about one for each two frames that it usually lasts."""
    lengths = defaultdict(list)
    for clip in clips:
        for word, start, end in clip.spans:
            lengths[word].append(end - start)
    return {
        word: int(np.clip(round(np.median(lengths[word]) / FRAMES_PER_PART), 1, _MAX_PARTS))
        for word in sorted(lengths)
    }


def count_frames(clips: list[LabelledClip], lexicon: Lexicon) -> Units:
    """For each unit; one more than the truth, so that none is zero."""
    return np.bincount(np.concatenate([clip.units for clip in clips]), minlength=len(lexicon)) + 1


def _units_between(
    words: list[str], edges: list[list[int]], length: int, lexicon: Lexicon
) -> Units:
    units = np.full(length, SILENCE)
    for word, at in zip(words, edges, strict=True):
        units[at[0] : at[-1]] = np.repeat(lexicon.units[word], np.diff(at))
    return units


def _guess_spans(words: list[str], frames: Pixels) -> list[Span]:
    """Spread the words, by their length in letters, over the frames with most of the motion."""
    motion = np.square(np.diff(frames.astype(np.float32), axis=0)).mean(axis=(1, 2)).cumsum()
    start, end = np.searchsorted(motion, [0.06 * motion[-1], 0.94 * motion[-1]]) + 1
    if end - start < 2 * len(words):
        start, end = 0, len(frames)
    shares = np.cumsum([0, *(len(word) + 2 for word in words)])
    spare = (end - start - len(words)) * shares / shares[-1]
    edges = (start + np.arange(len(shares)) + spare).round().astype(int).tolist()
    return [Span(word, *span) for word, span in zip(words, pairwise(edges), strict=True)]
