"""The 468 points of a face, in MediaPipe Face Mesh numbering."""

import math
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import numpy as np

from lipread.runtime import ASSETS, Session, open_session
from lipread.video.frame import Frame, Points, Region

# fmt: off
# Four rings, in the order of the network's refined lip output. The first is the outer edge.
LIPS = [
    61, 146, 91, 181, 84, 17, 314, 405, 321, 375, 291, 185, 40, 39, 37, 0, 267, 269, 270, 409,
    78, 95, 88, 178, 87, 14, 317, 402, 318, 324, 308, 191, 80, 81, 82, 13, 312, 311, 310, 415,
    76, 77, 90, 180, 85, 16, 315, 404, 320, 307, 306, 184, 74, 73, 72, 11, 302, 303, 304, 408,
    62, 96, 89, 179, 86, 15, 316, 403, 319, 325, 292, 183, 42, 41, 38, 12, 268, 271, 272, 407,
]
# fmt: on
OUTER_LIPS = LIPS[:20]
# The outer and the inner edge, each from the left corner along the lower lip and back.
LIP_EDGES = [*LIPS[:11], *LIPS[19:10:-1], *LIPS[20:31], *LIPS[39:30:-1]]
# Points that speech does not move. Left and right are the picture's.
LEFT_EYE = [33, 133, 130, 243, 25, 110, 24, 23, 22, 26]
RIGHT_EYE = [263, 362, 359, 463, 255, 339, 254, 253, 252, 256]
NOSE = [1, 2, 4, 5, 19, 94, 195, 197, 48, 278, 115, 344, 49, 279, 131, 360]
# The middles of these are the eyes, the nose's tip and the mouth.
ANCHORS = [[33, 133], [263, 362], [1], LIP_EDGES]
SURE = 15.0  # logit: faces get about 25, and a face fitted upside down up to 10

_FOREHEAD, _CHIN, _NOSE_TIP, _EARS = 10, 152, 1, (234, 454)
_SIDE = 192
_MARGIN = 1.5  # the network expects a view this many faces wide
_OFF_CENTRE = 0.06  # of the view: points fitted from further off are biased


class Fit(NamedTuple):
    points: Points
    logit: float  # that this is a face


def fit_detected(frame: Frame, face: Region) -> Fit | None:
    return _settle(frame, Region(face.centre, face.step * _MARGIN / _SIDE))


def refit(frame: Frame, near: Points) -> Points | None:
    fit = _settle(frame, _view_of(near))
    return fit.points if fit else None


def centre_and_size(points: Points) -> tuple[complex, float]:
    return complex(points[_FOREHEAD] + points[_CHIN]) / 2, abs(points[_FOREHEAD] - points[_CHIN])


def is_among(place: complex, faces: Iterable[Points]) -> bool:
    return any(abs(place - centre) < 0.4 * size for centre, size in map(centre_and_size, faces))


def turn_of(points: Points) -> float:
    """Degrees from facing the camera, by how far the nose's tip lies from between the ears.

    The constants are fitted to the depths that the mesh gives.
    """
    left, right, tip = (complex(points[index]) for index in (*_EARS, _NOSE_TIP))
    offset = (2 * tip - left - right) / (right - left)
    return math.degrees(math.atan(math.hypot(offset.real / 1.58, (offset.imag - 0.33) / 1.06)))


def _settle(frame: Frame, view: Region) -> Fit | None:
    """Fit, and fit again while the view turns out to be badly placed."""
    for _ in range(3):
        if not (fit := _fit(frame, view)):
            break
        last, view = view, _view_of(fit.points)
        moved = abs(view.centre - last.centre) / _SIDE + abs(view.step - last.step) / 2
        if moved < _OFF_CENTRE * abs(view.step):
            break
    return fit


def _fit(frame: Frame, view: Region) -> Fit | None:
    image = frame.cut(view, (_SIDE, _SIDE)).transpose(2, 0, 1)[None].astype(np.float32, order="C")
    image *= 1 / 255
    mesh, logit, lips = _session().run(None, {"image": image})
    if logit[0] < 0:
        return None
    mesh[LIPS, :2] = lips
    points: Points = mesh[:, 0] + 1j * mesh[:, 1] - complex(_SIDE, _SIDE) / 2
    return Fit(points * view.step + view.centre, float(logit[0]))


def _view_of(points: Points) -> Region:
    along_eyes = complex(np.exp(1j * np.angle(points[RIGHT_EYE[0]] - points[LEFT_EYE[0]])))
    level = points / along_eyes
    low = complex(level.real.min(), level.imag.min())
    extent = complex(level.real.max(), level.imag.max()) - low
    step = max(extent.real, extent.imag) * _MARGIN / _SIDE
    return Region((low + extent / 2) * along_eyes, step * along_eyes)


@cache
def _session() -> Session:
    return open_session((ASSETS / "face" / "mesh_lips.onnx").read_bytes())
