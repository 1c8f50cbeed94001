"""Open a model's ONNX files, and run them."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lipread.errors import DeviceError, ModelError, cause_of
from lipread.files import sha256_of
from lipread.reading.config import NETWORK_FILE, ModelConfig
from lipread.reading.lexicon import COVERED
from lipread.runtime import Session, cannot_run, open_session
from lipread.video.frame import Floats, Pixels

Search = Callable[[], list[int]]


class Seen(NamedTuple):
    """What a network makes of some crops, with a row for each frame."""

    log_probs: Floats
    encoded: Floats | None = None  # what its last layer is given, if it tells
    search: Search | None = None  # its own, for the likeliest units

    @property
    def features(self) -> Floats:
        """For comparing one stretch of speech with another."""
        if self.encoded is not None:
            return self.encoded
        heard = np.delete(self.log_probs, COVERED, axis=1)
        return np.asarray(heard - heard.mean(1, keepdims=True))


class OneGraph:
    """A network that lipread trained. These are small, so more threads gain nothing."""

    def __init__(self, folder: Path, config: ModelConfig, device: str) -> None:
        network = checked(folder / NETWORK_FILE, config.network_sha256).read_bytes()
        self._session = session = open_graph(network, device)
        self.shape = [*session.get_inputs()[0].shape[2:], session.get_outputs()[0].shape[-1]]

    def __call__(self, crops: Pixels) -> Seen:
        return Seen(run(self._session, crops[None])[0][0])


def checked(path: Path, sha256: str) -> Path:
    try:
        if sha256_of(path) == sha256:
            return path
    except OSError as error:
        raise ModelError(f"{path}: {cause_of(error)}") from error
    raise ModelError(f"{path}: damaged, or from another model: its checksum is not the config's")


def open_graph(network: bytes | Path, device: str, threads: int = 1) -> Session:
    try:
        return open_session(network, device, threads)
    except DeviceError:
        raise
    except Exception as error:  # ONNX Runtime's errors share no narrower base
        raise cannot_run(device, error) from error


def run(session: Session, *inputs: np.ndarray) -> list[Floats]:
    names = (each.name for each in session.get_inputs())
    return session.run(None, dict(zip(names, inputs, strict=True)))
