"""Layers that several of the papers' networks use."""

import torch
from torch import Tensor, nn


class Conv3dBlocks(nn.Sequential):
    """Convolution, batch norm, ReLU and pooling over space, once for each of the `channels`."""

    def __init__(self, inputs: int, channels: list[int], first_side: int = 3) -> None:
        super().__init__()
        for outputs in channels:
            side = 3 if len(self) else first_side
            self.append(nn.Conv3d(inputs, outputs, (3, side, side), padding="same"))
            self.append(nn.BatchNorm3d(outputs))
            # The same as ReLU and then pooling, on a quarter of the values.
            self.extend([nn.MaxPool3d((1, 2, 2)), nn.ReLU(inplace=True)])
            inputs = outputs
        self.to(memory_format=torch.channels_last_3d)  # type: ignore[call-overload]

    def forward(self, levels: Tensor) -> Tensor:
        """(batch, time, height, width, channels), both in and out."""
        x: Tensor = super().forward(levels.permute(0, 4, 1, 2, 3) / 255)  # type: ignore[no-untyped-call]
        return x.permute(0, 2, 3, 4, 1)


class BiLstm(nn.Module):
    """(batch, time, inputs) to (batch, time, 2 * hidden)."""

    def __init__(self, inputs: int, hidden: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(inputs, hidden, batch_first=True, bidirectional=True)
        for name, weights in self.lstm.named_parameters():  # as Keras starts them
            if name.startswith("weight"):
                (nn.init.orthogonal_ if "hh" in name else nn.init.xavier_uniform_)(weights)
            else:
                nn.init.zeros_(weights)
                nn.init.constant_(weights[hidden : 2 * hidden], 0.5)  # the forget gate's, twice

    def forward(self, x: Tensor) -> Tensor:
        states: Tensor = self.lstm(x)[0]
        return states
