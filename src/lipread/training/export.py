"""A network as ONNX, checked against torch."""

import logging
import warnings
from collections.abc import Iterable, Sequence

import numpy as np
import torch
from onnx import ModelProto
from torch import nn

from lipread.errors import ModelError
from lipread.runtime import open_session
from lipread.video.frame import Pixels

TOLERANCE = 2e-3  # in log probability


def export_onnx(network: nn.Module, example: Pixels) -> bytes:
    """The graph takes one utterance of any length."""
    crops = torch.from_numpy(np.resize(example, (1, 40, *example.shape[1:])))
    program = trace(network, (crops,), [{1: torch.export.Dim.DYNAMIC}], ["log_probs"])
    return bytes(as_proto(program).SerializeToString())


def trace(
    module: nn.Module,
    inputs: tuple[object, ...],
    free: Sequence[object],
    outputs: Sequence[str] = (),
) -> torch.onnx.ONNXProgram:
    """`free` gives each input's axes of any length. Inputs are named as `forward` names them."""
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            module,
            inputs,
            output_names=outputs,
            dynamic_shapes=list(free),
            opset_version=18,
            verbose=False,
        )
    assert program is not None
    return program


def as_proto(program: torch.onnx.ONNXProgram) -> ModelProto:
    model = program.model_proto
    graph = model.graph
    for part in (
        graph,
        *graph.node,
        *graph.input,
        *graph.output,
        *graph.value_info,
        *graph.initializer,
    ):
        del part.metadata_props[:]  # stack traces, with the paths of whoever trained it
    return model


def check_export(network: nn.Module, onnx: bytes, clips: Iterable[Pixels]) -> None:
    session = open_session(onnx)
    for crops in clips:
        with torch.no_grad():
            expected = network(torch.from_numpy(crops[None])).numpy()
        error = np.abs(session.run(None, {"crops": crops[None]})[0] - expected).max()
        if not error <= TOLERANCE:
            raise ModelError(f"the exported network differs from the trained one by {error:.2g}")
