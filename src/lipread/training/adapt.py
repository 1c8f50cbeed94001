"""Tune a model to one person, from a few clips and their text. No crop is written to disk."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryFile

import msgspec
import numpy as np

from lipread.corpus.cache import decompress
from lipread.corpus.evaluation import Result, read_clips
from lipread.corpus.manifest import Clip
from lipread.corpus.pack import CroppedClip, crop_clips
from lipread.corpus.scoring import pool
from lipread.errors import CorpusError, LipreadError, ModelError
from lipread.files import read_text
from lipread.parallel import Progress, quietly
from lipread.reading.config import CARD_FILE, GRAMMAR_FILE, TrainingData
from lipread.reading.declining import weigh
from lipread.reading.reader import Reader, load_model
from lipread.reading.viterbi import align
from lipread.scratch import temporary_folder
from lipread.training.augment import plain_view
from lipread.training.card import write_personal_card
from lipread.training.clips import TrainingClip
from lipread.training.fit import Schedule, Trainer
from lipread.training.folder import load_network, model_files, write_model
from lipread.training.hardware import Hardware
from lipread.training.lessons.frames import FrameLesson
from lipread.training.lessons.labels import LabelledClip
from lipread.training.lessons.loss import TuningLoss
from lipread.training.material import check_fit
from lipread.training.networks.compact import CompactNetwork

MIN_CLIPS = 8

_SCHEDULE = Schedule(epochs=10, rate=1e-3, batch_size=8)
_STRONGEST_DISGUISE = 0.6  # other days and lamps, but not other people
_HANDICAP = 2.5  # in logits, were every word lacking
_HELD_OUT_SHARE = 0.2
_MAX_WER = 0.5
_SURE = 0.8


@dataclass(frozen=True)
class Check:
    """How a model reads the held-out clips."""

    wer: float
    support: float  # for the right words. So few clips have too few errors to show every loss

    def beats(self, other: Check) -> bool:
        return self.wer <= other.wer and self.support > other.support


@dataclass(frozen=True)
class Outcome:
    tuned_on: int
    held_out: int
    before: Check
    after: Check

    @property
    def refusal(self) -> str | None:
        """Why the tuned model is not worth keeping, unless it is."""
        if not self.after.beats(self.before):
            return "tuning did not improve on the model that it started from, so keep using that"
        if self.after.wer > _MAX_WER:
            return "most words are still wrong; check that each clip says its text"
        return None

    def __str__(self) -> str:
        return (
            f"On {self.held_out} held-out clips, the word error rate went from "
            f"{self.before.wer:.1%} to {self.after.wer:.1%}, and support for the right words from "
            f"{self.before.support:.2f} to {self.after.support:.2f}."
        )


class Adaptation:
    """Making one crops and checks the clips. Those in `unusable` are left out."""

    def __init__(self, base: Reader, clips: list[Clip], threads: int) -> None:
        self.base, self.threads = base, threads
        base.model.refuse_unless_tunable()
        network = load_network(base.model)
        assert isinstance(network, CompactNetwork)
        self.network = network
        self.unusable: list[LipreadError] = []
        self.usable: list[tuple[Clip, LabelledClip]] = []
        spec, seen = base.model.config.crop, set[bytes]()
        readings, crops = (
            read_clips(base, clips, threads),
            crop_clips(clips, spec, threads, cache=False),
        )
        for reading, cropped in zip(readings, crops, strict=True):
            try:
                if isinstance(cropped, LipreadError):
                    raise cropped
                if cropped.compressed in seen:  # it could be both tuned on and held out
                    raise CorpusError(f"{reading.clip.video}: the same video as an earlier row")
                self._check_text(reading)
                self.usable.append((reading.clip, self._labelled(cropped)))
                seen.add(cropped.compressed)
            except LipreadError as error:
                self.unusable.append(error)

    def run(self, folder: Path, progress: Progress = quietly) -> Outcome:
        """Write the very model that was checked, unless the outcome has a refusal."""
        if len(self.usable) < MIN_CLIPS:
            raise CorpusError(f"tuning needs {MIN_CLIPS} usable clips, and has {len(self.usable)}")
        folder.parent.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=folder if folder.exists() else folder.parent).close()  # fail early
        base_card = read_text(self.base.model.folder / CARD_FILE, ModelError)
        spare = choose_held_out([clip.words for clip, _ in self.usable])
        held_out = [self.usable[index] for index in spare]
        clips = [labelled for i, (_, labelled) in enumerate(self.usable) if i not in spare]
        files = self._tune(clips, progress)
        with temporary_folder() as scratch:
            write_model(scratch, files, "")
            checks = (self._check(r, held_out) for r in (self.base, load_model(scratch)))
            outcome = Outcome(len(clips), len(held_out), *checks)
        if not outcome.refusal:
            write_model(folder, files, write_personal_card(base_card, len(clips), str(outcome)))
        return outcome

    def _check_text(self, reading: Result) -> None:
        clip = reading.clip
        if unknown := [word for word in clip.words if word not in self.base.model.config.words]:
            raise CorpusError(f"{clip.video}: the model has no word {unknown[0]!r}")
        if reading.score.wer > _MAX_WER and fmean(reading.probabilities or [0]) > _SURE:
            raise CorpusError(f"{clip.video}: it seems to say {reading.read!r}, and not its text")

    def _labelled(self, cropped: CroppedClip) -> LabelledClip:
        label, (times, frames) = cropped.label, decompress(cropped.compressed)
        try:
            check_fit(label.words, len(frames), "parts")
            return LabelledClip.of(TrainingClip.of(label, times, frames, self.network.crop.fps))
        except CorpusError as error:
            raise CorpusError(f"{label.name}: {error}") from None

    def _tune(self, clips: list[LabelledClip], progress: Progress) -> dict[str, bytes]:
        model, network = self.base.model, self.network
        grammar = read_text(model.folder / GRAMMAR_FILE, ModelError) if model.grammar else None
        hardware = Hardware(self.threads)
        lesson = FrameLesson(clips, model.config.words, network.crop, 0, _STRONGEST_DISGUISE)
        lesson.realign(network, hardware)
        lesson.loss = loss = TuningLoss(lesson.outputs, clips, network)
        trainer = Trainer(network, lesson, _SCHEDULE, hardware, seed=0)
        for epoch in progress(range(_SCHEDULE.epochs), _SCHEDULE.epochs, "Tuning"):
            trainer.train_epoch(epoch)
        network.cpu()
        # The words that were practised on this face now have an edge over those that were not.
        network.favour(_HANDICAP * (lacking := loss.lacking.cpu()) * lacking.float().mean())
        talkers = sorted({clip.speaker for clip in clips} - {""})
        history = [*model.config.trained_on, TrainingData("personal clips", talkers, len(clips))]
        config = msgspec.structs.replace(model.config, trained_on=history)
        return model_files(network, config, grammar, [plain_view(clips[0].frames, network.crop)])

    def _check(self, reader: Reader, held_out: list[tuple[Clip, LabelledClip]]) -> Check:
        model, supports = reader.model, []
        for clip, labelled in held_out:
            log_probs = model.log_probs(plain_view(labelled.frames, model.config.crop))
            spans = align(clip.words, log_probs, model.outputs)
            supports.append(weigh([spans], log_probs, model.outputs)[0].support if spans else 0)
        results = read_clips(reader, [clip for clip, _ in held_out], self.threads)
        return Check(pool(result.score for result in results).wer, fmean(supports))


def choose_held_out(sentences: list[list[str]]) -> list[int]:
    """The fifth of the sentences whose words the others best make up for."""
    said = Counter(word for words in sentences for word in words)
    chosen: list[int] = []
    for _ in range(round(len(sentences) * _HELD_OUT_SHARE)):
        losses = np.array(
            [sum(said[word] ** -3 for word in words if said[word]) for words in sentences]
        )
        losses[chosen] = np.inf
        chosen.append(int(losses.argmin()))
        said.subtract(sentences[chosen[-1]])
    return chosen
