"""Each epoch's figures, as a line of text, CSV, TensorBoard events and curves."""

import csv
from pathlib import Path

from msgspec import Struct, structs
from tensorboardX import SummaryWriter

from lipread.files import written_whole
from lipread.plots import figure_at

LOG_FILE = "log.csv"
CURVES_FILE = "curves.png"
EVENTS_FOLDER = "tensorboard"


class Epoch(Struct, frozen=True):
    """The dev figures are on some of the training clips, if no others are kept for them."""

    epoch: int
    seconds: float
    learning_rate: float  # in its middle
    loss: float
    dev_loss: float | None
    dev_wer: float
    dev_cer: float
    samples: list[tuple[str, str]]  # said, and read

    def __str__(self) -> str:
        said, read = self.samples[0]
        return (
            f"epoch {self.epoch}: {self.seconds:.0f} s, rate {self.learning_rate:.1e}, "
            f"loss {self.loss:.3f}, WER {self.dev_wer:.1%}, CER {self.dev_cer:.1%}; "
            f'"{said}" read as "{read}"'
        )

    @property
    def figures(self) -> dict[str, float | None]:
        return {name: value for name, value in structs.asdict(self).items() if name != "samples"}


class Journal:
    def __init__(self, folder: Path, history: list[Epoch]) -> None:
        """Writes it anew from a checkpoint's `history`, so that no epoch is missing or twice."""
        self._folder, self._history = folder, list[Epoch]()
        for old in (folder / EVENTS_FOLDER).glob("events.out.tfevents.*.lipread"):
            old.unlink()
        self._events = SummaryWriter(str(folder / EVENTS_FOLDER), filename_suffix=".lipread")
        if history:
            self.add(*history)

    def add(self, *epochs: Epoch) -> None:
        self._history += epochs
        for epoch in epochs:
            for name, value in epoch.figures.items():
                if name != "epoch" and value is not None:
                    self._events.add_scalar(name, value, epoch.epoch)
            samples = "\n\n".join(f"{said} → {read}" for said, read in epoch.samples)
            self._events.add_text("samples", samples, epoch.epoch)
        self._events.flush()
        with (
            written_whole(self._folder / LOG_FILE) as scratch,
            scratch.open("w", encoding="utf-8-sig", newline="") as file,
        ):
            table, first = csv.writer(file), self._history[0]
            pairs = [
                f"{kind}_{n + 1}" for n in range(len(first.samples)) for kind in ("said", "read")
            ]
            table.writerow([*first.figures, *pairs])
            for epoch in self._history:
                numbers = ("" if v is None else f"{v:.6g}" for v in epoch.figures.values())
                table.writerow([*numbers, *(text for pair in epoch.samples for text in pair)])

    def close(self) -> None:
        self._events.close()


def plot_curves(folder: Path, history: list[Epoch], best: int, scored_on: str) -> None:
    panels = {
        "Loss": {"loss": "in training", "dev_loss": scored_on},
        f"Errors {scored_on}, %": {"dev_wer": "words", "dev_cer": "characters"},
        "Learning rate": {"learning_rate": ""},
    }
    with figure_at(folder / CURVES_FILE, 12, 3.6) as figure:
        for axes, (title, curves) in zip(figure.subplots(1, 3), panels.items(), strict=True):
            for name, label in curves.items():
                values = [(each.epoch, each.figures[name]) for each in history]
                scale = 100 if "%" in title else 1
                points = [(epoch, value * scale) for epoch, value in values if value is not None]
                axes.plot(*zip(*points, strict=True), ".-", markersize=3, label=label)
            axes.axvline(best, color="grey", linestyle=":", label="the epoch kept")
            axes.set(title=title, xlabel="Epoch", ylim=(0, None))
            axes.xaxis.get_major_locator().set_params(integer=True)
            axes.legend(frameon=False)
