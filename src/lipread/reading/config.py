"""A model folder's files, and the config that describes it. docs/models.md gives the format."""

import math
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from lipread.errors import ModelError
from lipread.face.crop import CropSpec
from lipread.face.limits import Limits
from lipread.files import read_text

FORMAT_VERSION = 1

CONFIG_FILE = "config.json"
NETWORK_FILE = "model.onnx"
WEIGHTS_FILE = "model.safetensors"
GRAMMAR_FILE = "grammar.txt"
CARD_FILE = "README.md"
MODEL_FILES = (CONFIG_FILE, NETWORK_FILE, WEIGHTS_FILE, GRAMMAR_FILE, CARD_FILE)


class TrainingData(Struct, frozen=True):
    corpus: str
    talkers: list[str]
    clips: int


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
    language: str | None
    crop: CropSpec
    words: Annotated[dict[str, Annotated[int, Meta(ge=1, le=1000)]], Meta(min_length=1)]
    has_grammar: bool
    limits: Limits = Limits()
    declining: Declining = Declining()
    calibration: Calibration = Calibration()
    trained_on: list[TrainingData]
    network_sha256: str

    @property
    def talkers(self) -> set[str]:
        return {talker for data in self.trained_on for talker in data.talkers}

    def to_json(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self)) + b"\n"

    @classmethod
    def load(cls, folder: Path) -> "ModelConfig":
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
