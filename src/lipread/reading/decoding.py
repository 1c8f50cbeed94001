"""From a network's outputs to timed sentences, withholding what the outputs do not support."""

from collections.abc import Iterator
from enum import StrEnum
from itertools import groupby

import numpy as np

from lipread.errors import GrammarError, LipreadError
from lipread.reading.config import Declining
from lipread.reading.grammar import Grammar
from lipread.reading.lexicon import Lexicon
from lipread.reading.search import Span, beam_search, greedy_search
from lipread.reading.transcript import OUTSIDE_GRAMMAR, UNSURE, Segment, Unread, Word
from lipread.reading.viterbi import OTHER_SPEECH, GrammarSearch, align
from lipread.video.frame import Floats

_EDGE_FRAMES = 2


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
            words = [self._word(span, log_probs, start) for span in spans]
            if spans[0].word == OTHER_SPEECH:
                yield Unread(words[0].start, words[-1].end, OUTSIDE_GRAMMAR)
            elif self.declining:
                yield from self._withhold(words, spans, len(log_probs), self.declining)
            else:
                yield Segment.of(words)

    def _withhold(
        self, words: list[Word], spans: list[Span], frames: int, floors: Declining
    ) -> Iterator[Segment | Unread]:
        """A grammar supplies a word wherever it needs one, whether or not the lips made it."""
        free = self.method != Method.GRAMMAR
        if Segment.of(words).confidence < (floors.min_free_confidence if free else floors.min_confidence):
            yield Unread(words[0].start, words[-1].end, UNSURE)
            return
        # Where video is cut in mid-sentence, the missing words get squeezed in beside the cut.
        unsure_edge = [word.probability < floors.min_edge_probability for word in words]
        lead = _run_length(unsure_edge) if spans[0].start <= _EDGE_FRAMES else 0
        tail = _run_length(unsure_edge[::-1]) if spans[-1].end >= frames - _EDGE_FRAMES else 0
        unseen = {*words[:lead], *words[len(words) - tail :]}
        unseen |= {word for word in words if word.probability < floors.min_word_probability}
        for withheld, group in groupby(words, key=unseen.__contains__):
            run = list(group)
            yield Unread(run[0].start, run[-1].end, UNSURE) if withheld else Segment.of(run)

    def _search(self, log_probs: Floats) -> list[list[Span]]:
        if self.method == Method.GREEDY:
            return [spans] if (spans := greedy_search(log_probs, self.lexicon)) else []
        if self.method == Method.BEAM:
            words = beam_search(log_probs, self.lexicon)
            return [align(words, log_probs, self.lexicon)] if words else []
        return self._grammar_search(log_probs)

    def _word(self, span: Span, log_probs: Floats, origin: float) -> Word:
        """Its probability is the network's own, so a narrower grammar never makes it look surer."""
        units = self.lexicon.units.get(span.word, range(0))
        chances = np.exp(log_probs[span.start : span.end, units.start : units.stop]).sum(axis=1)
        start, end = (round(origin + frame / self.fps, 3) for frame in (span.start, span.end))
        return Word(span.word, start, end, round(float(chances.mean()), 3))


def _run_length(flags: list[bool]) -> int:
    return [*flags, False].index(False)
