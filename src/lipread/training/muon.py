"""The Muon optimiser, at full speed on a processor that has no bfloat16."""

from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from lipread.training.hardware import has_bfloat16


class Muon(torch.optim.Muon):
    """Torch's Muon, but in float32 where bfloat16 is emulated and would take most of a step."""

    def step(self, closure: None = None) -> None:  # type: ignore[override]
        on_gpu = self.param_groups[0]["params"][0].is_cuda
        with nullcontext() if has_bfloat16(on_gpu) else _Float32():
            super().step()  # type: ignore[no-untyped-call]


class _Float32(TorchFunctionMode):
    """Gives float32 to every call that asks for bfloat16."""

    def __torch_function__(
        self,
        func: Callable[..., Any],
        types: object,
        args: tuple[Any, ...] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> object:
        if (kwargs := kwargs or {}).get("dtype") is torch.bfloat16:
            kwargs = kwargs | {"dtype": torch.float32}
        return func(*args, **kwargs)
