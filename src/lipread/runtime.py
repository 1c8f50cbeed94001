"""The one place that starts ONNX Runtime."""

import os
from pathlib import Path

# ONNX Runtime reports usage over the network unless this is set before its first import.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

from onnxruntime import InferenceSession as Session
from onnxruntime import SessionOptions

__all__ = ["ASSETS", "Session", "open_session"]

ASSETS = Path(__file__).parent / "assets"


def open_session(network: bytes) -> Session:
    """One thread each: these networks are small, and several videos share the cores better."""
    options = SessionOptions()
    options.intra_op_num_threads = 1
    options.inter_op_num_threads = 1
    options.log_severity_level = 4  # failures arrive as exceptions
    return Session(network, options, providers=["CPUExecutionProvider"])
