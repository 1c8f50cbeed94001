"""Open a model folder, and run its network."""

import os
from functools import cache
from pathlib import Path

import numpy as np

from lipread import hub
from lipread.errors import NOT_TRAINABLE, ModelError
from lipread.parallel import usable_cores
from lipread.reading.avsr import Avsr
from lipread.reading.config import CONFIG_FILE, GRAMMAR_FILE, NETWORK_FILE, ModelConfig
from lipread.reading.grammar import Grammar
from lipread.reading.graph import OneGraph, Seen
from lipread.runtime import ASSETS
from lipread.video.frame import Floats, Pixels

DEFAULT_MODEL = "grid"

_BUNDLED = ASSETS / "models"


class Model:
    """A checked model folder. A large network spreads each clip over `threads`, or every core."""

    def __init__(
        self,
        name: str | os.PathLike[str] | None = None,
        device: str = "cpu",
        threads: int | None = None,
    ) -> None:
        self.folder = find_model(name)
        self.config = ModelConfig.load(self.folder)
        self.outputs = self.config.outputs()
        self.grammar = Grammar.load(self.folder / GRAMMAR_FILE) if self.config.has_grammar else None
        self.network = (
            Avsr(self.folder, self.config, device, threads or usable_cores())
            if self.config.attention
            else OneGraph(self.folder, self.config, device)
        )
        self._check(device)

    @property
    def cover_finder(self) -> Model:
        """The model that tells a covered mouth, which CTC does not teach."""
        return bundled_model() if self.config.ctc else self

    def refuse_unless_tunable(self) -> None:
        if self.config.attention:
            raise ModelError(f"{self.folder.name}: {NOT_TRAINABLE}")
        if not self.config.is_tunable:
            raise ModelError(
                f"{self.folder.name}: only the default network and units can be tuned this way; "
                "use 'lipread train --from'"
            )

    def see(self, crops: Pixels) -> Seen:
        return self.network(crops)

    def log_probs(self, crops: Pixels) -> Floats:
        """A crop for each frame to (time, units)."""
        return self.see(crops).log_probs

    def _check(self, device: str) -> None:
        crop = self.config.crop
        if self.network.shape != [*crop.shape, len(self.outputs)]:
            path = self.folder / NETWORK_FILE
            raise ModelError(f"{path}: its shape does not fit the crop and words in the config")
        if device != "cpu":  # some providers fail only once they run
            self.see(np.zeros((25, *crop.shape), np.uint8))


@cache
def bundled_model() -> Model:
    return Model()


def find_model(name: str | os.PathLike[str] | None) -> Path:
    if name is None:
        return _BUNDLED / DEFAULT_MODEL
    if isinstance(name, str) and name.startswith(hub.PREFIX):
        return hub.folder_of(name)
    bundled = sorted(path.name for path in _BUNDLED.iterdir())
    if name in bundled:
        if Path(name, CONFIG_FILE).exists():
            raise ModelError(
                f"{name}: both a bundled model and a folder here; write ./{name} for the folder"
            )
        return _BUNDLED / name
    if not os.path.isdir(name):
        raise ModelError(f"{name}: not a model folder, nor a bundled model ({', '.join(bundled)})")
    return Path(name)
