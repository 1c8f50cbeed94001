"""Draw a figure into a file."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure

from lipread.files import written_whole

_STYLE: dict[Any, object] = {
    "text.parse_math": False,  # users' text stays text
    "svg.fonttype": "none",  # the viewer's fonts then cover every script
    "axes.spines.top": False,
    "axes.spines.right": False,
    "savefig.dpi": 120,
    "savefig.bbox": "tight",
}


@contextmanager
def figure_at(path: Path, width: float, height: float) -> Iterator[Figure]:
    """Sizes are in inches, and the suffix picks the format."""
    with rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield (figure := Figure((width, height), layout="constrained"))
        with written_whole(path) as scratch:
            figure.savefig(scratch)
