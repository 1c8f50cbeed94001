"""What a stopped run leaves in its folder, for the same command to carry on from."""

from pathlib import Path
from typing import Any

import torch

from lipread.errors import TrainingError
from lipread.files import written_whole
from lipread.scratch import remove_abandoned

UNFINISHED = "unfinished"

State = dict[str, Any]


class Checkpoints:
    """Each file is replaced whole, and opened as tensors and plain values alone."""

    def __init__(self, out: Path) -> None:
        self.folder = out / UNFINISHED
        self.last = self.folder / "last.ckpt"

    def best(self, epoch: int) -> Path:
        return self.folder / f"best-{epoch}.ckpt"

    def save(self, last: State, best_epoch: int, best: State | None) -> None:
        """The old best goes only once the last no longer names it."""
        for path, state in ((self.best(best_epoch), best), (self.last, last)):
            if state:
                with written_whole(path) as scratch, scratch.open("wb") as file:
                    torch.save(state, file)
        for old in set(self.folder.glob("best-*.ckpt")) - {self.best(best_epoch)}:
            old.unlink()

    def resume(self, settings: dict[str, object]) -> State | None:
        """The last state, if a run left one. It must have had these settings."""
        if not self.last.exists():
            return None
        try:
            state = load(self.last)
            if changed := [
                name for name, own in settings.items() if state["settings"][name] != own
            ]:
                raise TrainingError(f"{self.folder}: a stopped run differs in its {changed[0]}")
            load(self.best(state["best"]))
        except TrainingError as error:
            raise TrainingError(f"{error}; add --restart to drop it and start again") from error
        return state

    def remove(self) -> None:
        for path in (self.last, *self.folder.glob("best-*.ckpt")):
            path.unlink(missing_ok=True)
        remove_abandoned(self.folder)


def load(path: Path) -> State:
    try:
        return dict(torch.load(path, "cpu", weights_only=True))
    except Exception as error:  # damage can raise any kind
        raise TrainingError(f"{path}: missing or damaged") from error
