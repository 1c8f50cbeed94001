"""Searches that may give any word in any order: greedy, and by beam."""

import heapq
from collections import defaultdict
from itertools import groupby
from typing import NamedTuple

import numpy as np

from lipread.reading.lexicon import SILENCE, Lexicon
from lipread.video.frame import Floats

BEAM_WIDTH = 16
WORD_COST = 2.0  # in log probability; without it, flickers between outputs become short words


class Span(NamedTuple):
    """A word, from frame `start` up to frame `end`."""

    word: str
    start: int
    end: int


def greedy_search(log_probs: Floats, lexicon: Lexicon) -> list[Span]:
    """The likeliest word of each frame. A run shorter than the word can be is dropped."""
    words = ["", *lexicon.units]
    spans, start = [], 0
    for index, run in groupby(lexicon.chances(log_probs).argmax(axis=1)):
        word, end = words[index], start + len(list(run))
        if word and end - start >= len(lexicon.units[word]):
            spans.append(Span(word, start, end))
        start = end
    return spans


def beam_search(log_probs: Floats, lexicon: Lexicon, width: int = BEAM_WIDTH) -> list[str]:
    """The likeliest words, summing over each candidate's alignments."""
    firsts = np.array([units.start for units in lexicon.units.values()])
    between_words = {SILENCE, *(units[-1] for units in lexicon.units.values())}
    word_odds = float(np.exp(-WORD_COST))
    beam: dict[tuple[tuple[str, ...], int], float] = {((), SILENCE): 1.0}  # (words, unit): chance
    for frame in np.exp(log_probs.astype(np.float64)):
        openings = firsts[np.argsort(frame[firsts])[-width:]].tolist()
        odds = frame.tolist()
        grown: dict[tuple[tuple[str, ...], int], float] = defaultdict(float)
        for (words, unit), chance in beam.items():
            for following in {unit, SILENCE if unit in between_words else unit + 1}:
                grown[words, following] += chance * odds[following]
            if unit in between_words:
                for first in openings:
                    grown[(*words, lexicon.word_of[first]), first] += (
                        chance * odds[first] * word_odds
                    )
        kept = heapq.nlargest(width, grown, key=grown.__getitem__)
        # One candidate that could end here always stays.
        kept.append(max((key for key in grown if key[1] in between_words), key=grown.__getitem__))
        beam = {key: grown[key] / grown[kept[0]] for key in kept}
    totals: dict[tuple[str, ...], float] = defaultdict(float)
    for (words, unit), chance in beam.items():
        if unit in between_words:
            totals[words] += chance
    return list(max(totals, key=totals.__getitem__))
