"""From cropped clips to a finished model folder."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile

import msgspec
import torch

from lipread.corpus.pack import CroppedClip
from lipread.errors import CorpusError, LipreadError
from lipread.reading.config import ModelConfig, TrainingData
from lipread.reading.grammar import Grammar
from lipread.reading.lexicon import Lexicon
from lipread.reading.viterbi import GrammarSearch
from lipread.training.augment import plain_view
from lipread.training.card import write_card
from lipread.training.compact import CompactNetwork
from lipread.training.examples import Examples
from lipread.training.fit import Schedule, fit
from lipread.training.folder import model_files, write_model
from lipread.training.labels import LabelledClip, count_parts
from lipread.training.loss import Loss


@dataclass(frozen=True)
class Settings:
    epochs: int
    seed: int
    threads: int
    corpus: str
    grammar: str | None = None  # its text
    notes: str = ""  # for the model card


class Recipe:
    """Making one checks everything that can be checked before the long work starts."""

    def __init__(self, cropped: list[CroppedClip], settings: Settings) -> None:
        self.settings = settings
        self.clips: list[LabelledClip] = []
        self.unusable: list[LipreadError] = []
        for clip in cropped:
            try:
                self.clips.append(LabelledClip.of(clip, CompactNetwork.crop.fps))
            except CorpusError as error:
                self.unusable.append(error)
        if not self.clips:
            raise CorpusError(
                "no clip can be trained on" + "".join(f": {e}" for e in self.unusable[:1])
            )
        self.words = count_parts(self.clips)
        self.lexicon = Lexicon(self.words)
        for labelled in self.clips:
            labelled.label_evenly(self.lexicon)
        if settings.grammar is not None:
            GrammarSearch(Grammar.parse(settings.grammar), self.lexicon)
        languages = {clip.language for clip in cropped} - {""}
        self.language = languages.pop() if len(languages) == 1 else None
        run = msgspec.msgpack.encode([cropped, settings.epochs, settings.seed])
        self.checkpoint_name = f"unfinished-{hashlib.sha256(run).hexdigest()[:12]}.ckpt"

    def train(self, folder: Path) -> None:
        """The same clips and settings resume a run that was stopped."""
        settings, checkpoint = self.settings, folder / self.checkpoint_name
        folder.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=folder).close()  # fail now, not after an epoch, if it cannot be written
        examples = Examples(self.clips, CompactNetwork.crop, settings.seed)
        torch.manual_seed(settings.seed)
        network = CompactNetwork(len(self.lexicon))
        loss = Loss(self.lexicon, self.clips)
        fit(network, examples, loss, Schedule(settings.epochs), settings.threads, checkpoint)
        self._save(network, folder)
        checkpoint.unlink()

    def _save(self, network: CompactNetwork, folder: Path) -> None:
        settings = self.settings
        talkers = sorted({clip.speaker for clip in self.clips} - {""})
        config = ModelConfig(
            architecture=network.name,
            language=self.language,
            crop=network.crop,
            words=self.words,
            has_grammar=settings.grammar is not None,
            trained_on=[TrainingData(settings.corpus, talkers, len(self.clips))],
            network_sha256="",
        )
        samples = [plain_view(clip.frames, network.crop) for clip in self.clips[:4]]
        parameters = sum(parameter.numel() for parameter in network.parameters())
        card = write_card(config, parameters, settings.epochs, settings.seed, settings.notes)
        write_model(folder, model_files(network, config, settings.grammar, samples), card)
