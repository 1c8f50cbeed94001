"""Read one of the authors' checkpoints as tensors alone, and check it against the network."""

import pickle
import re
import warnings
import zipfile
from collections.abc import Iterable
from pathlib import Path

import torch
from torch import Tensor

from lipread.errors import ModelError, cause_of
from lipread.training.avsr.network import AutoAvsr, Sizes

MAX_BLOCKS, MAX_PARAMETERS = 48, 500_000_000  # an ONNX file holds at most 2 GB

# The LRS3_V_WER19.1 release keeps these two parts inside its encoder.
_OLDER = {"encoder.frontend.": "frontend.", "encoder.embed.0.": "proj_encoder."}
_WRAPPERS = "state_dict", "model_state_dict", "model"  # in which trainers keep the weights
_DAMAGED = "damaged or cut short: download it again"
_FOREIGN = "not an Auto-AVSR checkpoint"

Tensors = dict[str, Tensor]


def read_checkpoint(path: Path) -> AutoAvsr:
    try:
        return _network_of(_load(path))
    except OSError as error:
        raise ModelError(f"{path}: {cause_of(error)}") from error
    except ModelError as error:
        raise ModelError(f"{path}: {error}") from error


def _load(path: Path) -> Tensors:
    with path.open("rb") as file:
        start = file.read(512)
    if re.match(rb"\s*<(!doctype|html)", start.lower()):
        raise ModelError("a web page, not the checkpoint: download it in a browser")
    if start.startswith(pickle.PROTO):
        raise ModelError(
            "a bare pickle, as PyTorch wrote before 1.6, and loading that could run code. "
            "If you trust it, load it yourself and write it again with torch.save"
        )
    if not start.startswith(b"PK"):
        raise ModelError("not a PyTorch checkpoint" if start else "the file is empty")
    _check_archive(path)
    try:
        with warnings.catch_warnings(action="ignore"):
            saved = torch.load(path, "cpu", weights_only=True, mmap=True)
    except Exception as error:  # a damaged pickle can raise anything
        if code := re.search(r"GLOBAL (\S+)", str(error)):
            raise ModelError(
                f"it holds a Python object ({code[1]}), and loading that could run code. "
                "Give a file of tensors alone, as the authors' releases are"
            ) from error
        raise ModelError(_DAMAGED) from error
    if isinstance(saved, dict):
        saved = next((saved[key] for key in _WRAPPERS if key in saved), saved)
    if not isinstance(saved, dict) or not all(map(_is_plain, saved.values())):
        raise ModelError(f"{_FOREIGN}: it is not a table of tensors")
    return {re.sub(r"^(model\.|module\.)+", "", str(name)): each for name, each in saved.items()}


def _is_plain(value: object) -> bool:
    return isinstance(value, Tensor) and value.layout == torch.strided and not value.is_meta


def _check_archive(path: Path) -> None:
    """PyTorch does not look at the archive's own checksums."""
    try:
        with zipfile.ZipFile(path) as archive:
            if not any(name.endswith("/data.pkl") for name in archive.namelist()):
                raise ModelError("an archive, not a checkpoint: unpack it, and give its .pth file")
            if sum(member.file_size for member in archive.infolist()) > 16 * MAX_PARAMETERS:
                raise ModelError(f"{_FOREIGN}: it is far too large")
            if archive.testzip():
                raise ModelError(_DAMAGED)
    except (zipfile.BadZipFile, EOFError, ValueError, RuntimeError) as error:
        raise ModelError(_DAMAGED) from error


def _network_of(saved: Tensors) -> AutoAvsr:
    if any(name.startswith(("aux_", "fusion.")) for name in saved):
        raise ModelError("an audio-visual model, which needs sound: give a visual one (vsr or _V_)")
    if any("frontend.trunk.conv1." in name for name in saved):
        raise ModelError("an audio model, which reads sound: give a visual one (vsr or _V_)")
    tensors = {_renamed(name): tensor for name, tensor in saved.items()}
    sizes = _sizes_of(tensors)
    if tensors.keys() != saved.keys() and sizes != Sizes():
        raise ModelError(
            "it has the older tensor names, but not the sizes of LRS3_V_WER19.1. "
            "The other models of that time may differ in more than names"
        )
    if sizes.width % 2 or sizes.width % sizes.heads or not sizes.kernel % 2:
        raise ModelError(f"{_FOREIGN}: its sizes do not fit together")
    with torch.device("meta"):
        network = AutoAvsr(sizes)
    wanted = network.state_dict()
    _refuse("it lacks", wanted.keys() - tensors.keys())
    _refuse("it has the unknown", tensors.keys() - wanted.keys())
    for name, model in wanted.items():
        if (shape := tensors[name].shape) != model.shape:
            raise ModelError(f"{name} has the shape {[*shape]}, and not {[*model.shape]}")
    if sum(tensor.numel() for tensor in wanted.values()) > MAX_PARAMETERS:
        raise ModelError(f"it has more than {MAX_PARAMETERS:,} parameters")
    for name, tensor in tensors.items():
        if not tensor.isfinite().all():
            raise ModelError(f"{name} holds values that are not numbers, so it is damaged")
    network.load_state_dict({n: t.to(wanted[n].dtype) for n, t in tensors.items()}, assign=True)
    return network.eval().requires_grad_(False)


def _renamed(name: str) -> str:
    for old, new in _OLDER.items():
        if name.startswith(old):
            return new + name.removeprefix(old)
    return name


def _sizes_of(tensors: Tensors) -> Sizes:
    def size(name: str, axis: int = 0) -> int:
        if name not in tensors:
            raise ModelError(f"{_FOREIGN}: it lacks the tensor {name}")
        if tensors[name].dim() <= axis or not tensors[name].numel():
            raise ModelError(f"{name} cannot have the shape {[*tensors[name].shape]}")
        return tensors[name].shape[axis]

    def blocks(prefix: str) -> int:
        numbers = {name.split(".")[2] for name in tensors if name.startswith(prefix)}
        if not 0 < len(numbers) <= MAX_BLOCKS:
            raise ModelError(f"{_FOREIGN}: {prefix}* has {len(numbers)} blocks")
        return len(numbers)

    first = "encoder.encoders.0."
    return Sizes(
        channels=size("frontend.frontend3D.0.weight"),
        tokens=size("ctc.ctc_lo.weight"),
        width=size("proj_encoder.weight"),
        heads=size(f"{first}self_attn.pos_bias_u"),
        hidden=size(f"{first}feed_forward.w_1.weight"),
        kernel=size(f"{first}conv_module.depthwise_conv.weight", 2),
        encoder_blocks=blocks("encoder.encoders."),
        decoder_blocks=blocks("decoder.decoders."),
    )


def _refuse(fault: str, names: Iterable[str]) -> None:
    if listed := sorted(names):
        more = f" and {len(listed) - 1} more" if listed[1:] else ""
        raise ModelError(f"{_FOREIGN}: {fault} tensor {listed[0]}{more}")
