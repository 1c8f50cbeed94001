"""From a network's outputs to timed sentences."""

from collections.abc import Iterable, Iterator
from enum import StrEnum
from functools import partial
from itertools import pairwise

import numpy as np

from lipread.errors import GrammarError, LipreadError
from lipread.reading.alphabet import Alphabet, Outputs
from lipread.reading.config import Calibration, Declining
from lipread.reading.ctc import best_path, best_prefix
from lipread.reading.declining import Candidate, Found, sift, sift_phrase, weigh
from lipread.reading.grammar import Grammar
from lipread.reading.graph import Search
from lipread.reading.pieces import Pieces
from lipread.reading.search import Span, beam_search, greedy_search
from lipread.reading.transcript import OUTSIDE_GRAMMAR, Segment, Unread, Word
from lipread.reading.viterbi import GrammarSearch, align
from lipread.video.frame import Floats

_CLAUSE = 5.0  # seconds of free speech that are given, or withheld, together
_REACH = 0.2  # seconds that a word may last on each side of the moments that CTC marks

Room = tuple[float, float]


class Method(StrEnum):
    GREEDY = "greedy"
    BEAM = "beam"
    GRAMMAR = "grammar"


class Decoder:
    def __init__(
        self,
        outputs: Outputs,
        fps: float,
        grammar: Grammar | None,
        method: str | None = None,
        declining: Declining | None = None,
        calibration: Calibration | None = None,
        phrases: bool = False,
    ) -> None:
        """With no method, searches the grammar if there is one, and otherwise by beam.

        With `phrases`, each utterance is one of the grammar's sentences.
        """
        if method not in (None, *Method):
            raise LipreadError(f"no decoder is called {method!r}: choose from {', '.join(Method)}")
        self.method = Method(method or (Method.GRAMMAR if grammar else Method.BEAM))
        self.outputs, self.fps, self.declining = outputs, fps, declining
        self.calibration = calibration or Calibration()
        self.grammar = grammar if self.method == Method.GRAMMAR else None
        self.phrases = phrases and self.grammar is not None
        if self.method == Method.GRAMMAR:
            if grammar is None:
                raise GrammarError("this model has no grammar: give one, or use the beam decoder")
            other_cost = np.inf
            if declining and not isinstance(outputs, Alphabet):
                other_cost = declining.other_speech_cost
            self._grammar_search = GrammarSearch(grammar, outputs, other_cost, once=self.phrases)

    def __call__(
        self, log_probs: Floats, start: float, search: Search | None = None
    ) -> Iterator[Segment | Unread]:
        """What was said in an utterance whose first frame is at `start` seconds.

        `search` is the network's own beam search, if it has one.
        """
        found = self.candidates(log_probs, search)
        rooms = _rooms([word for each in found for word in each.words], len(log_probs))
        runs: Iterable[tuple[list[Found], str | None]] = [(each.words, None) for each in found]
        if self.declining and self.phrases:
            runs = [sift_phrase(each, self.declining) for each in found]
        elif self.declining:
            runs = sift(found, len(log_probs), self.declining, self.grammar is not None)
        if not found and self.grammar and self._spells_something(log_probs):
            yield Unread.between(start, start + len(log_probs) / self.fps, OUTSIDE_GRAMMAR)
        for run, reason in runs:
            words = [self._timed(word, rooms[word], start) for word in run]
            yield Unread(words[0].start, words[-1].end, reason) if reason else Segment.of(words)

    def candidates(self, log_probs: Floats, search: Search | None = None) -> list[Candidate]:
        """What the search finds, before anything is withheld."""
        return weigh(self._search(log_probs, search), log_probs, self.outputs)

    def _search(self, log_probs: Floats, search: Search | None) -> list[list[Span]]:
        outputs, greedy = self.outputs, self.method == Method.GREEDY
        if self.method == Method.GRAMMAR:
            return self._grammar_search(log_probs)
        if isinstance(outputs, Alphabet):
            beam = search or partial(best_prefix, log_probs)
            words = outputs.decode(best_path(log_probs) if greedy else beam())
        elif greedy:
            return [spans] if (spans := greedy_search(log_probs, outputs)) else []
        else:
            words = beam_search(log_probs, outputs)
        spans = align(words, log_probs, outputs) if words else []
        if isinstance(outputs, Pieces) and self.declining:
            spans = sorted(spans + outputs.passed_over(spans, log_probs), key=lambda s: s.start)
        if isinstance(outputs, Alphabet):
            return list(_clauses(spans, _CLAUSE * self.fps))
        return [spans] if words else []

    def _spells_something(self, log_probs: Floats) -> bool:
        outputs = self.outputs
        return isinstance(outputs, Alphabet) and bool(outputs.decode(best_path(log_probs)))

    def _timed(self, found: Found, room: Room, origin: float) -> Word:
        """CTC marks only moments, so its words also take the near part of the gaps around them."""
        reach = _REACH * self.fps if isinstance(self.outputs, Alphabet) else 0
        frames = max(found.start - reach, room[0]), min(found.end + reach, room[1])
        start, end = (round(origin + frame / self.fps, 3) for frame in frames)
        return Word(str(found.word), start, end, round(self.calibration(found.support), 3))


def _rooms(words: list[Found], frames: int) -> dict[Found, Room]:
    """Each word's frames, as far as halfway to its neighbours."""
    middles = ((first.end + second.start) / 2 for first, second in pairwise(words))
    return dict(zip(words, pairwise([0, *middles, frames]), strict=False))


def _clauses(spans: list[Span], longest: float) -> Iterator[list[Span]]:
    """Split at the widest gap near the middle, until none lasts more than `longest` frames."""
    if len(spans) > 3 and spans[-1].end - spans[0].start > longest:
        fewest = max(len(spans) // 4, 2)
        cuts = range(fewest, len(spans) - fewest + 1)
        cut = max(cuts, key=lambda at: spans[at].start - spans[at - 1].end)
        yield from _clauses(spans[:cut], longest)
        yield from _clauses(spans[cut:], longest)
    elif spans:
        yield spans
