"""The training loop: each frame learns its unit."""

import logging
import math
import warnings
from pathlib import Path

import lightning
import numpy as np
import torch
from lightning.pytorch.callbacks import ModelCheckpoint, RichProgressBar
from torch import Tensor
from torch.utils.data import DataLoader

from lipread.reading.lexicon import SILENCE, Lexicon
from lipread.reading.viterbi import align
from lipread.training.augment import plain_view
from lipread.training.compact import CompactNetwork
from lipread.training.examples import NOT_A_WORD, Examples

BATCH_SIZE = 8

_LEARNING_RATE = 3e-3
_WEIGHT_DECAY = 0.15
_WARM_UP = 0.05
_SMOOTHING = 0.1
_REALIGNMENTS = 20


def fit(
    examples: Examples, lexicon: Lexicon, epochs: int, threads: int, checkpoint: Path
) -> CompactNetwork:
    """Train a new network, carrying on from `checkpoint` if an earlier run left it."""
    logging.getLogger("lightning.pytorch").setLevel(logging.WARNING)
    torch.manual_seed(examples.seed)
    gpu = torch.cuda.is_available()
    workers = threads - 1 if gpu else 0
    torch.set_num_threads(threads - workers)
    bfloat16 = (
        torch.cuda.is_bf16_supported() if gpu else torch.cpu.get_capabilities().get("avx512_bf16")
    )
    trainer = lightning.Trainer(
        accelerator="cuda" if gpu else "cpu",
        devices=1,
        precision="bf16-mixed" if bfloat16 else "32-true",
        max_epochs=epochs,
        logger=False,
        enable_model_summary=False,
        callbacks=[
            ModelCheckpoint(checkpoint.parent, checkpoint.stem, enable_version_counter=False),
            RichProgressBar(refresh_rate=10, console_kwargs={"stderr": True}),
        ],
    )
    learner = _Learner(examples, lexicon)
    batches = DataLoader(examples, BATCH_SIZE, num_workers=workers, drop_last=True)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="lightning")  # advice for whoever wrote this loop
        resume = checkpoint if checkpoint.exists() else None
        trainer.fit(learner, batches, ckpt_path=resume, weights_only=True)
    return learner.network.cpu().eval()


class _Learner(lightning.LightningModule):
    unit_weights: Tensor

    def __init__(self, examples: Examples, lexicon: Lexicon) -> None:
        super().__init__()
        self.automatic_optimization = False  # there are two optimisers
        self.examples, self.lexicon = examples, lexicon
        self.network = CompactNetwork(len(lexicon))
        self.register_buffer("unit_weights", self._weigh_units())

    def configure_optimizers(self) -> list[torch.optim.Optimizer]:
        """Muon for the hidden matrices: for the same steps, it leaves fewer errors than Adam."""
        hidden = self.network.hidden_matrices()
        rest = [p for p in self.parameters() if not any(p is matrix for matrix in hidden)]
        return [
            torch.optim.Muon(hidden, weight_decay=_WEIGHT_DECAY, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(rest, betas=(0.9, 0.98), weight_decay=0.01, fused=True),
        ]

    def on_train_start(self) -> None:
        self._realign()  # a checkpoint holds no labels, so a resumed run starts from the guesses

    def on_train_epoch_start(self) -> None:
        self.examples.epoch = self.current_epoch
        assert self.trainer.max_epochs
        if self.current_epoch % math.ceil(self.trainer.max_epochs / _REALIGNMENTS) == 0:
            self._realign()

    def training_step(self, batch: tuple[Tensor, Tensor], index: int) -> None:
        crops, units = batch
        log_probs = self.network(crops)
        own = log_probs.gather(-1, units.clamp(min=0)[..., None])[..., 0]
        # Smoothed towards every word; for speech that is no word, that is the whole target.
        smoothing = torch.where(units == NOT_A_WORD, 1, _SMOOTHING)
        losses = -torch.lerp(own, log_probs[..., SILENCE + 1 :].mean(-1), smoothing)
        loss = (losses * self.unit_weights[units]).mean()
        self.manual_backward(loss)
        self._step(self.current_epoch + index / self.trainer.num_training_batches)
        self.log("loss", loss, prog_bar=True, on_step=False, on_epoch=True)

    def _step(self, epochs_done: float) -> None:
        """The rate warms up, then falls in a straight line to nothing."""
        assert self.trainer.max_epochs
        progress = epochs_done / self.trainer.max_epochs
        rate = _LEARNING_RATE * min(0.04 + progress / _WARM_UP, 1 - progress)
        optimizers = self.optimizers()
        assert isinstance(optimizers, list)
        for optimizer in optimizers:
            optimizer.param_groups[0]["lr"] = rate
            optimizer.step()
            optimizer.zero_grad()

    def _weigh_units(self) -> Tensor:
        """Rare and short words count for more. The last weight is NOT_A_WORD's."""
        counts = self._count_units()
        by_word = np.ones(len(counts))
        for units in self.lexicon.units.values():
            by_word[units] = counts[units].sum()
        by_word[SILENCE] = 2 * by_word.max()
        weights = np.append(by_word, by_word[SILENCE]) ** -0.4
        return torch.tensor(
            weights / np.average(weights[:-1], weights=by_word), dtype=torch.float32
        )

    def _count_units(self) -> np.ndarray:
        units = np.concatenate([clip.units for clip in self.examples.clips])
        return np.bincount(units, minlength=len(self.lexicon)) + 1

    @torch.no_grad()
    def _realign(self) -> None:
        """Move the words of clips with no alignment file to where the network now sees them."""
        if not self.current_epoch:
            return
        # Dividing by how common each unit is keeps silence from swallowing the words.
        log_prior = np.log(self._count_units()).astype(np.float32)
        self.network.eval()
        for clip in self.examples.clips:
            if not clip.aligned:
                crops = torch.from_numpy(plain_view(clip.frames, self.network.crop)).to(self.device)
                scores = self.network(crops[None])[0].cpu().numpy() - 0.5 * log_prior
                if spans := align([span.word for span in clip.spans], scores, self.lexicon):
                    clip.spans = spans
                    clip.label_evenly(self.lexicon)
        self.network.train()
