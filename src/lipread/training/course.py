"""A run's network, clips and lesson. Making one checks all that can be before the long work."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import torch

from lipread import hub
from lipread.corpus.manifest import read_manifest
from lipread.corpus.pack import Sources
from lipread.errors import NOT_TRAINABLE, GrammarError, LipreadError, ModelError
from lipread.face.crop import CropSpec
from lipread.face.utterances import MAX_UTTERANCE
from lipread.files import read_text
from lipread.parallel import Progress
from lipread.reading.alphabet import Alphabet
from lipread.reading.config import CARD_FILE, DEFAULT_NETWORK, Ctc, ModelConfig, TrainingData
from lipread.reading.decoding import Decoder
from lipread.reading.grammar import Grammar
from lipread.reading.model import Model
from lipread.training import networks
from lipread.training.calibration import calibration_of, declining_of
from lipread.training.fit import Schedule
from lipread.training.folder import inherit
from lipread.training.hardware import Hardware
from lipread.training.inputs import VARIED_VIEWS, add_features
from lipread.training.journal import Epoch
from lipread.training.lessons.ctc import CtcLesson
from lipread.training.lessons.examples import STRONGEST
from lipread.training.lessons.frames import FrameLesson
from lipread.training.lessons.labels import LabelledClip, count_parts
from lipread.training.lessons.lesson import Lesson
from lipread.training.material import Material
from lipread.training.network import Network, Recipe
from lipread.training.settings import Settings
from lipread.training.validation import Reading, validate

_SCORED_WITHOUT_DEV = 24  # training clips
_MAX_PHRASES = 1000
_SHORTEST_WINDOW = 4.0  # seconds


class Course:
    def __init__(
        self,
        settings: Settings,
        frames: Path,
        hardware: Hardware,
        progress: Progress,
        tell: Callable[[str], None],
    ) -> None:
        self.settings, self.hardware = settings, hardware
        self.notes = read_text(settings.notes, LipreadError) if settings.notes else ""
        self.grammar = read_text(settings.grammar, GrammarError) if settings.grammar else None
        self._parsed_grammar()
        self.base = Model(settings.start_from) if settings.start_from else None
        self.base_card = read_text(self.base.folder / CARD_FILE, ModelError) if self.base else ""
        self.architecture, width = self._architecture()
        kind = networks.find(self.architecture)
        sources = Sources(settings.train, kind.crop)
        self.recipe = recipe = self._recipe(kind, sources.sentences)
        self.schedule = Schedule(recipe.epochs, recipe.rate, recipe.batch_size, recipe.patience)
        with hardware.fabric.rank_zero_first(local=True):
            backbone = self._backbone(kind)
            self._gather(
                sources, Material(kind.crop, recipe.units, frames, hardware, progress, tell)
            )
        self.lesson = self._lesson(kind.crop)
        self.phrases = self._phrases() if recipe.phrases else {}
        self.grammar = "".join(f"{text}\n" for text in self.phrases) or self.grammar
        self._decoder = self._quick_decoder(kind.crop.fps)
        self.network = self._network(kind, width, backbone, progress)
        tell(
            f"training {self.architecture} on {len(self.train)} clips, with {recipe.units} as units"
            f", for {recipe.epochs} epochs on {hardware}; each is scored {self.scored_on}"
        )

    @property
    def scored_on(self) -> str:
        count = len(self.dev) or min(len(self.train), _SCORED_WITHOUT_DEV)
        return f"on {count} {'dev' if self.dev else 'training'} clip{'s' * (count > 1)}"

    def identity(self) -> dict[str, object]:
        """What must stay the same for a run to resume. The number of epochs may change."""
        settings, recipe = self.settings, self.recipe
        return {
            "network": [self.architecture, self.network.width, settings.backbone],
            "first model": self.base and self.base.config.network_sha256,
            "units": recipe.units,
            "clips": [self._fingerprint, settings.hold_out],
            "grammar": self.grammar,
            "seed": settings.seed,
            "batch size": recipe.batch_size,
            "learning rate": recipe.rate,
            "augmentation": recipe.augment,
        }

    def validate(self) -> list[Reading]:
        step = max(len(self.train) // _SCORED_WITHOUT_DEV, 1)
        clips = self.dev or self.train[::step][:_SCORED_WITHOUT_DEV]
        return validate(self.network, self.lesson, self._decoder, clips, self.hardware)

    def best_of(self, history: list[Epoch]) -> Epoch:
        """By the loss where that sets the rate, and otherwise by errors. With no dev, the last."""
        if not self.dev:
            return history[-1]
        if self.recipe.patience and history[-1].dev_loss is not None:
            return min(reversed(history), key=lambda epoch: epoch.dev_loss or 0)
        if self.recipe.units == "characters":  # by words, silence would beat poor spelling
            return min(reversed(history), key=lambda epoch: epoch.dev_cer)
        return min(reversed(history), key=lambda epoch: (epoch.dev_wer, epoch.dev_cer))

    def config(self) -> ModelConfig:
        """For the network as it is now. Every process must ask."""
        dev = self.validate() if self.dev else []
        labels, outputs, ctc = [clip.label for clip in self.train], self.lesson.outputs, None
        if isinstance(outputs, Alphabet):
            seconds = 1.25 * max(clip.length for clip in self.train) / self.network.crop.fps
            longest = round(min(max(seconds, _SHORTEST_WINDOW), MAX_UTTERANCE), 1)
            ctc = Ctc(outputs.symbols, outputs.spells, self.recipe.search, longest)
        languages = {label.language for label in labels} - {""}
        data = TrainingData(
            self.settings.corpus or self.settings.train[0].stem,
            sorted({label.speaker for label in labels} - {""}),
            len(labels),
            sum(bool(label.labelled_by) for label in labels),
        )
        return ModelConfig(
            architecture=self.architecture,
            width=self.network.width,
            language=languages.pop() if len(languages) == 1 else None,
            crop=self.network.crop,
            words=self.lesson.words,
            ctc=ctc,
            has_grammar=self.grammar is not None,
            phrases=self.phrases,
            declining=declining_of(dev, self.recipe),
            calibration=calibration_of(dev),
            trained_on=[*(self.base.config.trained_on if self.base else []), data],
            network_sha256="",
        )

    def _architecture(self) -> tuple[str, float]:
        name, width = self.settings.architecture, self.settings.width
        if not self.base:
            return name or DEFAULT_NETWORK, width or 1.0
        if self.base.config.attention:
            raise ModelError(f"{self.settings.start_from}: {NOT_TRAINABLE}")
        own = self.base.config.architecture, self.base.config.width
        if (name or own[0], width or own[1]) != own:
            raise ModelError(f"{self.settings.start_from} is {own[0]} at width {own[1]:g}")
        return own

    def _parsed_grammar(self) -> Grammar | None:
        name = str(self.settings.grammar or "the list of phrases")
        return None if self.grammar is None else Grammar.parse(self.grammar, name)

    def _recipe(self, kind: type[Network], sentences: list[list[str]]) -> Recipe:
        recipe = self.settings.recipe(
            kind.recipe, self.base.config if self.base else None, sentences
        )
        texts = len(set(map(tuple, sentences)))
        if recipe.phrases and self.grammar is None and texts > _MAX_PHRASES:
            raise ModelError(
                f"{self.architecture} picks one of up to {_MAX_PHRASES} phrases, and the clips "
                f"have {texts} texts: give --grammar, or use another network"
            )
        return replace(recipe, phrases=recipe.phrases and self.grammar is None)

    def _backbone(self, kind: type[Network]) -> Path | None:
        if kind.pretrained and not self.base:
            return hub.folder_of(self.settings.backbone or kind.pretrained)
        if self.settings.backbone:
            raise ModelError("--backbone is for a new model of a network that has one")
        return None

    def _gather(self, sources: Sources, material: Material) -> None:
        settings = self.settings
        dev = Sources(settings.dev, material.spec)
        self.test = material.test(read_manifest(settings.test)) if settings.test else []
        self.dev = material.dev(dev) if settings.dev else []
        self.train = material.train(sources, settings.alignments)
        if settings.hold_out:
            self.train, held = material.hold_out(self.train, settings.hold_out, settings.seed)
            self.dev += held
        self.left_out, self._fingerprint = material.left_out, material.fingerprint.hexdigest()

    def _quick_decoder(self, fps: float) -> Decoder:
        grammar = self._parsed_grammar()
        method = None if grammar else "greedy"
        return Decoder(self.lesson.outputs, fps, grammar, method, phrases=bool(self.phrases))

    def _network(
        self, kind: type[Network], width: float, backbone: Path | None, progress: Progress
    ) -> Network:
        torch.manual_seed(self.settings.seed)
        network = kind(len(self.lesson.outputs), width)
        if self.base:
            inherit(network, self.lesson.outputs, self.base)
        elif backbone:
            network.load_backbone(backbone)
        if kind.pretrained:
            for clips, views in ((self.train, VARIED_VIEWS * self.recipe.augment), (self.dev, 0)):
                add_features(clips, network, views, self.hardware, progress)
        return network

    def _lesson(self, crop: CropSpec) -> Lesson:
        recipe, seed = self.recipe, self.settings.seed
        if recipe.units != "parts":
            return CtcLesson(self.train, crop, recipe.units == "characters", recipe.augment, seed)
        clips = list(map(LabelledClip.of, self.train))
        known = self.base.config.words if self.base and not self.base.config.ctc else {}
        words = {word: known.get(word, parts) for word, parts in count_parts(clips).items()}
        return FrameLesson(clips, words, crop, seed, STRONGEST * recipe.augment)

    def _phrases(self) -> dict[str, str]:
        """Each text, with the language that most of its clips give."""
        languages = defaultdict[str, Counter[str]](Counter)
        for clip in self.train:
            languages[" ".join(clip.label.words)][clip.label.language] += 1
        return {text: languages[text].most_common(1)[0][0] for text in sorted(languages)}
