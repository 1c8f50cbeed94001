"""The default network: one CNN sees how the mouth looks and one how it moves, frame by frame.

Convolutions over time then read each one's features, and their sum. The three readings are trained
apart, so that neither CNN leans on the other, and averaged in use.
"""

from typing import cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from lipread.face.crop import LIPS_AND_CHIN
from lipread.reading.lexicon import COVERED
from lipread.training.network import Network, Recipe
from lipread.training.networks import _views as views
from lipread.training.networks._layers import muon_and_adam

_WEIGHT_DECAY = 0.12
_DILATIONS = (1, 2, 4, 1)
_DROPOUT = 0.07


class CompactNetwork(Network):
    crop = LIPS_AND_CHIN
    recipe = Recipe("parts", epochs=200, epochs_suit=1000, batch_size=8, rate=4e-3, augment=True)

    def __init__(self, outputs: int, width: float = 1.0) -> None:
        super().__init__(outputs, width)
        first, second, third, size = (self.scaled(count) for count in (32, 64, 96, 160))
        self.look = nn.Sequential(
            nn.Conv2d(
                views.LOOK_CHANNELS, first, 6, stride=3, padding=2, bias=False
            ),  # 32 x 16 x 16
            nn.MaxPool2d(2),  # 32 x 8 x 8
            *_rectify(first),
            *_summarise(first, second, third, size),
        )
        self.flow = nn.Sequential(
            nn.Conv2d(views.FLOW_CHANNELS, first, 4, stride=2, padding=1, bias=False),  # 32 x 8 x 8
            *_rectify(first),
            *_summarise(first, second, third, size),
        )
        self.time = nn.Sequential(*(_TimeBlock(size, each) for each in _DILATIONS), *_rectify(size))
        self.head = nn.Sequential(_Dropout(), nn.Linear(size, outputs - 1))
        self.cover = nn.Linear(2 * size, 1)
        nn.init.constant_(self.cover.bias, -3)

    @property
    def output(self) -> nn.Linear:  # type: ignore[override]
        """It has no row for COVERED."""
        return cast(nn.Linear, self.head[1])

    def read(self, features: Tensor) -> Tensor:
        logits, covered = self._logits(features)
        return _log_probs(logits.mean(0), covered)

    def readings(self, features: Tensor) -> Tensor:
        logits, covered = self._logits(features)
        return _log_probs(logits, covered.expand(len(logits), -1, -1, -1))

    def optimizers(self) -> list[torch.optim.Optimizer]:
        return muon_and_adam(self, [self.look, self.flow, self.time], _WEIGHT_DECAY)

    @torch.no_grad()
    def favour(self, boosts: Tensor) -> None:
        """Add to each unit's logit."""
        self.output.bias.add_(torch.cat([boosts[:COVERED], boosts[COVERED + 1 :]]))

    def _logits(self, crops: Tensor) -> tuple[Tensor, Tensor]:
        x = views.without_shading(crops.float())
        x = torch.stack([self.look(views.look(x)), self.flow(views.flow(x))])
        x = torch.unflatten(x, 1, crops.shape[:2])  # (2, batch, time, width)
        covered = self.cover(torch.cat([x[0], x[1]], -1))
        # Whatever holds through an utterance is the talker, not the words.
        x = x - x.mean(2, keepdim=True)
        x = x / (x.square().mean(2, keepdim=True) + 0.01).sqrt()
        x = torch.cat([x[0], x[1], 0.6 * (x[0] + x[1])])
        x = self.time(x[:, None].permute(0, 3, 1, 2))  # (3 * batch, width, 1, time)
        return self.head(x[:, :, 0].transpose(1, 2)).unflatten(0, (3, -1)).float(), covered.float()


def _log_probs(logits: Tensor, covered: Tensor) -> Tensor:
    seen = logits.log_softmax(-1) - functional.softplus(covered)
    return torch.cat([seen[..., :COVERED], -functional.softplus(-covered), seen[..., COVERED:]], -1)


def _rectify(channels: int) -> list[nn.Module]:
    return [nn.BatchNorm2d(channels), nn.ReLU(inplace=True)]


def _summarise(first: int, second: int, third: int, size: int) -> list[nn.Module]:
    """From 32 x 8 x 8 to a frame's features."""
    return [
        _Conv(first, second, (3, 3)),
        nn.MaxPool2d(2),  # 64 x 4 x 4
        *_rectify(second),
        _Conv(second, third, (3, 3)),  # 96 x 4 x 4
        *_rectify(third),
        _Flatten(),
        _Dropout(),
        nn.Linear(third * 4 * 4, size),
        nn.LayerNorm(size),
    ]


class _Flatten(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return x.permute(0, 2, 3, 1).flatten(1)  # in the order of memory


class _Dropout(nn.Module):
    """One mask for the whole batch: drawing one for each example takes a tenth of a step."""

    def forward(self, x: Tensor) -> Tensor:
        return x * functional.dropout(torch.ones_like(x[:1]), _DROPOUT) if self.training else x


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
    def __init__(self, size: int, dilation: int) -> None:
        super().__init__()
        self.change = nn.Sequential(
            _Conv(size, size, (1, 3), dilation),
            *_rectify(size),
            _Dropout(),
            _Conv(size, size, (1, 1)),
        )

    def forward(self, x: Tensor) -> Tensor:
        change: Tensor = self.change(x)
        return x + change
