"""The network of "Lip Reading - Building a Visual Speech Recognition App" (Allanki and others)."""

import torch
from torch import Tensor, nn

from lipread.face.crop import CropSpec
from lipread.training.network import Network, Recipe
from lipread.training.networks._layers import BiLstm, Conv3dBlocks, motion_of, muon_and_adam

_DROPOUT = 0.2
_WEIGHT_DECAY = 0.05
_DAMPING = 0.3  # thousands of inputs, none negative, would saturate the first LSTM


class Conv3dBiLstm(Network):
    crop = CropSpec(width=150, height=50, fps=25, span=1.35, drop=0, colour=True, denoise=True)
    recipe = Recipe("characters", epochs=100, batch_size=8, rate=3e-3, search="greedy")

    def __init__(self, outputs: int, width: float = 1.0) -> None:
        super().__init__(outputs, width)
        channels, hidden = [self.scaled(count) for count in (128, 256, 256)], self.scaled(512)
        self.front = Conv3dBlocks(3, channels)
        self.spatial_dropout = nn.Dropout3d(_DROPOUT)
        self.time = nn.Sequential(
            BiLstm(channels[-1] * (self.crop.height // 8) * (self.crop.width // 8), hidden),
            BiLstm(2 * hidden, hidden),
        )
        self.output = nn.Linear(2 * hidden, outputs)

    def optimizers(self) -> list[torch.optim.Optimizer]:
        return muon_and_adam(self, [self.time], _WEIGHT_DECAY)

    def read(self, features: Tensor) -> Tensor:
        x = self.front(motion_of(features.float(), floor=1))  # (batch, time, 6, 18, 256)
        x = self.spatial_dropout(x.movedim(-1, 1)).movedim(1, -1)
        logits: Tensor = self.output(self.time(_DAMPING * x.flatten(2)))
        return logits.float().log_softmax(-1)
