"""Open a model folder, and run its network."""

import hashlib
import os
from functools import cache
from pathlib import Path

import numpy as np

from lipread import hub
from lipread.errors import DeviceError, ModelError, cause_of
from lipread.reading.config import CONFIG_FILE, GRAMMAR_FILE, NETWORK_FILE, ModelConfig
from lipread.reading.grammar import Grammar
from lipread.runtime import ASSETS, open_session
from lipread.video.frame import Floats, Pixels

DEFAULT_MODEL = "grid"

_BUNDLED = ASSETS / "models"


class Model:
    """A checked model folder."""

    def __init__(self, name: str | os.PathLike[str] | None = None, device: str = "cpu") -> None:
        self.folder = _BUNDLED / DEFAULT_MODEL if name is None else _find(name)
        self.config = ModelConfig.load(self.folder)
        self.outputs = self.config.outputs()
        self.grammar = Grammar.load(self.folder / GRAMMAR_FILE) if self.config.has_grammar else None
        self._open_network(self.folder / NETWORK_FILE, device)

    @property
    def cover_finder(self) -> "Model":
        """The model that tells a covered mouth, which CTC does not teach."""
        return bundled_model() if self.config.ctc else self

    def log_probs(self, crops: Pixels) -> Floats:
        """A crop for each frame to (time, units)."""
        log_probs: Floats = self._session.run(None, {"crops": crops[None]})[0][0]
        return log_probs

    def _open_network(self, path: Path, device: str) -> None:
        crop = self.config.crop
        try:
            network = path.read_bytes()
        except OSError as error:
            raise ModelError(f"{path}: {cause_of(error)}") from error
        if hashlib.sha256(network).hexdigest() != self.config.network_sha256:
            raise ModelError(
                f"{path}: damaged, or from another model: its checksum is not the config's"
            )
        try:
            self._session = open_session(network, device)
            if device != "cpu":  # some providers fail only once they run
                self.log_probs(np.zeros((25, *crop.shape), np.uint8))
        except DeviceError:
            raise
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise ModelError(f"ONNX Runtime cannot run the model on {device}: {error}") from error
        shape = [*self._session.get_inputs()[0].shape[2:], self._session.get_outputs()[0].shape[-1]]
        if shape != [*crop.shape, len(self.outputs)]:
            raise ModelError(f"{path}: its shape does not fit the crop and words in the config")


@cache
def bundled_model() -> Model:
    return Model()


def _find(name: str | os.PathLike[str]) -> Path:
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
