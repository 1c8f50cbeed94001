"""A checkpoint and its tokens as a model folder, checked against PyTorch before it is put there."""

import os
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import numpy as np
import onnx
import torch

from lipread.errors import ModelError
from lipread.face.crop import CropSpec, crop_utterances
from lipread.face.footage import Footage
from lipread.face.limits import Limits
from lipread.face.utterances import MAX_UTTERANCE
from lipread.files import move_whole, scratch_folder, sha256_of
from lipread.parallel import Progress, quietly
from lipread.reading import config as layout
from lipread.reading.avsr import Avsr, Prefixes
from lipread.reading.config import Attention, Ctc, ModelConfig
from lipread.reading.lexicon import FIRST_WORD
from lipread.synthesis.talker import DEMO_SENTENCE, Talker
from lipread.training.avsr.checkpoint import read_checkpoint
from lipread.training.avsr.graphs import graphs_of, write_int8
from lipread.training.avsr.network import AutoAvsr
from lipread.training.avsr.tokens import read_tokens
from lipread.training.folder import replacing_model
from lipread.video.frame import Floats, Pixels

TOLERANCE = 1e-3

# The authors lay each face on this one, cut 96 pixels around its mouth, and read the middle 88.
# Their detector's mouth point lies a little above the middle of the lips.
_FACE = (102.074, 94.272), (156.361, 93.578), (129.004, 135.903), (129.313, 157.823)
CROP = CropSpec(88, 88, fps=25, span=1.621, drop=-0.03, face=_FACE, margin=4)

# It learned from turned heads, but the further one turns, the less of its crop is in the patch.
_LIMITS = Limits(max_turn=45)


@dataclass(frozen=True)
class Imported:
    parameters: int
    errors: dict[str, float]  # of each output against PyTorch's, as the RMS of one over the other
    agreement: float  # the share of frames in which both have the same likeliest token

    def __str__(self) -> str:
        errors = ", ".join(f"{name} {error:.1e}" for name, error in self.errors.items())
        return (
            f"Relative error against PyTorch, on a synthetic face: {errors}. "
            f"CTC's likeliest token is the same in {self.agreement:.0%} of the frames."
        )


def import_model(
    checkpoint: Path, tokens: Path, out: Path, int8: bool = False, progress: Progress = quietly
) -> Imported:
    """Replaces any model in `out`, but only once the new one has passed its check."""
    symbols, network = read_tokens(tokens), read_checkpoint(checkpoint)
    if (needed := network.sizes.tokens - FIRST_WORD) != len(symbols) + 1:
        raise ModelError(
            f"{tokens}: it lists {len(symbols) + 1} tokens, and {checkpoint} has {needed}: "
            "give the list that the checkpoint was trained with"
        )
    crops = next(crop_utterances(Footage(Talker.load().say(DEMO_SENTENCE)), CROP, 0)).frames
    with scratch_folder(out, within=out) as folder:
        for name, graph in progress(graphs_of(network, crops[:12]), 3, "Converting"):
            is_packed = int8 and name != layout.FRONT_END_FILE
            (write_int8 if is_packed else onnx.save)(graph, folder / name)
            del graph
        config = _config(folder, symbols)
        imported = _compare(Avsr(folder, config, "cpu", 1), network, crops)
        if not all(error <= (1 if int8 else TOLERANCE) for error in imported.errors.values()):
            raise ModelError(f"the converted network is not the checkpoint's. {imported}")
        card = files(__package__).joinpath("card.md").read_text("utf-8")
        precision = "int8, whose accuracy is unmeasured" if int8 else "float32"
        card = card.format(
            check=imported,
            count=imported.parameters,
            precision=precision,
            sha256=sha256_of(checkpoint),
        )
        (folder / layout.CARD_FILE).write_text(card, "utf-8")
        (folder / layout.CONFIG_FILE).write_bytes(config.to_json())
        names = sorted(os.listdir(folder), key=lambda name: name == layout.CONFIG_FILE)
        with replacing_model(out, names):
            for name in names:
                move_whole(folder / name, out / name)
    return imported


def _config(folder: Path, symbols: list[str]) -> ModelConfig:
    names = layout.FRONT_END_FILE, layout.NETWORK_FILE, layout.DECODER_FILE
    front_end, encoder, decoder = (sha256_of(folder / name) for name in names)
    return ModelConfig(
        architecture="auto-avsr",
        language="en",
        crop=CROP,
        words={},
        ctc=Ctc(symbols, spells=True, search="beam", longest=MAX_UTTERANCE),
        attention=Attention(front_end, decoder),
        has_grammar=False,
        limits=_LIMITS,
        trained_on=[],
        network_sha256=encoder,
    )


def _compare(converted: Avsr, network: AutoAvsr, crops: Pixels) -> Imported:
    tokens = np.linspace(network.sizes.tokens - 1, FIRST_WORD, 6).astype(np.int64)
    looks = converted.look(crops)
    log_probs, encoded, *memory = converted.encode(looks)
    follow, first = Prefixes(converted.decoder, memory), np.zeros(1, np.int64)
    following = np.concatenate([follow(first, token) for token in tokens[:, None]])

    true_looks = network.look(crops)
    true_log_probs, true_encoded = network.encode(true_looks)
    true_following = network.decoder.read_through(torch.from_numpy(tokens)[None], true_encoded)
    errors = {
        "front end": _error(looks, true_looks),
        "encoder": _error(encoded, true_encoded),
        "CTC": _error(log_probs, true_log_probs),
        "decoder": _error(following, true_following),
    }
    agreement = np.mean(log_probs.argmax(1) == true_log_probs[0].numpy().argmax(1))
    return Imported(sum(each.numel() for each in network.parameters()), errors, float(agreement))


def _error(ours: Floats, true: torch.Tensor) -> float:
    return float((torch.from_numpy(ours) - true[0]).norm() / true.norm())
