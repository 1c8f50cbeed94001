"""What the trainer needs of a way to teach."""

from abc import ABC, abstractmethod

import torch
from msgspec import Struct
from torch import Tensor, nn

from lipread.reading.alphabet import Outputs
from lipread.training.hardware import Hardware
from lipread.training.network import Network
from lipread.video.frame import Floats


class Batch(Struct):
    """Not a tuple or a dataclass, whose floats Fabric would round to bfloat16."""

    inputs: Tensor
    targets: Tensor

    def to(self, device: torch.device) -> Batch:
        return Batch(self.inputs.to(device), self.targets.to(device))


class Lesson(ABC):
    """Its seed, the epoch and an index fix each example."""

    outputs: Outputs
    words: dict[str, int]  # each with its number of units
    loss: nn.Module  # of a network, inputs and targets
    max_gradient: float | None = None  # its norm

    @abstractmethod
    def plan(self, epoch: int, batch_size: int) -> list[list[int]]:
        """The indices of each batch's examples."""

    @abstractmethod
    def batch(self, epoch: int, indices: list[int]) -> Batch: ...

    @abstractmethod
    def loss_of(self, words: list[str], log_probs: Floats) -> float | None:
        """For a clip that is scored; None if the network cannot give its words."""

    def review(self, network: Network, epoch: int, epochs: int, hardware: Hardware) -> None:  # noqa: B027
        """Before each epoch."""

    def state(self) -> dict[str, Tensor]:
        """What `review` has changed, for a checkpoint."""
        return {}

    def restore(self, state: dict[str, Tensor]) -> None:  # noqa: B027
        """From `state`."""
