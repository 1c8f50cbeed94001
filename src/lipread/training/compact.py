"""The default network: a small CNN over each three frames, then convolutions over time."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from lipread.face.crop import LIPS_AND_CHIN

_WIDTH = 160
_DILATIONS = (1, 2, 4, 1)
_DROPOUT = 0.15


class CompactNetwork(nn.Module):
    name = "compact"
    crop = LIPS_AND_CHIN

    def __init__(self, units: int) -> None:
        super().__init__()
        self.stem = nn.Sequential(
            nn.Conv2d(4, 32, 6, stride=3, padding=2, bias=False),  # 32 x 16 x 16
            nn.MaxPool2d(2),  # 32 x 8 x 8
            *_rectify(32),
        )
        self.frame = nn.Sequential(
            _Conv(32, 64, (3, 3)),  # 64 x 8 x 8
            *_rectify(64),
            _Conv(64, 64, (3, 3)),
            nn.MaxPool2d(2),  # 64 x 4 x 4
            *_rectify(64),
            _Conv(64, 96, (3, 3)),  # 96 x 4 x 4
            *_rectify(96),
        )
        self.project = nn.Sequential(
            nn.Dropout(_DROPOUT), nn.Linear(96 * 4 * 4, _WIDTH), nn.LayerNorm(_WIDTH)
        )
        self.time = nn.Sequential(*map(_TimeBlock, _DILATIONS), *_rectify(_WIDTH))
        self.head = nn.Sequential(nn.Dropout(_DROPOUT), nn.Linear(_WIDTH, units))

    def forward(self, crops: Tensor) -> Tensor:
        """Grey levels (batch, time, 48, 48) to log probabilities (batch, time, units)."""
        batch, time = crops.shape[:2]
        x = self.frame(self.stem(_views(crops.float())))  # (batch * time, 96, 4, 4)
        x = self.project(x.permute(0, 2, 3, 1).reshape(batch, time, -1))  # (batch, time, width)
        # Whatever holds through an utterance is the talker, not the words.
        x = x - x.mean(1, keepdim=True)
        x = x / (x.square().mean(1, keepdim=True) + 0.01).sqrt()
        x = self.time(x[:, None].permute(0, 3, 1, 2))  # (batch, width, 1, time)
        log_probs: Tensor = self.head(x[:, :, 0].transpose(1, 2)).float().log_softmax(-1)
        return log_probs

    def hidden_matrices(self) -> list[nn.Parameter]:
        hidden = nn.ModuleList([self.frame, self.project, self.time])
        return [parameter for parameter in hidden.parameters() if parameter.ndim == 2]


def _views(crops: Tensor) -> Tensor:
    """Each frame with its neighbours and the utterance's mean, less their shading and contrast."""
    mean = crops.mean(1, keepdim=True)
    shading = functional.avg_pool2d(functional.pad(mean, (6, 6, 6, 6), "replicate"), 13, stride=1)
    x = crops - shading
    scale = (x.square().mean((1, 2, 3), keepdim=True) + 0.25).rsqrt()
    x, mean = x * scale, (mean - shading) * scale
    padded = torch.cat([x[:, :1], x, x[:, -1:]], 1)
    views = torch.stack([padded[:, :-2], x, padded[:, 2:], mean.expand_as(x)], 2)
    return views.flatten(0, 1).contiguous(memory_format=torch.channels_last)


def _rectify(channels: int) -> list[nn.Module]:
    return [nn.BatchNorm2d(channels), nn.ReLU(inplace=True)]


class _Conv(nn.Module):
    """A convolution whose weight is a matrix, which is what the Muon optimiser takes."""

    def __init__(
        self, inputs: int, outputs: int, kernel: tuple[int, int], dilation: int = 1
    ) -> None:
        super().__init__()
        self.shape = (outputs, *kernel, inputs)
        self.weight = nn.Linear(inputs * kernel[0] * kernel[1], outputs).weight
        self.dilation = (1, dilation)
        self.padding = (kernel[0] // 2, kernel[1] // 2 * dilation)

    def forward(self, x: Tensor) -> Tensor:
        kernels = self.weight.view(self.shape).permute(0, 3, 1, 2)
        return functional.conv2d(x, kernels, padding=self.padding, dilation=self.dilation)


class _TimeBlock(nn.Module):
    def __init__(self, dilation: int) -> None:
        super().__init__()
        self.change = nn.Sequential(
            _Conv(_WIDTH, _WIDTH, (1, 3), dilation),
            *_rectify(_WIDTH),
            nn.Dropout(_DROPOUT),
            _Conv(_WIDTH, _WIDTH, (1, 1)),
        )

    def forward(self, x: Tensor) -> Tensor:
        change: Tensor = self.change(x)
        return x + change
