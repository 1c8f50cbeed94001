"""LipSyncLite (Madhavi, Vamsi and Veeraiah): a 3D CNN, averaged over space, and a Transformer."""

import torch
from torch import Tensor, nn

from lipread.face.crop import CropSpec
from lipread.training.network import Network, Recipe
from lipread.training.networks._layers import Conv3dBlocks

_HEADS = 4
_DROPOUT = 0.1


class LipSyncLite(Network):
    crop = CropSpec(width=140, height=46, fps=25, span=1.35, drop=0)
    recipe = Recipe("characters", epochs=100, batch_size=32, rate=1e-4, patience=5, search="beam")

    def __init__(self, outputs: int, width: float = 1.0) -> None:
        super().__init__(outputs, width)
        channels, size = [self.scaled(count) for count in (32, 64, 96)], self.scaled(256)
        self.front = Conv3dBlocks(1, channels, first_side=5)
        self.embed = nn.Sequential(nn.Linear(channels[-1], size), nn.Dropout(_DROPOUT))
        self.encoder = nn.Sequential(
            *(
                nn.TransformerEncoderLayer(size, _HEADS, 2 * size, _DROPOUT, batch_first=True)
                for _ in range(2)
            )
        )
        self.output = nn.Linear(size, outputs)

    def read(self, features: Tensor) -> Tensor:
        x = self.front(features[..., None] / 255).mean((2, 3))  # (batch, time, 96)
        x = self.embed(x)  # (batch, time, 256)
        x = self.encoder(x + _positions(x))
        logits: Tensor = self.output(x)
        return logits.float().log_softmax(-1)


def _positions(x: Tensor) -> Tensor:
    """Sinusoids, since the paper's table of layers has no weights for them."""
    time, size = (torch.arange(count, device=x.device) for count in (x.shape[1], x.shape[2] // 2))
    angles = time[:, None] * 10_000 ** (-size / len(size))
    return torch.cat([angles.sin(), angles.cos()], -1)
