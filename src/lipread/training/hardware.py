"""Where training runs: a processor or a GPU, in one process or in all that torchrun starts."""

import ctypes
import logging
import os
import platform
import warnings
from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import Any

import torch
from lightning.fabric import Fabric
from lightning.fabric.plugins.environments.lightning import LightningEnvironment
from lightning.fabric.plugins.environments.torchelastic import TorchElasticEnvironment
from lightning.fabric.strategies.ddp import DDPStrategy

from lipread.errors import TrainingError
from lipread.parallel import usable_cores

_PATIENCE = timedelta(days=1)  # the others wait while one process crops a corpus
_MAX_LOADERS = 12  # each holds two batches in shared memory
_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # glibc's numbers for them


class Hardware:
    def __init__(self, threads: int | None = None) -> None:
        """`threads` is for each process."""
        for part in ("fabric", "pytorch"):
            logging.getLogger(f"lightning.{part}").setLevel(logging.WARNING)
        warnings.filterwarnings("ignore", module="lightning")  # advice for whoever wrote the loop
        self.processes = int(os.environ["WORLD_SIZE"]) if TorchElasticEnvironment.detect() else 1
        here = int(os.environ["LOCAL_WORLD_SIZE"]) if self.processes > 1 else 1
        self.threads = threads or max(usable_cores() // here, 1)
        self.machine_threads = self.threads * here
        gpu = torch.cuda.is_available()
        if gpu and here > (count := torch.cuda.device_count()):
            raise TrainingError(
                f"each of {here} processes needs a GPU, and this machine has {count}"
            )
        torch.backends.cudnn.deterministic = True
        self.loaders = min(self.threads - 1, _MAX_LOADERS) if gpu else 0
        torch.set_num_threads(self.threads - self.loaders)
        self.fabric = Fabric(
            accelerator="cuda" if gpu else "cpu",
            strategy=DDPStrategy(timeout=_PATIENCE) if self.processes > 1 else "auto",
            devices=here,
            num_nodes=self.processes // here,
            precision="bf16-mixed" if has_bfloat16(gpu) else "32-true",
            plugins=TorchElasticEnvironment() if self.processes > 1 else LightningEnvironment(),
        )
        self.fabric.launch()
        self.device, self.rank = self.fabric.device, self.fabric.global_rank
        self.leads, self.leads_machine = self.fabric.is_global_zero, self.fabric.local_rank == 0

    def __str__(self) -> str:
        if self.device.type == "cuda":
            return f"{self.processes} x {torch.cuda.get_device_name(self.device)}"
        cores = self.processes * self.threads
        return f"{cores} processor core{'s' * (cores > 1)}"

    def map[Item, Result](
        self, work: Callable[[Item], Result], items: Sequence[Item]
    ) -> list[Result]:
        """The processes share the items, and each gets every result, in order."""
        shares = self.gather([work(item) for item in items[self.rank :: self.processes]])
        return [shares[at % self.processes][at // self.processes] for at in range(len(items))]

    def gather[Item](self, own: Item) -> list[Item]:
        """Each process's value, by rank."""
        everyones: list[Any] = [own] * self.processes
        if self.processes > 1:
            torch.distributed.all_gather_object(everyones, own)
        return everyones

    def agree_on_buffers(self, network: torch.nn.Module) -> None:
        """Each process's batch norms have followed its own share of the last batch."""
        if self.processes > 1:
            for buffer in network.buffers():
                torch.distributed.broadcast(buffer, 0)


def keep_freed_memory() -> None:
    """glibc would hand each step's buffers back to the system, which costs much of the time."""
    if platform.libc_ver()[0] == "glibc":
        for setting in (_TRIM_THRESHOLD, _MMAP_THRESHOLD):
            ctypes.CDLL(None).mallopt(setting, 2**31 - 1)


def has_bfloat16(gpu: bool) -> bool:
    """Return whether the GPU, or else the processor, computes in bfloat16 natively."""
    if gpu:
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
