"""A model folder's files, and the config that describes it. docs/models.md gives the format."""

import hashlib
import math
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from lipread.errors import ModelError
from lipread.face.crop import CropSpec
from lipread.face.limits import Limits
from lipread.files import read_text
from lipread.reading.alphabet import Alphabet, Outputs
from lipread.reading.lexicon import Lexicon
from lipread.reading.pieces import Pieces

FORMAT_VERSION = 1
DEFAULT_NETWORK = "compact"

CONFIG_FILE = "config.json"
NETWORK_FILE = "model.onnx"
FRONT_END_FILE, DECODER_FILE = "front-end.onnx", "decoder.onnx"
WEIGHTS_FILE = "model.safetensors"
GRAMMAR_FILE = "grammar.txt"
CARD_FILE = "README.md"
MODEL_FILES = (
    CONFIG_FILE,
    NETWORK_FILE,
    FRONT_END_FILE,
    DECODER_FILE,
    WEIGHTS_FILE,
    GRAMMAR_FILE,
    CARD_FILE,
)

_SHORTEST_WINDOW = 10


class TrainingData(Struct, frozen=True):
    corpus: str
    talkers: list[str]
    clips: int
    model_labelled: int = 0  # of those clips


class Ctc(Struct, frozen=True):
    """The outputs of a network trained by CTC, and how to read them."""

    symbols: Annotated[list[str], Meta(min_length=1)]
    spells: bool  # the symbols are characters, and not words
    search: Literal["greedy", "beam"]  # where there is no grammar
    longest: Annotated[float, Meta(ge=1)]  # seconds that the network is given at once


class Attention(Struct, frozen=True):
    """An imported Auto-AVSR model's other two files, by their checksums, and its beam search."""

    front_end: str
    decoder: str
    beam: Annotated[int, Meta(ge=1, le=200)] = 40
    ctc_weight: Annotated[float, Meta(gt=0, lt=1)] = 0.1


class Declining(Struct, frozen=True):
    """When a reading is withheld. A word's support is the network's own probability for it."""

    other_speech_cost: float = 2.5  # in log probability a frame, for speech outside the grammar
    max_misfit: float = 0.28  # of a sentence
    min_support: float = 0.2  # of a sentence, as the mean of its words
    min_free_support: float = 0.45  # the same, where fitting a grammar is no evidence
    min_word_support: float = 0.04
    min_edge_support: float = 0.3  # of a word at an utterance's very start or end


class Calibration(Struct, frozen=True):
    """A line from the log odds of a word's support to the log odds that the word is right."""

    slope: float = 1.0
    offset: float = 0.0

    def __call__(self, support: float) -> float:
        return (1 + math.tanh((self.slope * log_odds(support) + self.offset) / 2)) / 2


def log_odds(chance: float) -> float:
    return math.log((chance + 1e-4) / (1 - chance + 1e-4))


class ModelConfig(Struct, frozen=True, kw_only=True):
    format_version: int = FORMAT_VERSION
    architecture: str
    width: Annotated[float, Meta(gt=0)] = 1.0
    language: str | None
    crop: CropSpec
    words: dict[str, Annotated[int, Meta(ge=1, le=1000)]]
    ctc: Ctc | None = None
    attention: Attention | None = None
    has_grammar: bool
    phrases: dict[str, str] = {}  # each with its language, if an utterance is always one of them
    limits: Limits = Limits()
    declining: Declining = Declining()
    calibration: Calibration = Calibration()
    trained_on: list[TrainingData]
    network_sha256: str

    def __post_init__(self) -> None:
        if not (self.ctc if self.attention else self.words):
            raise ValueError(f"`{'ctc' if self.attention else 'words'}` is empty")
        if self.attention and self.ctc and self.ctc.longest < _SHORTEST_WINDOW:
            raise ValueError(f"`longest` is under {_SHORTEST_WINDOW} s, too short to overlap")

    @property
    def talkers(self) -> set[str]:
        return {talker for data in self.trained_on for talker in data.talkers}

    @property
    def framing(self) -> CropSpec | None:
        """Of its mouth crops, if they show much more of the face than the lips."""
        return self.crop if self.attention else None

    @property
    def is_tunable(self) -> bool:
        """By `lipread adapt`, or in the app."""
        return self.architecture == DEFAULT_NETWORK and not self.ctc

    @property
    def fingerprint(self) -> str:
        """Changes with anything that changes what the network makes of a video."""
        front_end = self.attention and self.attention.front_end
        parts = msgspec.json.encode([self.network_sha256, front_end, self.crop])
        return hashlib.sha256(parts).hexdigest()

    def outputs(self) -> Outputs:
        if self.ctc and self.attention:
            return Pieces(self.ctc.symbols)
        return Alphabet(self.ctc.symbols, self.ctc.spells) if self.ctc else Lexicon(self.words)

    def language_of(self, texts: Iterable[str]) -> str | None:
        """Of some sentences that were read."""
        languages = {self.phrases.get(text) for text in texts}
        return self.language or (len(languages) == 1 and languages.pop()) or None

    def to_json(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self)) + b"\n"

    @classmethod
    def load(cls, folder: Path) -> ModelConfig:
        path = folder / CONFIG_FILE
        text = read_text(path, ModelError)
        try:
            if (
                version := msgspec.json.decode(text, type=_Version).format_version
            ) > FORMAT_VERSION:
                raise ModelError(f"{path}: format {version} needs a newer lipread")
            return msgspec.json.decode(text, type=cls)
        except (msgspec.DecodeError, RecursionError) as error:
            raise ModelError(f"{path}: not a lipread model config: {error}") from error


class _Version(Struct):
    format_version: int
