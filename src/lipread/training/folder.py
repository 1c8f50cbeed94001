"""A network to a model folder, and back."""

import hashlib
from collections.abc import Container, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
import safetensors.torch

from lipread.errors import ModelError
from lipread.files import written_whole
from lipread.reading import config as layout
from lipread.reading.alphabet import Outputs
from lipread.reading.config import ModelConfig
from lipread.reading.lexicon import COVERED, SILENCE
from lipread.reading.model import Model
from lipread.training import networks
from lipread.training.export import check_export, export_onnx
from lipread.training.network import Network
from lipread.video.frame import Pixels


def model_files(
    network: Network, config: ModelConfig, grammar: str | None, samples: list[Pixels]
) -> dict[str, bytes]:
    """All but the card. The export is checked on `samples`, and its checksum put in the config."""
    onnx = export_onnx(network, samples[0])
    check_export(network, onnx, [*samples, samples[0][:1]])
    config = msgspec.structs.replace(config, network_sha256=hashlib.sha256(onnx).hexdigest())
    weights = {name: tensor.contiguous() for name, tensor in network.state_dict().items()}
    return {
        layout.NETWORK_FILE: onnx,
        layout.WEIGHTS_FILE: safetensors.torch.save(weights),
        **({} if grammar is None else {layout.GRAMMAR_FILE: grammar.encode()}),
        layout.CONFIG_FILE: config.to_json(),  # last: with it, the folder is a model
    }


def write_model(folder: Path, files: dict[str, bytes], card: str) -> None:
    with replacing_model(folder, files):
        for name, content in {layout.CARD_FILE: card.encode(), **files}.items():
            with written_whole(folder / name) as scratch:
                scratch.write_bytes(content)


@contextmanager
def replacing_model(folder: Path, written: Container[str]) -> Iterator[None]:
    """Remove the weights of the folder's model, if it has one, that the block did not replace."""
    old = []
    with suppress(ModelError):
        is_imported = ModelConfig.load(folder).attention
        old = [layout.FRONT_END_FILE, layout.DECODER_FILE] if is_imported else [layout.WEIGHTS_FILE]
    yield
    for name in old:
        if name not in written:
            (folder / name).unlink(missing_ok=True)


def load_network(model: Model) -> Network:
    path = model.folder / layout.WEIGHTS_FILE
    network = networks.find(model.config.architecture)(len(model.outputs), model.config.width)
    try:
        network.load_state_dict(safetensors.torch.load_file(path))
    except FileNotFoundError as error:
        raise ModelError(f"{path}: missing, and tuning starts from it") from error
    except (safetensors.SafetensorError, RuntimeError) as error:
        raise ModelError(f"{path}: damaged, or not this model's weights") from error
    return network.eval()


def inherit(network: Network, outputs: Outputs, base: Model) -> None:
    """Take a model's weights, and of its last layer the rows for the outputs that both have."""
    old = load_network(base)
    # Counted from the end, since a last layer may lack a row for COVERED.
    was = {name: at - len(base.outputs) for at, name in enumerate(base.outputs.names) if name}
    shared = {at - len(outputs): was[name] for at, name in enumerate(outputs.names) if name in was}
    shared |= {COVERED - len(outputs): COVERED - len(base.outputs), SILENCE: SILENCE}
    for mine, theirs in zip(network.output.parameters(), old.output.parameters(), strict=True):
        mine.data[list(shared)] = theirs.data[list(shared.values())]
        theirs.data = mine.data
    network.load_state_dict(old.state_dict())
