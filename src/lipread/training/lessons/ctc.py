"""Teach by CTC: the text alone, as characters or words, with no word times."""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from lipread.face.crop import CropSpec
from lipread.reading.alphabet import BLANK, Alphabet, symbols_of
from lipread.training.clips import TrainingClip
from lipread.training.inputs import inputs_of
from lipread.training.lessons.lesson import Batch, Lesson
from lipread.training.network import Network
from lipread.video.frame import Floats

_SORTED_BATCHES = 4  # drawn together, and filled by length so that they need little padding
_ROUND_FRAMES = 4  # each new shape of a batch costs a new plan for its convolutions
_SPEEDS = 0.15  # the greatest change, as a logarithm


def frames_needed(words: list[str], spells: bool) -> int:
    """One for each symbol, and a blank between two of the same."""
    symbols = symbols_of(words, spells)
    return len(symbols) + sum(first == second for first, second in pairwise(symbols))


class CtcLesson(Lesson):
    outputs: Alphabet
    max_gradient = 50.0

    def __init__(
        self, clips: list[TrainingClip], spec: CropSpec, spells: bool, augment: bool, seed: int
    ) -> None:
        self.clips, self.spec, self.augment, self.seed = clips, spec, augment, seed
        vocabulary = sorted({word for clip in clips for word in clip.label.words})
        self.outputs, self.loss = Alphabet.of(vocabulary, spells), _Loss()
        self.words = {word: len(symbols_of([word], spells)) for word in vocabulary}

    def plan(self, epoch: int, batch_size: int) -> list[list[int]]:
        random = np.random.default_rng([self.seed, epoch])
        order, batches = random.permutation(len(self.clips)).tolist(), []
        for start in range(0, len(order), drawn := _SORTED_BATCHES * batch_size):
            pool = sorted(order[start : start + drawn], key=lambda index: self.clips[index].length)
            batches += [pool[at : at + batch_size] for at in range(0, len(pool), batch_size)]
        return [batches[index] for index in random.permutation(len(batches))]

    def batch(self, epoch: int, indices: list[int]) -> Batch:
        """Short clips are padded with stillness, so no layer needs to know their lengths."""
        random = np.random.default_rng([self.seed, epoch, *indices])
        clips = [self.clips[index] for index in indices]
        inputs = [self._inputs(clip, random) for clip in clips]
        length = -(-max(map(len, inputs)) // _ROUND_FRAMES) * _ROUND_FRAMES
        padded = [
            each.take(np.arange(length) - random.integers(length - len(each) + 1), 0, mode="clip")
            for each in inputs
        ]
        targets = [torch.tensor(self.outputs.encode(clip.label.words)) for clip in clips]
        return Batch(
            torch.from_numpy(np.stack(padded)),
            nn.utils.rnn.pad_sequence(targets, batch_first=True, padding_value=BLANK),
        )

    def loss_of(self, words: list[str], log_probs: Floats) -> float | None:
        if not all(map(self.outputs.chains, words)):
            return None
        targets = torch.tensor([self.outputs.encode(words)])
        return float(_ctc(torch.from_numpy(log_probs)[None], targets))

    def _inputs(self, clip: TrainingClip, random: np.random.Generator) -> Floats:
        if not self.augment:
            return inputs_of(clip, self.spec)
        length = round(clip.length * np.exp(random.uniform(-_SPEEDS, _SPEEDS)))
        length = max(length, frames_needed(clip.label.words, self.outputs.spells))
        picks = np.linspace(0, clip.length - 1, length).round().astype(int)
        return inputs_of(clip, self.spec, random).take(picks, axis=0)


class _Loss(nn.Module):
    def forward(self, network: Network, inputs: Tensor, targets: Tensor) -> Tensor:
        return torch.stack([_ctc(reading, targets) for reading in network.readings(inputs)]).mean()


def _ctc(log_probs: Tensor, targets: Tensor) -> Tensor:
    """The mean over clips of a whole text's negative log probability."""
    frames = torch.full((len(targets),), log_probs.shape[1])
    lengths = (targets != BLANK).sum(1)
    losses = functional.ctc_loss(log_probs.transpose(0, 1), targets, frames, lengths, BLANK, "none")
    return losses.mean()
