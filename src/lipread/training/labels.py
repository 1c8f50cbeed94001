"""Give every frame of every clip its unit, and derive the units themselves from the data."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from lipread.corpus.cache import decompress
from lipread.corpus.pack import CroppedClip
from lipread.errors import CorpusError
from lipread.reading.lexicon import FRAMES_PER_PART, SILENCE, Lexicon
from lipread.reading.search import Span
from lipread.reading.viterbi import align_parts
from lipread.video.frame import Floats, Pixels

Units = NDArray[np.int64]

_MAX_PARTS = 12
_MAX_UNSEEN = 0.1  # seconds of a word that may fall outside the frames
_LEEWAY = 2  # frames by which the lips may lead or lag the sound that a file aligned


@dataclass
class LabelledClip:
    frames: Pixels
    speaker: str
    spans: list[Span]
    aligned: bool  # by a file; otherwise the spans are a guess that training improves
    units: Units = field(init=False)

    @classmethod
    def of(cls, clip: CroppedClip, fps: float) -> "LabelledClip":
        try:
            times, frames = decompress(clip.compressed)
            if len(frames) < 2 * len(clip.words):
                raise CorpusError(f"{len(frames)} frames are too few for {len(clip.words)} words")
            if clip.word_times is None:
                return cls(frames, clip.speaker, _guess_spans(clip.words, frames), aligned=False)
            spans = []
            for word, (start, end) in zip(clip.words, clip.word_times, strict=True):
                first, last = np.searchsorted(times + 0.5 / fps, [start, end]).tolist()
                if first == len(times) or (end - start) - (last - first) / fps > _MAX_UNSEEN:
                    raise CorpusError(
                        f"'{word}' at {start:.2f} s of the video is not seen being said"
                    )
                spans.append(Span(word, first, max(last, first + 1)))
            return cls(frames, clip.speaker, spans, aligned=True)
        except CorpusError as error:
            raise CorpusError(f"{clip.name}: {error}") from None

    @cached_property
    def mean_frame(self) -> Floats:
        return np.asarray(self.frames.mean(axis=0, dtype=np.float32))

    def label_evenly(self, lexicon: Lexicon) -> None:
        """Share each word's frames equally among its parts."""
        self.units = np.full(len(self.frames), SILENCE)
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
        edges_of_words = align_parts([span.word for span in self.spans], scores, lexicon)
        if not edges_of_words:
            return
        self.units = np.full(len(self.frames), SILENCE)
        for index, edges in enumerate(edges_of_words):
            word = self.spans[index].word
            self.units[edges[0] : edges[-1]] = np.repeat(lexicon.units[word], np.diff(edges))
            if not self.aligned:
                self.spans[index] = Span(word, edges[0], edges[-1])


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
