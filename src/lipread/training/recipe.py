"""From cropped clips to a finished model folder."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile

import msgspec
import safetensors.torch

from lipread.corpus.pack import CroppedClip
from lipread.errors import CorpusError, LipreadError
from lipread.files import written_whole
from lipread.reading import config as layout
from lipread.reading.config import Declining, ModelConfig, TrainingData
from lipread.reading.grammar import Grammar
from lipread.reading.lexicon import Lexicon
from lipread.reading.viterbi import GrammarSearch
from lipread.training.augment import plain_view
from lipread.training.card import write_card
from lipread.training.compact import CompactNetwork
from lipread.training.examples import Examples
from lipread.training.export import check_export, export_onnx
from lipread.training.fit import fit
from lipread.training.labels import LabelledClip, count_parts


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
        self._save(
            fit(examples, self.lexicon, settings.epochs, settings.threads, checkpoint), folder
        )
        checkpoint.unlink()

    def _save(self, network: CompactNetwork, folder: Path) -> None:
        settings = self.settings
        samples = [plain_view(clip.frames, network.crop) for clip in self.clips[:4]]
        onnx = export_onnx(network, samples[0])
        check_export(network, onnx, [*samples, samples[0][:1]])
        talkers = sorted({clip.speaker for clip in self.clips} - {""})
        config = ModelConfig(
            architecture=network.name,
            language=self.language,
            crop=network.crop,
            words=self.words,
            has_grammar=settings.grammar is not None,
            declining=Declining(),
            trained_on=[TrainingData(settings.corpus, talkers, len(self.clips))],
            network_sha256=hashlib.sha256(onnx).hexdigest(),
        )
        parameters = sum(parameter.numel() for parameter in network.parameters())
        card = write_card(config, parameters, settings.epochs, settings.seed, settings.notes)
        weights = {name: tensor.contiguous() for name, tensor in network.state_dict().items()}
        files = {
            layout.NETWORK_FILE: onnx,
            layout.WEIGHTS_FILE: safetensors.torch.save(weights),
            layout.CARD_FILE: card.encode(),
            **(
                {} if settings.grammar is None else {layout.GRAMMAR_FILE: settings.grammar.encode()}
            ),
            layout.CONFIG_FILE: config.to_json(),  # last: with it, the folder is a model
        }
        for name, content in files.items():
            with written_whole(folder / name) as scratch:
                scratch.write_bytes(content)
