"""A video's lip measurements, as CSV or as a plot."""

import csv
import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TextIO

import numpy as np

from lipread.face.footage import Footage
from lipread.face.shape import COLUMNS, SIZES, measure_lips
from lipread.video.frame import Floats

Row = tuple[float, Floats | None]  # a frame's time, and its COLUMNS if it shows a face

_OUTLINES = 8
_LONGEST_LINE = 2.0  # seconds between two frames that a plot joins


def measure_video(footage: Footage) -> Iterator[Row]:
    """Nothing comes until a face is found, so that a video without one gives only the error."""
    footage.exact_lips, waiting = True, list[Row]()
    for sighting in footage.sightings():
        if sighting.patch is None or (lips := sighting.lips) is None:
            waiting.append((sighting.time, None))
            continue
        yield from waiting
        yield sighting.time, measure_lips([sighting.patch], lips[None])[0]
        waiting = []
    yield from waiting


def write_csv(rows: Iterable[Row], file: TextIO) -> None:
    table = csv.writer(file, lineterminator="\n")
    for index, (time, values) in enumerate(rows):
        if index == 0:
            table.writerow(["time", *COLUMNS])
        cells = [""] * len(COLUMNS) if values is None else [f"{value:.4f}" for value in values]
        table.writerow([f"{time:.3f}", *cells])


def plot(rows: Iterable[Row], path: Path) -> None:
    from lipread.plots import figure_at

    times, measured = zip(*_with_breaks(rows), strict=True)
    values = np.array([np.full(len(COLUMNS), np.nan) if row is None else row for row in measured])
    seen = np.flatnonzero(~np.isnan(values[:, 0]))
    shown = seen[np.unique(np.linspace(0, len(seen) - 1, _OUTLINES).round().astype(int))]
    with figure_at(path, 10, 7.5) as figure:
        grid = figure.add_gridspec(2, height_ratios=[5, 1])
        top, bottom = figure.add_subfigure(grid[0]), figure.add_subfigure(grid[1])
        widths, heights, teeth = top.subplots(3, sharex=True)
        marker = "o" if len(seen) == 1 else ""
        for axes, name, column in zip([widths, heights] * 2, SIZES, values.T, strict=False):
            edge, size = name.split("_")
            axes.plot(times, column, label=f"{edge} edge", marker=marker)
            axes.set_ylabel(f"{size.title()},\nin eye distances")
        widths.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, frameon=False)
        teeth.plot(times, values[:, COLUMNS.index("teeth")], color="dimgrey", marker=marker)
        teeth.set(ylabel="Teeth,\nshare of the mouth", xlabel="Seconds")
        outlines = bottom.subplots(1, len(shown), sharex=True, sharey=True, squeeze=False)[0]
        for axes, frame in zip(outlines, shown, strict=True):
            for outline in values[frame, COLUMNS.index("outer_0_x") :].reshape(2, -1, 2):
                axes.plot(*np.vstack([outline, outline[:1]]).T)
            axes.set_title(f"{times[frame]:.2f} s", fontsize=9)
            axes.set_aspect("equal")
            axes.set_axis_off()
        outlines[0].invert_yaxis()


def _with_breaks(rows: Iterable[Row]) -> Iterator[Row]:
    """Add an empty row where frames are missing, so that no line is drawn across."""
    last = math.inf
    for time, values in rows:
        if time - last > _LONGEST_LINE:
            yield last, None
        yield time, values
        last = time
