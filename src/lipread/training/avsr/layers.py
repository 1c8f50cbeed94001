"""What the encoder and the decoder share."""

import torch
from torch import Tensor, nn


def layer_norm(width: int) -> nn.LayerNorm:
    return nn.LayerNorm(width, eps=1e-12)


def sinusoids(places: Tensor, width: int) -> Tensor:
    """(places) to (places, width): a sine and then a cosine at each rate."""
    angles = places[:, None] * 1e4 ** (torch.arange(0, width, 2) / -width)
    return torch.stack([angles.sin(), angles.cos()], -1).flatten(-2)


class FeedForward(nn.Module):
    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.w_1, self.w_2 = nn.Linear(width, hidden), nn.Linear(hidden, width)

    def forward(self, x: Tensor) -> Tensor:
        out: Tensor = self.w_2(self.w_1(x).relu())
        return out


class Attention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads, self.scale = heads, (width // heads) ** -0.5
        self.linear_q, self.linear_k, self.linear_v, self.linear_out = (
            nn.Linear(width, width) for _ in range(4)
        )

    def by_head(self, x: Tensor) -> Tensor:
        """(..., rows, width) to (..., heads, rows, width / heads)."""
        return x.reshape(*x.shape[:-1], self.heads, -1).transpose(-2, -3)

    def keys_and_values(self, x: Tensor) -> list[Tensor]:
        return [self.by_head(self.linear_k(x)), self.by_head(self.linear_v(x))]

    def forward(self, x: Tensor, keys: Tensor, values: Tensor, mask: Tensor | int = 0) -> Tensor:
        return self.mix(self.by_head(self.linear_q(x)) @ keys.mT + mask, values)

    def mix(self, scores: Tensor, values: Tensor) -> Tensor:
        mixed = (scores * self.scale).softmax(-1) @ values
        out: Tensor = self.linear_out(mixed.transpose(-2, -3).flatten(-2))
        return out
