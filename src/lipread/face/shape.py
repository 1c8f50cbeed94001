"""Measure the lips in each frame. Lengths are in distances between the eyes."""

from collections.abc import Sequence

import cv2
import numpy as np

from lipread.face.sighting import EYE_DISTANCE, PATCH_SIDE
from lipread.video.frame import Floats, Pixels, Points

SIZES = ("outer_width", "outer_height", "inner_width", "inner_height")
_EDGES = [f"{edge}_{number}" for edge in ("outer", "inner") for number in range(20)]
COLUMNS = (
    *SIZES,
    "teeth",
    *(f"{point}_{axis}" for point in ("left_corner", "right_corner", *_EDGES) for axis in "xy"),
)

_LEFT, _BOTTOM, _RIGHT, _TOP = 0, 5, 10, 15  # along an edge
_ZOOM = 3  # an open mouth is only a few patch pixels high


def measure_lips(patches: Sequence[Pixels], lips: Points) -> Floats:
    """A row of COLUMNS for each frame. Places are from the patch's centre."""
    places = lips / EYE_DISTANCE
    sizes = []
    for edge in np.hsplit(places, 2):
        across = edge[:, _RIGHT] - edge[:, _LEFT]
        sizes += [
            abs(across),
            ((edge[:, _BOTTOM] - edge[:, _TOP]) / across).imag.clip(0) * abs(across),
        ]
    teeth = [_teeth(patch, edges) for patch, edges in zip(patches, lips, strict=True)]
    points = np.hstack([places[:, [_LEFT, _RIGHT]], places]).astype(np.complex64, order="C")
    return np.column_stack([*sizes, teeth, points.view(np.float32)]).astype(np.float32)


def _teeth(patch: Pixels, edges: Points) -> float:
    """The share of the mouth that lies between the lips, and is paler than they are."""
    corners = (edges + (1 + 1j) * PATCH_SIDE / 2) * _ZOOM
    outlines = np.stack([corners.real, corners.imag], -1).astype(np.int32)
    large = cv2.resize(patch, None, fx=_ZOOM, fy=_ZOOM)
    parts = np.zeros(large.shape[:2], np.uint8)
    for label, outline in enumerate(np.split(outlines, 2), 1):
        cv2.fillPoly(parts, [outline], (label,))
    lips, inside = large[parts == 1] + 1.0, large[parts == 2] + 1.0
    if not len(lips):
        return 0.0
    red, green, _ = np.median(lips, axis=0)
    # Lips, tongue and gums are red, and the throat is dark. Grey video leaves only brightness.
    paler = inside[:, 1] / inside[:, 0] / (green / red)
    brighter = inside[:, 1] / green
    teeth = (brighter > 0.75) & (brighter * paler**2 > 1.25)
    return float(teeth.sum() / (len(lips) + len(inside)))
