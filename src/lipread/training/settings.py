"""What a user asks of a run, and the recipe that this comes to."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from lipread.reading.config import ModelConfig
from lipread.training.network import Recipe, Units

MAX_WORDS_IN_PARTS = 1000  # each takes several outputs, and needs many examples

_TUNING_SHARE = 0.2  # of the epochs


@dataclass(frozen=True, kw_only=True)
class Settings:
    """None leaves a choice to the network's recipe, or to the model that the run starts from."""

    train: list[Path]
    dev: list[Path] = field(default_factory=list)
    test: Path | None = None
    hold_out: float = 0.0  # the share of the training clips to use as dev clips
    architecture: str | None = None
    width: float | None = None
    start_from: str | None = None
    backbone: str | None = None
    units: Units | None = None
    epochs: int | None = None
    batch_size: int | None = None
    rate: float | None = None
    augment: bool | None = None
    alignments: bool = True
    grammar: Path | None = None
    corpus: str | None = None
    notes: Path | None = None
    seed: int = 0
    force: bool = False  # replace a finished model
    restart: bool = False  # drop a stopped run

    def recipe(
        self, preset: Recipe, base: ModelConfig | None, sentences: list[list[str]]
    ) -> Recipe:
        units, epochs = preset.units, float(preset.epochs)
        if preset.epochs_suit:
            epochs *= min(preset.epochs_suit / len(sentences), 1) ** 0.5
        if base:
            epochs *= _TUNING_SHARE if units == "parts" else 1
            units = ("characters" if base.ctc.spells else "words") if base.ctc else units
        if units == "parts" and len({w for words in sentences for w in words}) > MAX_WORDS_IN_PARTS:
            units = "characters"
        return replace(
            preset,
            units=self.units or units,
            epochs=self.epochs or max(round(epochs), 1),
            batch_size=self.batch_size or preset.batch_size,
            rate=self.rate or preset.rate,
            augment=preset.augment if self.augment is None else self.augment,
        )
