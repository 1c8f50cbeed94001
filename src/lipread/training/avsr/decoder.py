"""A Transformer decoder that can resume. Attributes have the checkpoints' names."""

import torch
from torch import Tensor, nn

from lipread.training.avsr.layers import Attention, FeedForward, layer_norm, sinusoids


class Decoder(nn.Module):
    """Lists hold the first block's keys and values, then the next block's, and so on."""

    def __init__(self, tokens: int, width: int, heads: int, hidden: int, blocks: int) -> None:
        super().__init__()
        self.embed = nn.Sequential(nn.Embedding(tokens, width))
        self.decoders = nn.ModuleList(_Block(width, heads, hidden) for _ in range(blocks))
        self.after_norm = layer_norm(width)
        self.output_layer = nn.Linear(width, tokens)

    def memory(self, encoded: Tensor) -> list[Tensor]:
        """The keys and values of the video, which no token changes."""
        attentions = (block.src_attn for block in self.decoders if isinstance(block, _Block))
        return [each for attention in attentions for each in attention.keys_and_values(encoded)]

    def forward(
        self, tokens: Tensor, places: Tensor, sees: Tensor, memory: list[Tensor], past: list[Tensor]
    ) -> tuple[Tensor, list[Tensor]]:
        """What follows each token, and the `past` with these tokens added.

        `sees` is true where a token (row) comes after one of the past or of these (column).
        """
        x = self.embed(tokens)
        x = x * x.shape[-1] ** 0.5 + sinusoids(places, x.shape[-1])
        mask, present = torch.where(sees, 0.0, -torch.inf), []
        for index, block in enumerate(self.decoders):
            own = slice(2 * index, 2 * index + 2)
            x, grown = block(x, mask, memory[own], past[own])
            present += grown
        return self.output_layer(self.after_norm(x)).log_softmax(-1), present

    def read_through(self, tokens: Tensor, encoded: Tensor) -> Tensor:
        """(batch, length) and (batch or 1, time, width) to (batch, length, tokens), uncached."""
        places = torch.arange(tokens.shape[1])
        return self.forward(tokens, places, places <= places[:, None], self.memory(encoded), [])[0]


class _Block(nn.Module):
    def __init__(self, width: int, heads: int, hidden: int) -> None:
        super().__init__()
        self.self_attn, self.src_attn = Attention(width, heads), Attention(width, heads)
        self.feed_forward = FeedForward(width, hidden)
        self.norm1, self.norm2, self.norm3 = (layer_norm(width) for _ in range(3))

    def forward(
        self, x: Tensor, mask: Tensor, memory: list[Tensor], past: list[Tensor]
    ) -> tuple[Tensor, list[Tensor]]:
        present = self.self_attn.keys_and_values(normed := self.norm1(x))
        if past:
            present = [torch.cat(pair, -2) for pair in zip(past, present, strict=True)]
        x = x + self.self_attn(normed, *present, mask)
        x = x + self.src_attn(self.norm2(x), *memory)
        return x + self.feed_forward(self.norm3(x)), present
