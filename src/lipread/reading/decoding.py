"""From a network's outputs to timed sentences, withholding what the outputs do not support."""

from collections.abc import Iterator
from enum import StrEnum
from itertools import groupby, takewhile

import numpy as np

from lipread.errors import GrammarError, LipreadError
from lipread.reading.config import Declining
from lipread.reading.grammar import Grammar
from lipread.reading.lexicon import Lexicon
from lipread.reading.search import Span, beam_search, greedy_search
from lipread.reading.transcript import OUTSIDE_GRAMMAR, UNSURE, Segment, Unread, Word
from lipread.reading.viterbi import OTHER_SPEECH, GrammarSearch, align
from lipread.video.frame import Floats

_EDGE = 0.1  # seconds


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
        sentences = [
            Segment.of([self._word(span, log_probs, start) for span in spans])
            for spans in self._search(log_probs)
        ]
        if not self.declining:
            yield from sentences
            return
        floor = self._confidence_floor(sentences, self.declining)
        for sentence in sentences:
            if sentence.text == OTHER_SPEECH:
                yield Unread(sentence.start, sentence.end, OUTSIDE_GRAMMAR)
            elif sentence.confidence < floor:
                yield Unread(sentence.start, sentence.end, UNSURE)
            else:
                end = start + len(log_probs) / self.fps
                yield from _without_unseen_words(sentence.words, start, end, self.declining)

    def _confidence_floor(self, sentences: list[Segment], floors: Declining) -> float:
        """Fitting a grammar is evidence, except amid other speech, some of which always will."""
        fitting = sum(s.end - s.start for s in sentences if s.confidence >= floors.min_confidence)
        if self.method == Method.GRAMMAR and 2 * fitting >= sum(s.end - s.start for s in sentences):
            return floors.min_confidence
        return floors.min_free_confidence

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


def _without_unseen_words(
    words: list[Word], start: float, end: float, floors: Declining
) -> Iterator[Segment | Unread]:
    """A grammar supplies a word wherever it needs one, whether or not the lips made it."""
    unseen = {word for word in words if word.probability < floors.min_word_probability}
    # Where video is cut in mid-sentence, the missing words get squeezed in beside the cut.
    for margin, inwards in (words[0].start - start, words), (end - words[-1].end, words[::-1]):
        if margin < _EDGE:
            unseen.update(takewhile(lambda w: w.probability < floors.min_edge_probability, inwards))
    for withheld, group in groupby(words, key=unseen.__contains__):
        run = list(group)
        yield Unread(run[0].start, run[-1].end, UNSURE) if withheld else Segment.of(run)
