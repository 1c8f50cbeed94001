"""Weigh what a search found against the network's outputs, and withhold what they do not support.

A grammar makes a sentence of anything, so none of this evidence comes from the grammar.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, groupby, pairwise
from statistics import fmean
from typing import NamedTuple

import numpy as np

from lipread.reading.alphabet import Outputs
from lipread.reading.config import Declining
from lipread.reading.search import Span
from lipread.reading.transcript import CUT_OFF, OUTSIDE_GRAMMAR, UNSURE
from lipread.reading.viterbi import CUT, OTHER_SPEECH
from lipread.video.frame import Floats

_DOUBT = 2.0  # in log probability: a rival word that leads by less is no sign of misfit
_EDGE = 2  # frames from the first or last, within which a word may have been cut
_PHRASE_MISFIT = 1.0  # summed over its frames
_NEAR = 10  # frames
_FAINT = 0.1  # the support of a word that may be there only because the grammar needs it


class Found(NamedTuple):
    word: str
    start: int
    end: int
    support: float  # the network's own probability for the word
    hurried: bool  # it lasts under three quarters of its usual time


@dataclass(frozen=True)
class Candidate:
    """A sentence, the part of one that a cut leaves, or a stretch of other speech."""

    words: list[Found]
    misfit: float  # how far the network preferred different words, for each frame of these
    cuts: set[int]  # 0 if it lacks its start, and -1 if it lacks its end

    @property
    def support(self) -> float:
        return fmean(word.support for word in self.words)

    @property
    def is_outside_grammar(self) -> bool:
        """So is a part of a sentence that only a faint word, beyond a pause, ties to the cut."""
        pauses = [second.start > first.end for first, second in pairwise(self.words)] or [False]
        stranded = (self.words[side].support < _FAINT and pauses[side] for side in self.cuts)
        return self.words[0].word == OTHER_SPEECH or any(stranded)

    def casts_doubt_on(self, other: Candidate) -> bool:
        """Once withheld, it does if it is near, unless a cut plainly explains it."""
        if any(self.words[side].support >= _FAINT for side in self.cuts):
            return False
        start = max(self.words[0].start, other.words[0].start)
        return start - min(self.words[-1].end, other.words[-1].end) < _NEAR


def path_posteriors(spans: Iterable[Span], chances: Floats, outputs: Outputs) -> Floats:
    """Return each frame's probability of the word aligned to it, or of silence between words."""
    posteriors = chances[:, 0].copy()
    for word, start, end in spans:
        posteriors[start:end] = chances[start:end, outputs.columns(word)].max(axis=1)
    return posteriors


def weigh(sentences: list[list[Span]], log_probs: Floats, outputs: Outputs) -> list[Candidate]:
    """Each sentence also answers for the supposed silence, as far as halfway to its neighbours."""
    chances = outputs.chances(log_probs)
    chosen = path_posteriors(chain.from_iterable(sentences), chances, outputs)
    leads = (np.log(chances.max(axis=1) / (chosen + 1e-9)) - _DOUBT).clip(0)
    middles = [(first[-1].end + second[0].start) // 2 for first, second in pairwise(sentences)]

    def found(spans: list[Span], first: int, last: int) -> Iterator[Found]:
        ends, starts = [first, *(s.end for s in spans)], [*(s.start for s in spans[1:]), last]
        for (word, start, end), before, after in zip(spans, ends, starts, strict=False):
            if word != CUT:
                support = outputs.support(word, chances, slice(start, end), slice(before, after))
                hurried = end - start < 0.75 * outputs.usual_frames(word)
                yield Found(word, start, end, support, hurried)

    return [
        Candidate(
            list(found(spans, first, last)),
            float(leads[first:last].sum()) / sum(end - start for _, start, end in spans),
            {side for side in (0, -1) if spans[side].word == CUT},
        )
        for spans, (first, last) in zip(
            sentences, pairwise([0, *middles, len(leads)]), strict=False
        )
    ]


def sift(
    candidates: list[Candidate], frames: int, floors: Declining, by_grammar: bool
) -> Iterator[tuple[list[Found], str | None]]:
    """Runs of words, each with the reason to withhold it, if there is one."""
    intact = [_clear_of_cuts(candidate, frames, floors) for candidate in candidates]
    faults = [_fault(*pair, floors, by_grammar) for pair in zip(candidates, intact, strict=True)]
    if by_grammar:
        faults = _with_doubt_spread(faults, candidates, floors)
    for candidate, words, fault in zip(candidates, intact, faults, strict=True):
        reasons: dict[Found, str | None] = dict.fromkeys(candidate.words, fault or CUT_OFF)
        if not fault:
            reasons |= {w: UNSURE if w.support < floors.min_word_support else None for w in words}
        for reason, run in groupby(candidate.words, key=reasons.get):
            yield list(run), reason


def _with_doubt_spread(
    first_hand: list[str | None], candidates: list[Candidate], floors: Declining
) -> list[str | None]:
    """Some of any other speech will fit the grammar, so doubt spreads from it, both ways.

    At second hand it takes a sentence that is weak as a whole, or one slip would sink a long run.
    """
    neighbours, faults = list(pairwise(range(len(candidates)))), list(first_hand)
    for source, target in [*neighbours, *(pair[::-1] for pair in reversed(neighbours))]:
        supports = [word.support for word in candidates[target].words]
        doubtful = (min if first_hand[source] else fmean)(supports) < floors.min_free_support
        if faults[source] and doubtful and candidates[source].casts_doubt_on(candidates[target]):
            faults[target] = OUTSIDE_GRAMMAR
    if 1 < sum(map(bool, faults)) > len(faults) / 2:  # mostly other speech: weak fits are chance
        weak = (candidate.support < floors.min_free_support for candidate in candidates)
        faults = [f or (OUTSIDE_GRAMMAR if w else None) for f, w in zip(faults, weak, strict=True)]
    return faults


def sift_phrase(candidate: Candidate, floors: Declining) -> tuple[list[Found], str | None]:
    """A phrase is given whole or not at all: one symbol more or less may make it another."""
    words = candidate.words
    if candidate.misfit * sum(word.end - word.start for word in words) > _PHRASE_MISFIT:
        return words, OUTSIDE_GRAMMAR
    return words, UNSURE if min(word.support for word in words) < floors.min_support else None


def _clear_of_cuts(candidate: Candidate, frames: int, floors: Declining) -> list[Found]:
    """Its words, less those that the start or end of the view may have cut, or squeezed in."""

    def suspects(side: int, margin: int, inwards: list[Found]) -> int:
        if margin > _EDGE:
            return 0
        outer = inwards[0]
        edge = side in candidate.cuts or outer.hurried or outer.support < floors.min_edge_support
        squeezed = [count for count, word in enumerate(inwards[:3], 1) if word.support < _FAINT]
        return max([int(edge), *squeezed])

    words = candidate.words
    last = len(words) - suspects(-1, frames - words[-1].end, words[::-1])
    return words[suspects(0, words[0].start, words) : last]


def _fault(
    candidate: Candidate, intact: list[Found], floors: Declining, by_grammar: bool
) -> str | None:
    """Only a whole sentence gains credit from fitting a grammar."""
    if by_grammar and (candidate.is_outside_grammar or candidate.misfit > floors.max_misfit):
        return OUTSIDE_GRAMMAR
    whole = intact == candidate.words
    floor = floors.min_support if whole and by_grammar else floors.min_free_support
    if (whole or len(intact) > 1) and fmean(word.support for word in intact) >= floor:
        return None
    return UNSURE
