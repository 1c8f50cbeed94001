"""The whole network. Attributes have the checkpoints' names."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from lipread.reading.avsr import stacks_of
from lipread.training.avsr.decoder import Decoder
from lipread.training.avsr.encoder import Encoder
from lipread.training.avsr.front_end import FrontEnd
from lipread.video.frame import Pixels


@dataclass(frozen=True)
class Sizes:
    """The defaults are those of the authors' releases."""

    tokens: int = 5049  # with the blank first, and last the one that starts and ends a sentence
    channels: int = 64
    width: int = 768
    heads: int = 12
    hidden: int = 3072
    kernel: int = 31
    encoder_blocks: int = 12
    decoder_blocks: int = 6


class AutoAvsr(nn.Module):
    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.sizes, block = sizes, (sizes.width, sizes.heads, sizes.hidden)
        self.frontend = FrontEnd(sizes.channels)
        self.proj_encoder = nn.Linear(8 * sizes.channels, sizes.width)
        self.encoder = Encoder(*block, sizes.kernel, sizes.encoder_blocks)
        self.decoder = Decoder(sizes.tokens, *block, sizes.decoder_blocks)
        self.ctc = nn.ModuleDict({"ctc_lo": nn.Linear(sizes.width, sizes.tokens)})

    def look(self, crops: Pixels) -> Tensor:
        """One utterance through the front end: (1, time, 8 * channels)."""
        looks: Tensor = self.frontend(torch.from_numpy(stacks_of(crops).copy()))
        return looks[None]

    def encode(self, looks: Tensor) -> tuple[Tensor, Tensor]:
        """CTC's log probabilities, and the encoder's own output."""
        encoded = self.encoder(self.proj_encoder(looks))
        return self.ctc["ctc_lo"](encoded).log_softmax(-1), encoded

    def forward(self, looks: Tensor) -> tuple[Tensor, ...]:
        """For one utterance, also the decoder's memory of it."""
        log_probs, encoded = self.encode(looks)
        return log_probs[0], encoded[0], *self.decoder.memory(encoded[0])
