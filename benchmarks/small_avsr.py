"""Train a small Auto-AVSR network on aligned clips, as a checkpoint for `lipread import-model`.

python benchmarks/small_avsr.py MANIFEST TOKENS CHECKPOINT [STEPS]
"""

import sys
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence

from lipread.corpus.alignment import read_word_times
from lipread.corpus.manifest import Clip, read_manifest
from lipread.face.crop import cut_crops
from lipread.face.footage import Footage
from lipread.face.utterances import MouthTrack
from lipread.reading.avsr import stacks_of
from lipread.reading.pieces import Pieces
from lipread.text import words_of
from lipread.training.avsr.importing import CROP
from lipread.training.avsr.network import AutoAvsr, Sizes
from lipread.training.avsr.tokens import read_tokens

SMALL = {"channels": 8, "width": 96, "heads": 4, "hidden": 192, "kernel": 15}
SMALL |= {"encoder_blocks": 2, "decoder_blocks": 1}

_FRAMES, _SHIFT = 75, 3  # of a clip, and pixels
_NEVER = -30.0  # a log probability


class Example(NamedTuple):
    crops: np.ndarray
    tokens: list[int]
    spans: list[slice]  # of each token's word


def example_of(clip: Clip, pieces: Pieces) -> Example:
    assert clip.alignment, f"{clip.video} has no alignment"
    seen = [each for each in Footage(clip.video).sightings() if each.patch is not None]
    times, crops = cut_crops(MouthTrack(seen, [0.0] * len(seen)), CROP)
    words, tokens, spans = words_of(clip.text), [], []
    for word, edges in zip(words, read_word_times(clip.alignment, words), strict=True):
        tokens += (units := pieces.spellings(word)[0])
        start, end = times.searchsorted(edges).tolist()
        spans += [slice(start, max(end, start + len(units)))] * len(units)
    return Example(crops[np.arange(_FRAMES).clip(max=len(crops) - 1)], tokens, spans)


def varied(batch: list[Example], random: Random) -> list[Example]:
    """Moved a little, and with some of the stillness cut off, as reading would cut it."""
    before = min(example.spans[0].start for example in batch)
    after = _FRAMES - max(example.spans[-1].stop for example in batch)
    length = _FRAMES - random.randint(0, max(before, 0)) - random.randint(0, max(after, 0))

    def vary(example: Example) -> Example:
        crops, tokens, spans = example
        latest = min(spans[0].start, _FRAMES - length)
        first = random.randint(min(max(spans[-1].stop - length, 0), latest), latest)
        x, y = (random.randint(0, 2 * _SHIFT) for _ in "xy")
        roomy = np.pad(crops[first : first + length], ((0, 0), *[(_SHIFT, _SHIFT)] * 2), "edge")
        moved = [slice(span.start - first, span.stop - first) for span in spans]
        return Example(roomy[:, y : y + CROP.height, x : x + CROP.width], tokens, moved)

    return list(map(vary, batch))


def loss_of(network: AutoAvsr, batch: list[Example]) -> Tensor:
    """CTC may put a token only inside its word, or so few clips would teach it no timing."""
    stacks = torch.from_numpy(np.concatenate([stacks_of(example.crops) for example in batch]))
    if network.sizes.channels >= 8:  # with fewer, torch's AVX2 kernel for it corrupts memory
        stacks = stacks.contiguous(memory_format=torch.channels_last)
    looks = network.frontend(stacks)
    log_probs, encoded = network.encode(looks.unflatten(0, (len(batch), -1)))
    end, by_ctc = network.sizes.tokens - 1, torch.zeros(())
    for own, (_, tokens, spans) in zip(log_probs, batch, strict=True):
        units = [0, *sorted(set(tokens))]
        barred = torch.full((len(own), len(units)), _NEVER).index_fill(1, torch.tensor(0), 0)
        for token, span in zip(tokens, spans, strict=True):
            barred[span, units.index(token)] = 0
        allowed = own[:, units] + barred
        # PyTorch's gradient is right only for rows that sum to one.
        total, targets = allowed.logsumexp(1, keepdim=True), [*map(units.index, tokens)]
        lengths = [len(own)], [len(targets)]
        spelled = F.ctc_loss(allowed - total, torch.tensor(targets), *lengths, reduction="sum")
        by_ctc = by_ctc + spelled - total.sum()
    sentences = pad_sequence([torch.tensor([end, *each.tokens, end]) for each in batch], True, -1)
    following = network.decoder.read_through(sentences[:, :-1].clamp(min=0), encoded)
    by_decoder = F.nll_loss(following.mT, sentences[:, 1:], ignore_index=-1, reduction="sum")
    return (by_ctc + by_decoder) / len(batch)


def train(
    clips: list[Clip], tokens: Path, steps: int, batch_size: int = 4, **sizes: int
) -> dict[str, Tensor]:
    torch.manual_seed(0)
    pieces, random = Pieces(read_tokens(tokens)), Random(0)
    examples = [example_of(clip, pieces) for clip in clips]
    network = AutoAvsr(Sizes(tokens=len(pieces), **SMALL | sizes))
    for layer in network.proj_encoder, network.decoder.embed[0]:  # the network scales these up
        layer.weight.data /= network.sizes.width**0.5
    optimizer = torch.optim.AdamW(network.parameters(), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 4e-3, steps, pct_start=0.15)
    for _ in range(steps):
        loss_of(network, varied(random.sample(examples, batch_size), random)).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 5)
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
    return network.state_dict()


def main(manifest: str, tokens: str, checkpoint: str, steps: str = "3000") -> None:
    torch.save(train(read_manifest(Path(manifest)), Path(tokens), int(steps)), checkpoint)


if __name__ == "__main__":
    if len(sys.argv) not in (4, 5):
        sys.exit(__doc__)
    main(*sys.argv[1:])
