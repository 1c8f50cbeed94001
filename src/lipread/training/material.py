"""Crop, check and unpack a run's clips, and name each one that cannot be used."""

import hashlib
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec
import numpy as np

from lipread.corpus.cache import decompress
from lipread.corpus.manifest import Clip
from lipread.corpus.origin import Origin, Reserved
from lipread.corpus.pack import CroppedClip, Sources, crop_clips
from lipread.errors import CorpusError, LipreadError, TrainingError
from lipread.face.crop import CropSpec
from lipread.parallel import Progress
from lipread.training.clips import TrainingClip
from lipread.training.hardware import Hardware
from lipread.training.lessons.ctc import frames_needed
from lipread.training.network import Units


@dataclass
class Material:
    """Take the test clips first, then the dev clips: each set is kept out of those after it."""

    spec: CropSpec
    units: Units
    folder: Path  # for the frames
    hardware: Hardware
    progress: Progress
    tell: Callable[[str], None]

    def __post_init__(self) -> None:
        self.left_out = 0
        self.fingerprint = hashlib.sha256()  # of all that was unpacked
        self._reserved, self._unpacked = Reserved(), 0

    def test(self, clips: list[Clip]) -> list[Clip]:
        """One that cannot be used is named now, and will count as missed."""
        plain = [replace(clip, alignment=None) for clip in clips]
        stream = crop_clips(plain, self.spec, self.hardware.machine_threads)
        for clip, cropped in zip(clips, self.progress(stream, len(clips), "Checking"), strict=True):
            if isinstance(cropped, LipreadError):
                self.tell(f"cannot test on {cropped}")
                self.left_out += 1
            with suppress(CorpusError):
                self._reserved.add(Origin.of(clip), f"the test clip {clip}")
        return clips

    def dev(self, sources: Sources) -> list[TrainingClip]:
        return self._reserve(self._take(sources, alignments=False, trains=False))

    def train(self, sources: Sources, alignments: bool) -> list[TrainingClip]:
        return self._take(sources, alignments and self.units == "parts", trains=True)

    def hold_out(
        self, clips: list[TrainingClip], share: float, seed: int
    ) -> tuple[list[TrainingClip], list[TrainingClip]]:
        """Training and dev clips. Every word keeps a training clip."""
        said = Counter(word for clip in clips for word in set(clip.label.words))
        held = set[int]()
        for index in np.random.default_rng(seed).permutation(len(clips)).tolist():
            words = set(clips[index].label.words)
            spare = self.units == "characters" or all(said[word] > 1 for word in words)
            if spare and len(held) < min(max(round(share * len(clips)), 1), len(clips) - 1):
                held.add(index)
                said.subtract(words)
        dev, train = self._reserve([clips[index] for index in sorted(held)]), []
        for clip in (clip for index, clip in enumerate(clips) if index not in held):
            try:
                self._reserved.refuse(clip.label.origin)
                train.append(clip)
            except CorpusError as error:
                self._leave_out(f"{clip.label.name}: {error}")
        if not (dev and train):
            raise CorpusError("no clip can be held out without taking a word's only example")
        return train, dev

    def _reserve(self, clips: list[TrainingClip]) -> list[TrainingClip]:
        for clip in clips:
            self._reserved.add(clip.label.origin, f"the dev clip {clip.label.name}")
        return clips

    def _take(self, sources: Sources, alignments: bool, trains: bool) -> list[TrainingClip]:
        clips = []
        stream = sources.crop(self.hardware.machine_threads, alignments)
        for cropped in self.progress(stream, len(sources), "Cropping"):
            if isinstance(cropped, LipreadError):
                self._leave_out(cropped)
                continue
            try:
                clips.append(self._unpack(cropped, trains))
            except CorpusError as error:
                self._leave_out(f"{cropped.label.name}: {error}")
        if not clips:
            raise CorpusError(f"none of the {'training' if trains else 'dev'} clips can be used")
        return clips

    def _unpack(self, cropped: CroppedClip, trains: bool) -> TrainingClip:
        label, path = cropped.label, self.folder / f"{self._unpacked}.npy"
        self._reserved.refuse(label.origin)
        times, frames = decompress(cropped.compressed, self.spec.colour)
        if trains:
            check_fit(label.words, len(frames), self.units)
        clip = TrainingClip.of(label, times, path, self.spec.fps)
        if self.hardware.leads_machine:
            try:
                np.save(path, frames)
            except OSError as error:
                raise TrainingError(f"{self.folder}: no room to unpack the clips") from error
        self._unpacked += 1
        # Not its pixels, which another processor may round differently.
        self.fingerprint.update(
            msgspec.msgpack.encode([trains, msgspec.structs.astuple(label)[1:]])
        )
        self.fingerprint.update(str(clip.length).encode())
        return clip

    def _leave_out(self, reason: object) -> None:
        self.left_out += 1
        self.tell(f"left out {reason}")


def check_fit(words: list[str], frames: int, units: Units) -> None:
    needed = 2 * len(words) if units == "parts" else frames_needed(words, units == "characters")
    if frames < needed:
        advice = "; --units words needs fewer" if units == "characters" else ""
        raise CorpusError(f"its text needs {needed} frames, and the lips move in {frames}{advice}")
