"""From a network's outputs to timed sentences, withholding those that the outputs do not support."""

from collections.abc import Iterator
from enum import StrEnum
from statistics import fmean

import numpy as np

from lipread.errors import GrammarError, LipreadError
from lipread.reading.config import Declining
from lipread.reading.grammar import Grammar
from lipread.reading.lexicon import Lexicon
from lipread.reading.search import Span, beam_search, greedy_search
from lipread.reading.transcript import Segment, Unread, Word
from lipread.reading.viterbi import OTHER_SPEECH, GrammarSearch, align
from lipread.video.frame import Floats

OUTSIDE_GRAMMAR = "the lips move, but not in a sentence that this model's grammar allows"
UNSURE = "the lips move, but no reading is likely enough"


class Method(StrEnum):
    GREEDY = "greedy"
    BEAM = "beam"
    GRAMMAR = "grammar"


class Decoder:
    def __init__(
        self,
        lexicon: Lexicon,
        fps: float,
        grammar: Grammar | None,
        method: str | None = None,
        declining: Declining | None = None,
    ) -> None:
        """With no method, searches the grammar if there is one, and otherwise by beam."""
        if method not in (None, *Method):
            raise LipreadError(f"no decoder is called {method!r}: choose from {', '.join(Method)}")
        self.method = Method(method or (Method.GRAMMAR if grammar else Method.BEAM))
        self.lexicon, self.fps, self.declining = lexicon, fps, declining
        if self.method == Method.GRAMMAR:
            if grammar is None:
                raise GrammarError("this model has no grammar: give one, or use the beam decoder")
            other_cost = declining.other_speech_cost if declining else np.inf
            self._grammar_search = GrammarSearch(grammar, lexicon, other_cost)

    def __call__(self, log_probs: Floats, start: float) -> Iterator[Segment | Unread]:
        """What was said in an utterance whose first frame is at `start` seconds."""
        for spans in self._search(log_probs):
            times = [self._times(span, start) for span in spans]
            first, last = times[0][0], times[-1][1]
            if spans[0].word == OTHER_SPEECH:
                yield Unread(first, last, OUTSIDE_GRAMMAR)
                continue
            chances, costs = zip(*(self._weigh(span, log_probs) for span in spans), strict=True)
            if self.declining and max(costs) > self.declining.max_word_cost:
                yield Unread(
                    first, last, OUTSIDE_GRAMMAR if self.method == Method.GRAMMAR else UNSURE
                )
            elif self.declining and fmean(chances) < self.declining.min_confidence:
                yield Unread(first, last, UNSURE)
            else:
                words = [
                    Word(span.word, *when, round(chance, 3))
                    for span, when, chance in zip(spans, times, chances, strict=True)
                ]
                text = " ".join(span.word for span in spans)
                yield Segment(first, last, 0, text, round(fmean(chances), 3), words)

    def _search(self, log_probs: Floats) -> list[list[Span]]:
        if self.method == Method.GREEDY:
            return [spans] if (spans := greedy_search(log_probs, self.lexicon)) else []
        if self.method == Method.BEAM:
            words = beam_search(log_probs, self.lexicon)
            path = align(words, log_probs, self.lexicon) if words else None
        else:
            path = self._grammar_search(log_probs)
        return path.sentences if path else []

    def _times(self, span: Span, start: float) -> tuple[float, float]:
        return round(start + span.start / self.fps, 3), round(start + span.end / self.fps, 3)

    def _weigh(self, span: Span, log_probs: Floats) -> tuple[float, float]:
        """The word's mean probability over its frames, and how far it trails their best outputs.

        Neither depends on the grammar, so narrowing that never makes a word look surer.
        """
        units = self.lexicon.units[span.word]
        frames = log_probs[span.start : span.end]
        own = frames[:, units.start : units.stop]
        chance = np.exp(own).sum(axis=1).mean()
        return float(chance), float((frames.max(axis=1) - own.max(axis=1)).sum())
