"""The one place that touches the network: for a model whose name starts with hf:."""

import os
from pathlib import Path

from lipread.errors import HOW_TO_GET_TRAINING, ModelError

# The Hub's client reports usage unless this is set before its first import.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

PREFIX = "hf:"

_FILES = ["*.json", "*.txt", "README.md", "*.onnx", "model*.safetensors"]  # nothing pickled


def folder_of(name: str) -> Path:
    """A folder as it is, or the local copy of a model on the Hugging Face Hub."""
    if not name.startswith(PREFIX):
        if not os.path.isdir(name):
            raise ModelError(f"{name}: not a folder; to download a model, write {PREFIX}owner/name")
        return Path(name)
    try:
        from huggingface_hub import snapshot_download
    except ModuleNotFoundError as error:
        raise ModelError(f"{name}: this needs {error.name}: {HOW_TO_GET_TRAINING}") from error
    try:
        return Path(snapshot_download(name.removeprefix(PREFIX), allow_patterns=_FILES))
    except Exception as error:  # its errors, and its HTTP client's, share no narrower base
        cause = str(error).strip().partition("\n")[0]
        raise ModelError(f"{name}: it cannot be downloaded: {cause}") from error
