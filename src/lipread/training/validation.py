"""Score a network on whole clips, as each epoch ends."""

import math
from dataclasses import dataclass
from statistics import fmean

import torch

from lipread.corpus.scoring import Score, score
from lipread.errors import TrainingError
from lipread.reading.decoding import Decoder
from lipread.training.clips import TrainingClip
from lipread.training.hardware import Hardware
from lipread.training.inputs import inputs_of
from lipread.training.lessons.lesson import Lesson
from lipread.training.network import Network


@dataclass(frozen=True)
class Reading:
    said: str
    read: str
    score: Score
    supports: list[float]  # of the words read
    loss: float | None


@torch.no_grad()
def validate(
    network: Network,
    lesson: Lesson,
    decoder: Decoder,
    clips: list[TrainingClip],
    hardware: Hardware,
) -> list[Reading]:
    """Each clip alone and in full precision, so that any number of processes gives the same."""

    def read(clip: TrainingClip) -> Reading:
        inputs = torch.from_numpy(inputs_of(clip, network.crop)).to(hardware.device)
        log_probs = network.read(inputs[None])[0].cpu().numpy()
        if math.isnan(log_probs.sum()):
            raise TrainingError("training diverged: use --restart, with a lower --rate")
        found = [word for sentence in decoder.candidates(log_probs) for word in sentence.words]
        said, text = " ".join(clip.label.words), " ".join(word.word for word in found)
        loss = lesson.loss_of(clip.label.words, log_probs)
        return Reading(said, text, score(said, text), [word.support for word in found], loss)

    network.eval()
    return hardware.map(read, clips)


def mean_loss(readings: list[Reading]) -> float | None:
    losses = [each.loss for each in readings if each.loss is not None and each.loss < math.inf]
    return fmean(losses) if losses else None
