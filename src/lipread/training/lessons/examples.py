"""Endless variations on the training clips: new sentences, other speeds, and things to decline."""

from collections import Counter, defaultdict

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from lipread.face.crop import CropSpec
from lipread.reading.lexicon import COVERED, SILENCE
from lipread.training.augment import cover_mouth, disguise
from lipread.training.lessons.labels import LabelledClip, Units
from lipread.video.frame import Floats, Pixels

NOT_A_WORD = -1  # the label of speech for which no unit should be likely
STRONGEST = 1.5

_MIN_PER_EPOCH = 256
_MAX_WINDOW = 96
_KINDS = {
    "whole": 0.24,
    "swapped": 0.45,
    "cut": 0.1,
    "jumbled": 0.11,
    "backwards": 0.04,
    "silent": 0.02,
    "covered": 0.04,
}

Piece = tuple[LabelledClip, int, int]


class Examples:
    """Windows of crops with a label for each frame. The seed, epoch and index fix each one.

    Each is disguised at a strength of its own, up to `strongest`. Mild ones teach the fine detail
    of the training talkers, and strong ones what holds for others.
    """

    def __init__(
        self, clips: list[LabelledClip], spec: CropSpec, seed: int, strongest: float = STRONGEST
    ) -> None:
        self.clips, self.spec, self.seed, self.strongest = clips, spec, seed, strongest
        self.by_speaker = defaultdict(list)
        for clip in clips:
            self.by_speaker[clip.speaker].append(clip)
        # A talker's share grows with their clips, but more slowly, so that none drowns the rest.
        counts = Counter(clip.speaker for clip in clips)
        self.shares = np.cumsum([counts[clip.speaker] ** -0.35 for clip in clips])
        speech = np.median([clip.spans[-1].end - clip.spans[0].start for clip in clips])
        self.window = min(8 * round(speech / 8) + 16, _MAX_WINDOW)

    def __len__(self) -> int:
        return max(len(self.clips), _MIN_PER_EPOCH)

    def example(self, epoch: int, index: int) -> tuple[Tensor, Tensor]:
        random = np.random.default_rng([self.seed, epoch, index])
        clip = self._draw(random)
        kind = random.choice(list(_KINDS), p=list(_KINDS.values()))
        pieces = self._pieces(clip, kind, random)
        strength = random.uniform(0, self.strongest)
        # Lend the motion part of another face, and give every piece the same one.
        sources = {id(source): source for source in (clip, *(piece[0] for piece in pieces))}
        shots = {key: source.frames for key, source in sources.items()}
        means = {key: _mean(frames) for key, frames in shots.items()}
        face = means[id(clip)]
        if random.random() < 0.5 * strength:
            face = face + (_mean(self._draw(random).frames) - face) * random.random()
        frames = np.concatenate([shots[id(c)][a:b] + (face - means[id(c)]) for c, a, b in pieces])
        units = np.concatenate([c.units[a:b] for c, a, b in pieces])
        if kind == "backwards":
            frames, units = frames[::-1], np.where(units[::-1] == SILENCE, SILENCE, NOT_A_WORD)
        frames, units = self._retime(frames, units, random)
        if kind == "covered":
            start = random.integers(len(units))
            hidden = _any([slice(None), slice(start, start + random.integers(4, 30))], random)
            frames[hidden], units[hidden] = cover_mouth(frames[hidden], random), COVERED
        crops = disguise(frames, self.spec, strength, random)
        return torch.from_numpy(crops), torch.from_numpy(units)

    def _draw(self, random: Generator) -> LabelledClip:
        return self.clips[int(np.searchsorted(self.shares, random.random() * self.shares[-1]))]

    def _pieces(self, clip: LabelledClip, kind: str, random: Generator) -> list[Piece]:
        """Splicing stops the network from learning sentences, or who says which, by heart."""
        peers = self.by_speaker[clip.speaker]
        count, length = len(clip.spans), clip.length
        lead, tail = (clip, 0, clip.spans[0].start), (clip, clip.spans[-1].end, length)
        if kind == "swapped":
            sources = [clip if random.random() < 0.5 else _any(peers, random) for _ in range(count)]
            return [_word(source, at, margins=True) for at, source in enumerate(sources)]
        if kind == "jumbled":
            sources = [_any(peers, random) for _ in range(random.integers(1, count + 1))]
            return [lead, *(_word(s, int(random.integers(len(s.spans)))) for s in sources), tail]
        if kind == "cut":
            first, last = sorted(random.integers(count, size=2))
            body = clip, clip.spans[first].start, clip.spans[last].end
            if random.random() < 0.7:  # most cuts leave one end whole
                body = _any([(clip, 0, body[2]), (clip, body[1], length)], random)
            return _any([[body], [lead, body, tail]], random)
        if kind == "silent" and lead[2] + length - tail[1] > 1:
            return [_any([piece for piece in (lead, tail) if piece[1] < piece[2]], random)]
        return [(clip, 0, length)]

    def _retime(self, frames: Floats, units: Units, random: Generator) -> tuple[Floats, Units]:
        """A window about the speech, at an uneven new speed, sometimes from a slower camera."""
        wobble = np.interp(np.linspace(0, 8, self.window), range(9), random.normal(0, 0.12, 9))
        pace = (
            random.uniform(-0.25, 0.18) if random.random() < 0.88 else random.uniform(-0.6, -0.25)
        )
        places = np.exp(wobble + pace).cumsum()
        speech = np.flatnonzero(units != SILENCE)
        start, end = (speech[0], speech[-1]) if len(speech) else (0, len(units))
        slack = places[-1] - (end - start)
        places += start - random.uniform(min(slack, 0) - 2, max(slack, 0) + 2)
        frozen = (places < -0.5) | (places > len(units) - 0.5)
        places = places.clip(0, len(units) - 1)
        nearest = places.round().astype(int)
        labels = np.where(frozen, SILENCE, units[nearest])
        if random.random() < 0.75:
            return frames[nearest], labels
        shots = np.append(np.arange(0, len(units), random.uniform(1, 1.8)).astype(int), len(units))
        after = np.searchsorted(shots, places, "right")
        first, second = shots[after - 1], shots[after]
        share = ((places - first) / (second - first)).astype(np.float32)[:, None, None]
        blend = frames[first] * (1 - share) + frames[second.clip(max=len(units) - 1)] * share
        return blend, labels


def _mean(frames: Pixels) -> Floats:
    mean = cv2.reduce(frames.reshape(len(frames), -1), 0, cv2.REDUCE_AVG, dtype=cv2.CV_32F)
    return np.asarray(mean, np.float32).reshape(frames.shape[1:])


def _any[Item](choices: list[Item], random: Generator) -> Item:
    return choices[random.integers(len(choices))]


def _word(clip: LabelledClip, at: int, margins: bool = False) -> Piece:
    """With `margins`, the first and last words bring the silence beside them."""
    at = min(at, len(clip.spans) - 1)
    _, start, end = clip.spans[at]
    if margins:
        start, end = start if at else 0, clip.length if at == len(clip.spans) - 1 else end
    return clip, start, end
