"""The one place that starts ONNX Runtime."""

import os
import sys
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np

from lipread.errors import DeviceError, ModelError

# ONNX Runtime reports usage over the network unless this is set before its first import.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

ASSETS = Path(__file__).parent / "assets"

_CPU, _CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
_NVIDIA = "replace the onnxruntime package with onnxruntime-gpu"
# Each device's providers, the later ones taking what the first cannot run, and how to get it.
_DEVICES = {
    "cpu": ([_CPU], ""),
    "cuda": ([_CUDA, _CPU], _NVIDIA),
    "tensorrt": (["TensorrtExecutionProvider", _CUDA, _CPU], f"{_NVIDIA}, and install TensorRT"),
    "coreml": (["CoreMLExecutionProvider", _CPU], "it comes with the onnxruntime for macOS alone"),
}
_OPTIONS = {
    _CUDA: {"cudnn_conv_algo_search": "HEURISTIC"},  # or each new length is benchmarked first
    "CoreMLExecutionProvider": {"ModelFormat": "MLProgram"},
}


class Session(onnxruntime.InferenceSession):  # type: ignore[misc]
    """A loaded network. A run that fails raises a `ModelError` of one line."""

    def run(self, outputs: list[str] | None, inputs: dict[str, np.ndarray]) -> list[np.ndarray]:
        try:
            return list(super().run(outputs, inputs))
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            device = self.get_providers()[0].removesuffix("ExecutionProvider").lower()
            raise cannot_run(device, error) from error


def cannot_run(device: str, cause: Exception) -> ModelError:
    """Return the error for a network that fails to load or run, with the cause on one line."""
    words = " ".join(str(cause).split())
    return ModelError(f"ONNX Runtime cannot run the model on {device}: {words}")


def open_session(network: bytes | Path, device: str = "cpu", threads: int = 1) -> Session:
    """One thread suits a small network, since several videos then share the cores better."""
    providers = _providers(device)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.force_spinning_stop", "1")  # when a run ends
    options.inter_op_num_threads = 1
    options.log_severity_level = 4  # failures arrive as exceptions
    settings = [_OPTIONS.get(provider, {}) for provider in providers]
    session = Session(network, options, providers, settings, enable_fallback=False)
    if session.get_providers()[0] != providers[0]:  # it drops one whose libraries do not load
        raise DeviceError(
            f"{device}: ONNX Runtime cannot start {providers[0]}: its libraries or the driver are "
            "missing, or are not the versions that it was built for"
        )
    return session


def _providers(device: str) -> list[str]:
    if device not in _DEVICES:
        raise DeviceError(f"no device is called {device!r}: choose from {', '.join(_DEVICES)}")
    providers, advice = _DEVICES[device]
    if providers[0] not in onnxruntime.get_available_providers():
        raise DeviceError(f"{device}: this ONNX Runtime has no {providers[0]}; {advice}")
    if _CUDA in providers and hasattr(onnxruntime, "preload_dlls"):
        with redirect_stdout(sys.stderr):
            onnxruntime.preload_dlls()  # finds CUDA and cuDNN where pip puts them
    return providers
