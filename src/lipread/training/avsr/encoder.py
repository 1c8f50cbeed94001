"""A Conformer with relative positions. Attributes have the checkpoints' names."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from lipread.training.avsr.layers import Attention, FeedForward, layer_norm, sinusoids


class Encoder(nn.Module):
    def __init__(self, width: int, heads: int, hidden: int, kernel: int, blocks: int) -> None:
        super().__init__()
        self.encoders = nn.ModuleList(_Block(width, heads, hidden, kernel) for _ in range(blocks))
        self.after_norm = layer_norm(width)

    def forward(self, x: Tensor) -> Tensor:
        """(batch, time, width) to the same."""
        _, time, width = x.shape
        x, offsets = x * width**0.5, sinusoids(time - torch.arange(2 * time), width)
        for block in self.encoders:
            x = block(x, offsets)
        out: Tensor = self.after_norm(x)
        return out


class _Block(nn.Module):
    def __init__(self, width: int, heads: int, hidden: int, kernel: int) -> None:
        super().__init__()
        self.feed_forward_macaron = FeedForward(width, hidden)
        self.self_attn = _RelativeAttention(width, heads)
        self.conv_module = _Convolution(width, kernel)
        self.feed_forward = FeedForward(width, hidden)
        self.norm_ff_macaron, self.norm_mha, self.norm_conv, self.norm_ff, self.norm_final = (
            layer_norm(width) for _ in range(5)
        )

    def forward(self, x: Tensor, offsets: Tensor) -> Tensor:
        x = x + self.feed_forward_macaron(self.norm_ff_macaron(x)) / 2
        x = x + self.self_attn.within(self.norm_mha(x), offsets)
        x = x + self.conv_module(self.norm_conv(x))
        out: Tensor = self.norm_final(x + self.feed_forward(self.norm_ff(x)) / 2)
        return out


class _RelativeAttention(Attention):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__(width, heads)
        self.linear_pos = nn.Linear(width, width, bias=False)
        self.pos_bias_u = nn.Parameter(torch.zeros(heads, width // heads))
        self.pos_bias_v = nn.Parameter(torch.zeros(heads, width // heads))

    def within(self, x: Tensor, offsets: Tensor) -> Tensor:
        """`offsets` encodes each distance from `time` down to 1 - `time`."""
        batch, time, _ = x.shape
        queries, (keys, values) = self.by_head(self.linear_q(x)), self.keys_and_values(x)
        by_offset = (queries + self.pos_bias_v[:, None]) @ self.by_head(self.linear_pos(offsets)).mT
        # In rows that are one shorter, column j of row i comes to hold the offset i - j.
        skewed = by_offset.flatten(2)[..., time:].reshape(batch, self.heads, time, -1)[..., :time]
        return self.mix((queries + self.pos_bias_u[:, None]) @ keys.mT + skewed, values)


class _Convolution(nn.Module):
    def __init__(self, width: int, kernel: int) -> None:
        super().__init__()
        self.pointwise_cov1 = nn.Conv1d(width, 2 * width, 1)
        self.depthwise_conv = nn.Conv1d(width, width, kernel, padding=kernel // 2, groups=width)
        self.norm = nn.BatchNorm1d(width)
        self.pointwise_cov2 = nn.Conv1d(width, width, 1)

    def forward(self, x: Tensor) -> Tensor:
        x = self.depthwise_conv(F.glu(_pointwise(self.pointwise_cov1, x)).mT)
        return _pointwise(self.pointwise_cov2, F.silu(self.norm(x)).mT)


def _pointwise(layer: nn.Conv1d, x: Tensor) -> Tensor:
    """As a matrix product, which ONNX Runtime packs ahead of time, and can quantise."""
    return F.linear(x, layer.weight.flatten(1), layer.bias)
