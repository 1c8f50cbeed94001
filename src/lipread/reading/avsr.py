"""Run an imported Auto-AVSR model: a front end, an encoder with a CTC head, and a decoder."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from threading import Lock

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lipread.errors import ModelError
from lipread.parallel import stop_if_abandoned
from lipread.reading.config import DECODER_FILE, FRONT_END_FILE, NETWORK_FILE, ModelConfig
from lipread.reading.graph import Seen, checked, open_graph, run
from lipread.reading.joint import Hypothesis, Indices, joint_search
from lipread.runtime import Session
from lipread.video.frame import Floats, Pixels

STACK = 5  # frames that the front end sees at once

_MEAN, _SPREAD = 0.421, 0.165  # of the authors' grey levels, from 0 to 1
_CHUNK = 16  # frames: more are no faster, and take 2 MB each


def stacks_of(crops: Pixels) -> Floats:
    """A view of each normalised frame among its neighbours: (time, STACK, height, width)."""
    levels = (crops / np.float32(255) - _MEAN) / _SPREAD
    padded = np.pad(levels, ((STACK // 2, STACK // 2), (0, 0), (0, 0)))
    return np.moveaxis(sliding_window_view(padded, STACK, axis=0), -1, 1)


class Avsr:
    def __init__(self, folder: Path, config: ModelConfig, device: str, threads: int) -> None:
        assert config.attention
        self._folder, self._settings = folder, config.attention
        self._open = partial(open_graph, device=device, threads=threads)
        self._encoder = self._open(checked(folder / NETWORK_FILE, config.network_sha256))
        self._front_end = self._open(checked(folder / FRONT_END_FILE, self._settings.front_end))
        self._decoder: Session | None = None
        self._lock = Lock()
        crop, units = self._front_end.get_inputs()[0], self._encoder.get_outputs()[0]
        self.shape = [*crop.shape[2:], units.shape[-1]]
        if not (folder / DECODER_FILE).is_file():
            raise ModelError(f"{folder / DECODER_FILE}: no such file")

    @property
    def decoder(self) -> Session:
        """Opened on first use: only the beam search needs it."""
        with self._lock:
            if not self._decoder:
                path = checked(self._folder / DECODER_FILE, self._settings.decoder)
                self._decoder = self._open(path)
            return self._decoder

    def __call__(self, crops: Pixels) -> Seen:
        log_probs, encoded, *memory = self.encode(self.look(crops))
        return Seen(log_probs, encoded, lambda: self.search(log_probs, memory).tokens)

    def look(self, crops: Pixels) -> Floats:
        stacks, looks = stacks_of(crops), []
        for start in range(0, len(stacks), _CHUNK):
            stop_if_abandoned()
            looks += run(self._front_end, np.ascontiguousarray(stacks[start : start + _CHUNK]))
        return np.concatenate(looks)

    def encode(self, looks: Floats) -> list[Floats]:
        """CTC's log probabilities, the encoder's output, and then the decoder's memory."""
        return run(self._encoder, looks[None])

    def search(self, log_probs: Floats, memory: Sequence[Floats]) -> Hypothesis:
        beam, ctc_weight = self._settings.beam, self._settings.ctc_weight
        return joint_search(log_probs, Prefixes(self.decoder, memory), beam, ctc_weight)


class Prefixes:
    """The decoder, over a beam of prefixes that grow by a token at each call.

    Prefixes share most of their tokens. So the cache holds each token's keys and values once, as
    a tree, and a mask says which of them each prefix sees. Nothing is copied for each prefix.
    Core ML refuses an empty input, so the first call's cache holds an entry that no prefix sees.
    """

    def __init__(self, decoder: Session, memory: Sequence[Floats]) -> None:
        self._decoder, self._memory = decoder, memory
        self._cache = [np.zeros_like(each[:, :1]) for each in memory]
        self._sees = np.zeros((1, 1), bool)

    def __call__(self, parents: Indices, tokens: Indices) -> Floats:
        """Add each token to its parent, and give the log probabilities of what follows."""
        inherited = self._sees[parents]
        alive = inherited.any(axis=0) | (not inherited.any())
        self._sees = np.hstack([inherited[:, alive], np.eye(len(tokens), dtype=bool)])
        past = (each.compress(alive, axis=1) for each in self._cache)
        places = inherited.sum(axis=1, dtype=np.int64)
        following, *self._cache = run(
            self._decoder, tokens, places, self._sees, *self._memory, *past
        )
        return following
