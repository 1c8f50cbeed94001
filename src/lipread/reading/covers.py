"""Find where something hides the mouth. The face mesh cannot: it fits lips to a hand as gladly."""

from collections.abc import Iterator
from itertools import groupby

import numpy as np

from lipread.face.crop import Crops, cut_crops
from lipread.face.utterances import MAX_BRIDGED_GAP, MouthTrack
from lipread.reading.lexicon import COVERED
from lipread.reading.model import Model
from lipread.video.frame import Floats


def crops_to_find_covers(track: MouthTrack, model: Model) -> Crops:
    return cut_crops(track, model.cover_finder.config.crop, framing=model.config.framing)


def is_covered(track: MouthTrack, model: Model) -> bool:
    log_probs = model.cover_finder.log_probs(crops_to_find_covers(track, model).frames)
    return bool(np.exp(log_probs[:, COVERED]).mean() > 0.5)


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
