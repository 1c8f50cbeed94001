"""Teach a unit for every frame, and let the network move those labels as it learns."""

import math
from copy import copy

import numpy as np
import torch
from torch import Tensor

from lipread.face.crop import CropSpec
from lipread.reading.lexicon import Lexicon
from lipread.reading.search import Span
from lipread.training.augment import plain_view
from lipread.training.hardware import Hardware
from lipread.training.lessons.examples import STRONGEST, Examples
from lipread.training.lessons.labels import LabelledClip, count_frames, units_seen
from lipread.training.lessons.lesson import Batch, Lesson
from lipread.training.lessons.loss import Loss
from lipread.training.network import Network
from lipread.video.frame import Floats

_REALIGNMENTS = 20


class FrameLesson(Lesson):
    outputs: Lexicon

    def __init__(
        self,
        clips: list[LabelledClip],
        words: dict[str, int],
        spec: CropSpec,
        seed: int,
        strongest: float = STRONGEST,
    ) -> None:
        self.clips, self.words, self.outputs = clips, words, Lexicon(words)
        for clip in clips:
            clip.label_evenly(self.outputs)
        self.examples = Examples(clips, spec, seed, strongest)
        self.loss = Loss(self.outputs, clips)

    def plan(self, epoch: int, batch_size: int) -> list[list[int]]:
        steps = max(len(self.examples) // batch_size, 1)
        return np.arange(steps * batch_size).reshape(steps, -1).tolist()

    def batch(self, epoch: int, indices: list[int]) -> Batch:
        examples = (self.examples.example(epoch, index) for index in indices)
        return Batch(*map(torch.stack, zip(*examples, strict=True)))

    def loss_of(self, words: list[str], log_probs: Floats) -> float | None:
        """For each frame of the words' best alignment."""
        units = units_seen(words, log_probs, self.outputs)
        return None if units is None else -float(log_probs[np.arange(len(units)), units].mean())

    def review(self, network: Network, epoch: int, epochs: int, hardware: Hardware) -> None:
        turn, wait = divmod(epoch, math.ceil(epochs / _REALIGNMENTS))
        if turn and not wait:  # guessed labels need it more often
            self.realign(network, hardware, with_aligned=turn % 5 == 0)

    @torch.no_grad()
    def realign(self, network: Network, hardware: Hardware, with_aligned: bool = True) -> None:
        """Move the clips' labels to where the network sees their words."""
        if not (due := [clip for clip in self.clips if with_aligned or not clip.aligned]):
            return
        # Dividing by how common each unit is keeps silence from swallowing the words.
        log_prior = np.log(count_frames(due, self.outputs)).astype(np.float32)

        def realigned(clip: LabelledClip) -> tuple[list[Span], np.ndarray]:
            crops = torch.from_numpy(plain_view(clip.frames, network.crop)).to(hardware.device)
            moved = copy(clip)
            moved.realign(network(crops[None])[0].cpu().numpy() - 0.5 * log_prior, self.outputs)
            return moved.spans, moved.units

        network.to(hardware.device).eval()
        for clip, labels in zip(due, hardware.map(realigned, due), strict=True):
            clip.spans, clip.units = labels

    def state(self) -> dict[str, Tensor]:
        edges = [span[1:] for clip in self.clips for span in clip.spans]
        units = np.concatenate([clip.units for clip in self.clips], dtype=np.int32)
        return {"edges": torch.tensor(edges), "units": torch.from_numpy(units)}

    def restore(self, state: dict[str, Tensor]) -> None:
        edges = iter(state["edges"].tolist())
        runs = torch.split(state["units"].long(), [len(clip.units) for clip in self.clips])
        for clip, units in zip(self.clips, runs, strict=True):
            clip.spans = [Span(span.word, *next(edges)) for span in clip.spans]
            clip.units = units.numpy()
