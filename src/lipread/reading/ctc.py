"""Searches through CTC outputs that may give any symbols in any order."""

import heapq
from collections import defaultdict
from itertools import groupby

import numpy as np

from lipread.reading.alphabet import BLANK
from lipread.video.frame import Floats

BEAM_WIDTH = 10

_NEGLIGIBLE = 1e-4  # of the frame's likeliest output


def best_path(log_probs: Floats) -> list[int]:
    """The likeliest output of each frame, less repeats and blanks."""
    return [unit for unit, _ in groupby(log_probs.argmax(axis=1).tolist()) if unit != BLANK]


def best_prefix(log_probs: Floats, width: int = BEAM_WIDTH) -> list[int]:
    """The likeliest symbols by beam search, summing over each candidate's alignments."""
    beam: dict[tuple[int, ...], list[float]] = {(): [1.0, 0.0]}  # ends in a blank, or in a symbol
    for frame in np.exp(log_probs.astype(np.float64)):
        likely = np.argsort(frame)[-width:]
        symbols = likely[(frame[likely] > _NEGLIGIBLE * frame.max()) & (likely != BLANK)].tolist()
        odds = frame.tolist()
        grown = defaultdict[tuple[int, ...], list[float]](lambda: [0.0, 0.0])
        for prefix, (paused, sounding) in beam.items():
            grown[prefix][0] += (paused + sounding) * odds[BLANK]
            if prefix:
                grown[prefix][1] += sounding * odds[prefix[-1]]
            for unit in symbols:
                before = paused if prefix[-1:] == (unit,) else paused + sounding
                grown[(*prefix, unit)][1] += before * odds[unit]
        kept = heapq.nlargest(width, grown.items(), key=lambda item: sum(item[1]))
        beam = {prefix: [end / sum(kept[0][1]) for end in ends] for prefix, ends in kept}
    return list(next(iter(beam)))
