"""What the trainer needs of a network. docs/networks.md says how to add one."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Literal

import torch
from torch import Tensor, nn

from lipread.face.crop import CropSpec

Units = Literal["parts", "words", "characters"]  # parts of words, frame by frame; or else by CTC


@dataclass(frozen=True)
class Recipe:
    """A network's defaults."""

    units: Units
    epochs: int
    batch_size: int
    rate: float
    patience: int | None = None  # flat epochs that halve the rate; None warms up, then decays
    epochs_suit: int | None = None  # clips; with four times as many, half the epochs do
    augment: bool = False
    search: Literal["greedy", "beam"] = "beam"
    phrases: bool = False  # each utterance is one of the training texts


class Network(nn.Module):
    """A subclass sets `crop` and `recipe`, and defines `read` and its last layer, `output`."""

    crop: ClassVar[CropSpec]
    recipe: ClassVar[Recipe]
    pretrained: ClassVar[str | None] = None  # where a frozen `backbone` gets its weights

    output: nn.Linear

    def __init__(self, outputs: int, width: float = 1.0) -> None:
        super().__init__()
        self.width = width

    def scaled(self, size: int) -> int:
        """A layer's size at this width."""
        return 4 * max(round(size * self.width / 4), 1)

    def forward(self, crops: Tensor) -> Tensor:
        """Levels (batch, time, *crop.shape) to log probabilities (batch, time, outputs)."""
        return self.read(self.features(crops))

    def features(self, crops: Tensor) -> Tensor:
        """The frozen part, for one frame at a time. Training caches what it gives."""
        return crops

    def read(self, features: Tensor) -> Tensor:
        """The trained part."""
        raise NotImplementedError

    def readings(self, features: Tensor) -> Tensor:
        """`read` for each part that is trained apart: (parts, batch, time, outputs)."""
        return self.read(features)[None]

    def load_backbone(self, folder: Path) -> None:
        raise NotImplementedError

    def optimizers(self) -> list[torch.optim.Optimizer]:
        return [torch.optim.Adam([p for p in self.parameters() if p.requires_grad], fused=True)]

    def trained_state(self) -> dict[str, Tensor]:
        return {k: v for k, v in self.state_dict().items() if not k.startswith("backbone.")}
