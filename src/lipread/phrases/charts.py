"""Pictures of an evaluation, and of how close one take comes to each phrase."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

from lipread.corpus.confusions import MAX_MATRIX, Confusions
from lipread.phrases.reader import Match
from lipread.phrases.report import Tallies, caption, fullest
from lipread.plots import figure_at

_MAX_LABEL = 32


def plot_evaluation(tallies: Tallies, path: Path) -> None:
    most, matrices = fullest(tallies)
    with figure_at(path, 14, 8) as figure:
        corner = "languages" if "languages" in matrices else "."
        panels = figure.subplot_mosaic(
            [["phrases", "takes"], ["phrases", corner]], width_ratios=[2.4, 1]
        )
        for name, matrix in matrices.items():
            _heatmap(panels[name], matrix)
            panels[name].set_title(caption(name, matrix, most))
        for name in ("accuracy", "given_right", "given_wrong"):
            rates = [100 * tally.rates()[name] for tally in tallies.values()]
            label = name.replace("_", " ").capitalize()
            panels["takes"].plot([str(k or "all") for k in tallies], rates, "o-", label=label)
        panels["takes"].set(xlabel="Takes of each phrase", ylabel="%", ylim=(-3, 103))
        panels["takes"].legend()


def plot_closeness(match: Match, path: Path) -> None:
    """The chart of George and Rathore: a bar for each letter or phrase."""
    candidates = sorted(match.candidates[:MAX_MATRIX], key=lambda candidate: candidate.text)
    with figure_at(path, 8, 1.5 + 0.25 * len(candidates)) as figure:
        axes, places = figure.subplots(), range(len(candidates))
        colours = ["C1" if c is match.candidates[0] else "C0" for c in candidates]
        bars = axes.barh(places, [c.closeness for c in candidates], color=colours)
        labels = [f"p = {c.probability:.2f}" * (c.probability >= 0.01) for c in candidates]
        axes.bar_label(bars, labels, padding=4)
        axes.set_yticks(places, [_short(candidate.text) for candidate in candidates])
        axes.margins(x=0.15, y=0.01)
        axes.invert_yaxis()
        axes.set(xlabel="Closeness", title=_short(match.text) or f"Declined: {match.reason}")


def _heatmap(axes: Axes, matrix: Confusions) -> None:
    labels, percentages = matrix.shown()
    places = range(len(labels))
    axes.imshow(percentages, cmap="Blues", vmin=0, vmax=100)
    axes.set_xticks(places, [str(place + 1) for place in places])
    axes.set_yticks(places, [f"{_short(label)}  {place + 1}" for place, label in enumerate(labels)])
    axes.set(xlabel="Read", ylabel="Said")
    for row, column in np.argwhere(percentages >= 0.5).tolist():
        value = percentages[row, column]
        colour = "white" if value > 55 else "black"
        axes.text(column, row, f"{value:.0f}", ha="center", va="center", color=colour, fontsize=8)


def _short(text: str) -> str:
    return text if len(text) <= _MAX_LABEL else text[: _MAX_LABEL - 1] + "…"
