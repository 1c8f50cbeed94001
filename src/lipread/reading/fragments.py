"""Tell by forced alignment whether a clip holds all of a known sentence, or only a fragment."""

import math

import numpy as np

from lipread.face.crop import cut_crops
from lipread.face.speaker import Speech
from lipread.reading.declining import path_posteriors
from lipread.reading.model import Model
from lipread.reading.viterbi import align

_MISSING = 1 / 3  # of the words, at least: one faint word alone may go unseen on a new face


def is_fragment(speech: Speech, words: list[str], model: Model) -> bool:
    """Return whether the start or the end of the sentence fits the speech better than all of it."""
    crops = [cut_crops(track, model.config.crop).frames for track in speech.tracks]
    log_probs = model.log_probs(np.concatenate(crops))
    chances = model.outputs.chances(log_probs)

    def log_likelihood(said: list[str]) -> float:
        if not (spans := align(said, log_probs, model.outputs)):
            return -math.inf
        return float(np.log(path_posteriors(spans, chances, model.outputs) + 1e-6).sum())

    lengths = range(1, len(words) - math.ceil(_MISSING * len(words)) + 1)
    parts = (part for length in lengths for part in (words[:length], words[-length:]))
    return max(map(log_likelihood, parts), default=-math.inf) >= log_likelihood(words)
