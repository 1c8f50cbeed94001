"""The training loop."""

import math
import sys
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset

from lipread.errors import TrainingError
from lipread.parallel import Progress, quietly
from lipread.training.hardware import Hardware
from lipread.training.lessons.lesson import Batch, Lesson
from lipread.training.network import Network

_WARM_UP = 0.05
# Forked loaders share the clips. Any others are sent them, and import torch, in every epoch.
_START_METHOD = "fork" if sys.platform == "linux" else None
_LOWEST_RATE = 0.01  # of the first, where it is halved


@dataclass(frozen=True)
class Schedule:
    epochs: int
    rate: float  # at its peak
    batch_size: int  # over all processes
    patience: int | None = None

    def rate_at(self, epochs_done: float, losses: list[float]) -> float:
        """It warms up, then falls in a straight line to nothing.

        With `patience`, it is halved instead after that many epochs' `losses` set no record.
        """
        if self.patience is None:
            progress = epochs_done / self.epochs
            return self.rate * min(0.04 + progress / _WARM_UP, 1 - progress)
        share, best, flat = 1.0, math.inf, 0
        for loss in losses:
            best, flat = min(best, loss), 0 if loss < best else flat + 1
            if flat == self.patience:
                share, flat = share / 2, 0
        return self.rate * max(share, _LOWEST_RATE)


class Trainer:
    def __init__(
        self, network: Network, lesson: Lesson, schedule: Schedule, hardware: Hardware, seed: int
    ) -> None:
        self.network, self.lesson, self.schedule = network, lesson, schedule
        self.hardware, self.seed = hardware, seed
        self._loss = hardware.fabric.setup_module(_Scored(network, lesson.loss))
        self._optimizers = network.optimizers()

    def train_epoch(
        self, epoch: int, losses: list[float] | None = None, progress: Progress = quietly
    ) -> float:
        """Returns the mean loss. `losses` are the earlier epochs' on the clips that are scored."""
        hardware, schedule = self.hardware, self.schedule
        self.lesson.review(self.network, epoch, schedule.epochs, hardware)
        torch.manual_seed(
            int(np.random.default_rng([self.seed, epoch, hardware.rank]).integers(2**63))
        )
        plan = self.lesson.plan(epoch, schedule.batch_size)
        shares = [self._own_share(indices) for indices in plan]
        batches = DataLoader(
            _Batches(self.lesson, epoch, shares),
            None,
            num_workers=hardware.loaders,
            multiprocessing_context=_START_METHOD if hardware.loaders else None,
        )
        self.network.train()
        total = 0.0
        for step, batch in enumerate(progress(batches, len(plan), f"Epoch {epoch + 1}")):
            rate = schedule.rate_at(epoch + step / len(plan), losses or [])
            if not math.isfinite(loss := self._step(batch.to(hardware.device), rate)):
                raise TrainingError(
                    f"training diverged in step {step + 1} of epoch {epoch + 1}, at a learning "
                    f"rate of {rate:.2g}: use --restart, with a lower --rate"
                )
            total += loss
        self.network.eval()
        hardware.agree_on_buffers(self.network)
        return sum(hardware.gather(total / len(plan))) / hardware.processes

    def state(self) -> dict[str, Any]:
        return {
            "network": self.network.trained_state(),
            "optimizers": [optimizer.state_dict() for optimizer in self._optimizers],
            "lesson": self.lesson.state(),
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.network.load_state_dict(state["network"], strict=False)
        for optimizer, own in zip(self._optimizers, state["optimizers"], strict=True):
            optimizer.load_state_dict(own)
        self.lesson.restore(state["lesson"])

    def _own_share(self, indices: list[int]) -> list[int]:
        """Every process needs as many, so some examples of a ragged batch are seen twice."""
        processes = self.hardware.processes
        count = math.ceil(len(indices) / processes) * processes
        return (indices * processes)[self.hardware.rank : count : processes]

    def _step(self, batch: Batch, rate: float) -> float:
        """Returns the loss, or NaN if the gradient is not finite."""
        try:
            loss = self._loss(batch)
            self.hardware.fabric.backward(loss)
        except torch.OutOfMemoryError as error:
            raise TrainingError(
                f"the GPU has no room for a batch with {batch.inputs.shape[1]} frames in a clip: "
                "lower --batch-size or --width, or split long clips"
            ) from error
        if self.lesson.max_gradient:
            norm = nn.utils.clip_grad_norm_(self.network.parameters(), self.lesson.max_gradient)
            loss = loss + 0 * norm
        for optimizer in self._optimizers:
            optimizer.param_groups[0]["lr"] = rate
            optimizer.step()
            optimizer.zero_grad()
        return float(loss.detach())


class _Scored(nn.Module):
    """DDP needs all of a step to be one module's forward."""

    def __init__(self, network: Network, loss: nn.Module) -> None:
        super().__init__()
        self.network, self.loss = network, loss

    def forward(self, batch: Batch) -> Tensor:
        loss: Tensor = self.loss(self.network, batch.inputs, batch.targets)
        return loss


@dataclass
class _Batches(Dataset[Batch]):
    lesson: Lesson
    epoch: int
    plan: list[list[int]]

    def __len__(self) -> int:
        return len(self.plan)

    def __getitem__(self, index: int) -> Batch:
        return self.lesson.batch(self.epoch, self.plan[index])
