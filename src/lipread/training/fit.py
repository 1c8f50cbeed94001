"""The training loop."""

import logging
import math
import warnings
from dataclasses import dataclass
from pathlib import Path

import lightning
import numpy as np
import torch
from lightning.pytorch.callbacks import Callback, ModelCheckpoint, RichProgressBar
from torch import Tensor
from torch.utils.data import DataLoader

from lipread.reading.lexicon import Lexicon
from lipread.training.augment import plain_view
from lipread.training.compact import CompactNetwork
from lipread.training.examples import Examples
from lipread.training.labels import LabelledClip, count_frames
from lipread.training.loss import Loss

BATCH_SIZE = 8

_WEIGHT_DECAY = 0.12
_WARM_UP = 0.05
_REALIGNMENTS = 20


@dataclass(frozen=True)
class Schedule:
    epochs: int
    rate: float = 4e-3  # at its peak


def fit(
    network: CompactNetwork,
    examples: Examples,
    loss: Loss,
    schedule: Schedule,
    threads: int,
    checkpoint: Path | None = None,
) -> None:
    """Train the network, carrying on from `checkpoint` if an earlier run left it."""
    logging.getLogger("lightning.pytorch").setLevel(logging.WARNING)
    torch.manual_seed(examples.seed)
    gpu = torch.cuda.is_available()
    workers = threads - 1 if gpu else 0
    torch.set_num_threads(threads - workers)
    bfloat16 = (
        torch.cuda.is_bf16_supported() if gpu else torch.cpu.get_capabilities().get("avx512_bf16")
    )
    callbacks: list[Callback] = [RichProgressBar(refresh_rate=10, console_kwargs={"stderr": True})]
    if checkpoint:
        callbacks += [
            ModelCheckpoint(checkpoint.parent, checkpoint.stem, enable_version_counter=False)
        ]
    trainer = lightning.Trainer(
        accelerator="cuda" if gpu else "cpu",
        devices=1,
        precision="bf16-mixed" if bfloat16 else "32-true",
        max_epochs=schedule.epochs,
        logger=False,
        enable_model_summary=False,
        enable_checkpointing=checkpoint is not None,
        callbacks=callbacks,
    )
    learner = _Learner(network.train(), examples, loss, schedule)
    batches = DataLoader(examples, BATCH_SIZE, num_workers=workers, drop_last=True)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="lightning")  # advice for whoever wrote this loop
        resume = checkpoint if checkpoint and checkpoint.exists() else None
        trainer.fit(learner, batches, ckpt_path=resume, weights_only=True)
    network.cpu().eval()


@torch.no_grad()
def realign(network: CompactNetwork, clips: list[LabelledClip], lexicon: Lexicon) -> None:
    """Move the clips' labels to where the network sees their words."""
    if not clips:
        return
    # Dividing by how common each unit is keeps silence from swallowing the words.
    log_prior = np.log(count_frames(clips, lexicon)).astype(np.float32)
    network.eval()
    for clip in clips:
        crops = torch.from_numpy(plain_view(clip.frames, network.crop)).to(
            network.cover.bias.device
        )
        clip.realign(network(crops[None])[0].cpu().numpy() - 0.5 * log_prior, lexicon)
    network.train()


class _Learner(lightning.LightningModule):
    def __init__(
        self, network: CompactNetwork, examples: Examples, loss: Loss, schedule: Schedule
    ) -> None:
        super().__init__()
        self.automatic_optimization = False  # there are two optimisers
        self.network, self.examples, self.loss, self.schedule = network, examples, loss, schedule

    def configure_optimizers(self) -> list[torch.optim.Optimizer]:
        """Muon for the hidden matrices: for the same steps, it leaves fewer errors than Adam."""
        hidden = self.network.hidden_matrices()
        rest = [p for p in self.network.parameters() if not any(p is matrix for matrix in hidden)]
        return [
            torch.optim.Muon(hidden, weight_decay=_WEIGHT_DECAY, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(rest, betas=(0.9, 0.98), weight_decay=0.01, fused=True),
        ]

    def on_train_start(self) -> None:
        if self.current_epoch:  # a checkpoint holds no labels
            realign(self.network, self.examples.clips, self.loss.lexicon)

    def on_train_epoch_start(self) -> None:
        self.examples.epoch = self.current_epoch
        turn, wait = divmod(self.current_epoch, math.ceil(self.schedule.epochs / _REALIGNMENTS))
        if turn and not wait:  # guessed labels need it more often
            due = [clip for clip in self.examples.clips if not clip.aligned or turn % 5 == 0]
            realign(self.network, due, self.loss.lexicon)

    def training_step(self, batch: tuple[Tensor, Tensor], index: int) -> None:
        loss = self.loss(self.network, *batch)
        self.manual_backward(loss)
        self._step(self.current_epoch + index / self.trainer.num_training_batches)
        self.log("loss", loss, prog_bar=True, on_step=False, on_epoch=True)

    def _step(self, epochs_done: float) -> None:
        """The rate warms up, then falls in a straight line to nothing."""
        progress = epochs_done / self.schedule.epochs
        rate = self.schedule.rate * min(0.04 + progress / _WARM_UP, 1 - progress)
        optimizers = self.optimizers()
        assert isinstance(optimizers, list)
        for optimizer in optimizers:
            optimizer.param_groups[0]["lr"] = rate
            optimizer.step()
            optimizer.zero_grad()
