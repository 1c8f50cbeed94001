"""Find where something hides the mouth. The face mesh cannot: it fits lips to a hand as gladly."""

from collections.abc import Iterator
from itertools import groupby

import numpy as np

from lipread.face.utterances import MAX_BRIDGED_GAP
from lipread.reading.lexicon import COVERED
from lipread.video.frame import Floats


def split_at_covers(log_probs: Floats, fps: float) -> Iterator[tuple[bool, int, int]]:
    """Each stretch of frames as (covered, start, end). A flicker either way is smoothed over."""
    reach = round(MAX_BRIDGED_GAP * fps / 2)
    chances = np.pad(np.exp(log_probs[:, COVERED]), reach, "edge")
    start = 0
    for covered, run in groupby(
        np.convolve(chances, np.ones(2 * reach + 1), "valid") > reach + 0.5
    ):
        end = start + len(list(run))
        yield bool(covered), start, end
        start = end
