"""A network to a model folder, and back."""

import hashlib
from pathlib import Path

import msgspec
import safetensors.torch

from lipread.errors import ModelError
from lipread.files import written_whole
from lipread.reading import config as layout
from lipread.reading.config import ModelConfig
from lipread.reading.model import Model
from lipread.training.compact import CompactNetwork
from lipread.training.export import check_export, export_onnx
from lipread.video.frame import Pixels


def model_files(
    network: CompactNetwork, config: ModelConfig, grammar: str | None, samples: list[Pixels]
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
    for name, content in {layout.CARD_FILE: card.encode(), **files}.items():
        with written_whole(folder / name) as scratch:
            scratch.write_bytes(content)


def load_network(model: Model) -> CompactNetwork:
    path = model.folder / layout.WEIGHTS_FILE
    network = CompactNetwork(len(model.lexicon))
    try:
        network.load_state_dict(safetensors.torch.load_file(path))
    except FileNotFoundError as error:
        raise ModelError(f"{path}: missing, and tuning starts from it") from error
    except (safetensors.SafetensorError, RuntimeError) as error:
        raise ModelError(f"{path}: damaged, or not this model's weights") from error
    return network.eval()
