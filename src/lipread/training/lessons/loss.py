"""What a network is asked for: each frame's unit, and each word as a whole."""

from copy import deepcopy

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from lipread.reading.lexicon import COVERED, FIRST_WORD, Lexicon
from lipread.training.lessons.examples import NOT_A_WORD
from lipread.training.lessons.labels import LabelledClip, count_frames
from lipread.training.network import Network

_SMOOTHING = 0.1
_WORD_SHARE = 0.5
_WORD_SHARPNESS = 1.5
_OUT = -30.0  # a log probability too small to count


class Loss(nn.Module):
    unit_weights: Tensor
    word_of: Tensor

    def __init__(self, lexicon: Lexicon, clips: list[LabelledClip]) -> None:
        """Words that fill few of the clips' frames weigh more."""
        super().__init__()
        self.lexicon = lexicon
        # Column 0 is no word. The last entry is NOT_A_WORD's.
        word_of = np.array([*(lexicon.column.get(word, 0) for word in lexicon.word_of), 0])
        frames = np.bincount(word_of[:-1], count_frames(clips, lexicon))
        frames[0] = 2 * frames[1:].max()
        weights = frames[word_of] ** -0.4
        weights /= np.average(weights, weights=frames[word_of])
        self.register_buffer("unit_weights", torch.tensor(weights).float(), persistent=False)
        self.register_buffer("word_of", torch.tensor(word_of), persistent=False)

    def forward(self, network: Network, crops: Tensor, units: Tensor) -> Tensor:
        return self._of(network.readings(crops), units)

    def _of(self, readings: Tensor, units: Tensor) -> Tensor:
        """Log probabilities (readings, batch, time, units), against labels (batch, time)."""
        with torch.autocast(units.device.type, enabled=False):
            return self._frames(readings.mean(0), units) + _WORD_SHARE * self._words(
                readings, units
            )

    def _frames(self, log_probs: Tensor, units: Tensor) -> Tensor:
        own = log_probs.gather(-1, units.clamp(min=0)[..., None])[..., 0]
        # Smoothed towards every word; for speech that is no word, that is the whole target.
        smoothing = torch.where(units == NOT_A_WORD, 1, _SMOOTHING * (units != COVERED))
        losses = -torch.lerp(own, log_probs[..., FIRST_WORD:].mean(-1), smoothing)
        return (losses * self.unit_weights[units]).mean()

    def _words(self, log_probs: Tensor, units: Tensor) -> Tensor:
        """A word of two frames counts as much as one of ten, as it does in the error rate."""
        words = self.word_of[units]
        runs = functional.pad((words.diff() != 0).cumsum(1), (1, 0))
        pooling = functional.normalize((runs[:, :, None] == runs[:, None]).float(), 1, -1)
        by_word = log_probs.new_zeros(*log_probs.shape[:-1], len(self.lexicon.units) + 1)
        by_word = by_word.index_add(-1, self.word_of[:-1], log_probs.exp())
        scores = (_WORD_SHARPNESS * pooling @ (by_word + 1e-9).log()).log_softmax(-1).mean(0)
        shares = pooling.diagonal(0, 1, 2) * (words > 0)
        return -(scores.gather(-1, words[..., None])[..., 0] * shares).sum() / shares.sum().clamp(1)


class TuningLoss(Loss):
    """For a few clips, which must not teach the network that their words are the only ones.

    Words that the clips lack are left out of the contest, and the network must go on ranking the
    wrong words of each frame as it did before. Either alone still narrows it.
    """

    lacking: Tensor

    def __init__(self, lexicon: Lexicon, clips: list[LabelledClip], before: Network) -> None:
        super().__init__(lexicon, clips)
        self.before = deepcopy(before).eval().requires_grad_(False)
        said = {"", *(span.word for clip in clips for span in clip.spans)}
        self.register_buffer("lacking", torch.tensor([w not in said for w in lexicon.word_of]))

    def forward(self, network: Network, crops: Tensor, units: Tensor) -> Tensor:
        readings = network.readings(crops)
        contest = readings.masked_fill(self.lacking, _OUT).log_softmax(-1)
        right = self.word_of[:-1] == self.word_of[units][..., None]
        old = self.before.readings(crops).masked_fill(right, _OUT).softmax(-1)
        drift = -(old * readings.masked_fill(right, _OUT).log_softmax(-1)).sum(-1)
        tuning = self._of(contest.masked_fill(self.lacking, _OUT), units)
        return tuning + (drift * (units >= FIRST_WORD)).mean()
