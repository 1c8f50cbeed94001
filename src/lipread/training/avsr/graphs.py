"""The network as three ONNX files, in float32 or int8."""

import logging
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import onnx
import torch
from onnxscript.optimizer import fold_constants
from torch.export import Dim

from lipread.reading.avsr import STACK
from lipread.reading.config import DECODER_FILE, FRONT_END_FILE, NETWORK_FILE
from lipread.training.avsr.network import AutoAvsr
from lipread.training.export import as_proto, trace
from lipread.video.frame import Pixels

_ANY_SIZE = 1 << 40


def graphs_of(network: AutoAvsr, crops: Pixels) -> Iterator[tuple[str, onnx.ModelProto]]:
    """Each file's name and graph, for any length and beam. `crops` is only an example."""
    looks = network.look(crops)
    stacks = torch.zeros(len(crops), STACK, *crops.shape[1:])
    memory = [each.contiguous() for each in network(looks)[2:]]
    tokens, past = torch.arange(3), [each[:, :5].clone() for each in memory]
    step = tokens, tokens.clone(), torch.ones(3, 8, dtype=torch.bool), memory, past
    rows, columns = {0: Dim.DYNAMIC}, {1: Dim.DYNAMIC}
    each = [columns] * len(memory)
    free = rows, rows, rows | columns, each, each
    for name, traced in (
        (FRONT_END_FILE, partial(trace, network.frontend, (stacks,), [rows], ["looks"])),
        (NETWORK_FILE, partial(trace, network, (looks,), [columns], ["log_probs", "encoded"])),
        (DECODER_FILE, partial(trace, network.decoder, step, free, ["log_probs"])),
    ):
        program = traced()
        # The exporter leaves large weights to be reshaped at run time, where none is quantised.
        fold_constants(program.model, input_size_limit=_ANY_SIZE, output_size_limit=_ANY_SIZE)
        yield name, as_proto(program)


def write_int8(graph: onnx.ModelProto, path: Path) -> None:
    """Matrix products alone. Convolutions would need real video to set their ranges by."""
    from onnxruntime.quantization import quantize_dynamic

    del graph.graph.value_info[:]  # some releases transpose weights, and trip over their old shapes
    logging.disable(logging.WARNING)  # it advises a step that the exporter has taken
    try:
        # With 7 bits, the sums cannot overflow on processors that lack VNNI.
        quantize_dynamic(graph, path, ["MatMul"], per_channel=True, reduce_range=True)
    finally:
        logging.disable(logging.NOTSET)
