"""Watch a video for faces that nobody follows yet.

The detectors see little detail, so a large frame is also searched in tiles of halving size. A tile
is searched again mainly when it has changed, so a fixed camera costs almost nothing.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray

from lipread.face.detect import FAR, NEAR, Detector
from lipread.face.mesh import SURE, Fit, centre_and_size, fit_detected, is_among
from lipread.video.frame import Frame, Pixels, Points, Region

MAX_FACES = 16

_FINEST_TILE = 800  # pixels at the most, in which faces are found down to about 55 wide
_OVERLAP = 1.25
_CELL = 24  # pixels, in the coarse picture that shows change
_CHANGE = 20  # grey levels
_WHILE_CHANGING, _WHILE_STILL = 1.15, 10.0  # seconds between searches of a tile
_HEAD = 1.2  # face heights around a face, within which change is its own
_DARK = 24  # grey levels


@dataclass
class _Tile:
    detector: Detector
    view: Region
    cells: tuple[slice, slice]
    searched: float = -math.inf
    last_seen: Pixels | None = None

    def is_due(self, time: float, glance: Pixels, unwatched: NDArray[np.bool_]) -> bool:
        if self.last_seen is None or time - self.searched >= _WHILE_STILL:
            return True
        changed = np.abs(glance[self.cells].astype(int) - self.last_seen) > _CHANGE
        return bool(changed[unwatched[self.cells]].any())


class Lookout:
    def __init__(self) -> None:
        self.is_dark = False  # of the last frame searched; a blank one is not dark
        self._size = (0.0, 0.0)
        self._tiles: list[_Tile] = []

    def new_faces(self, frame: Frame, followed: list[Points], lost_one: bool) -> list[Points]:
        if lost_one or frame.size != self._size:
            self._size, self._tiles = frame.size, list(_tiles(*frame.size))
        known = list(followed)
        fits = [
            fit
            for tile in self._due(frame, followed)
            for fit in _fits(frame, tile.detector, tile.view, known)
        ]
        if not followed and all(fit.logit < SURE for fit in fits):
            fits += self._turned(frame)
        faces = list(followed)
        fits.sort(key=lambda fit: (fit.logit < SURE, -centre_and_size(fit.points)[1]))
        for fit in fits:
            if len(faces) < MAX_FACES and not is_among(centre_and_size(fit.points)[0], faces):
                faces.append(fit.points)
        return faces[len(followed) :]

    def _due(self, frame: Frame, followed: list[Points]) -> Iterator[_Tile]:
        # The near detector, which comes first, adds little but for a face that fills the frame.
        rested = [t for t in self._tiles[1:] if frame.time - t.searched >= _WHILE_CHANGING]
        if not (tiles := rested if followed else self._tiles):
            return
        columns, rows = (math.ceil(side / _CELL) for side in frame.size)
        whole = Region(complex(columns, rows) * _CELL / 2, _CELL)
        glance = frame.cut(whole, (columns, rows))[..., 1]
        self.is_dark = 1 < int(glance.max()) < _DARK
        places = (np.arange(columns) + 0.5 + 1j * (np.arange(rows)[:, None] + 0.5)) * _CELL
        unwatched = np.ones(glance.shape, bool)
        for centre, size in map(centre_and_size, followed):
            unwatched &= np.abs(places - centre) > _HEAD * size
        always = 0 if followed else 2  # each detector's view of the whole frame
        for index, tile in enumerate(tiles):
            if index < always or tile.is_due(frame.time, glance, unwatched):
                tile.searched, tile.last_seen = frame.time, glance[tile.cells]
                yield tile

    def _turned(self, frame: Frame) -> Iterator[Fit]:
        """For someone who lies down, or a file that lacks its rotation tag."""
        whole = self._tiles[0].view
        for turn in (1j, -1, -1j):
            yield from _fits(frame, NEAR, Region(whole.centre, whole.step * turn), [])


def shows_whole_face(frame: Frame) -> bool:
    """Return whether the frame surely shows a face that is no larger than itself."""
    side = max(frame.size)
    whole = Region(complex(*frame.size) / 2, side)
    fits = (fit for detector in (NEAR, FAR) for fit in _fits(frame, detector, whole, []))
    return any(fit.logit >= SURE and centre_and_size(fit.points)[1] <= side for fit in fits)


def _fits(frame: Frame, detector: Detector, view: Region, known: list[Points]) -> Iterator[Fit]:
    """The detections that the mesh confirms. Sure ones join `known`, to be fitted just once."""
    for face in detector(frame, view):
        if not is_among(face.centre, known) and (fit := fit_detected(frame, face)):
            known += [fit.points] * (fit.logit >= SURE)
            yield fit


def _tiles(width: float, height: float) -> Iterator[_Tile]:
    side = spacing = max(width, height)
    for detector in (NEAR, FAR):
        yield _Tile(detector, Region(complex(width, height) / 2, side), np.s_[:, :])
    while side > _FINEST_TILE:
        spacing /= 2
        side = spacing * _OVERLAP
        for x, y in product(_centres(width, side, spacing), _centres(height, side, spacing)):
            rows, columns = (
                slice(max(int((at - side / 2) / _CELL), 0), math.ceil((at + side / 2) / _CELL))
                for at in (y, x)
            )
            yield _Tile(FAR, Region(complex(x, y), side), (rows, columns))


def _centres(length: float, side: float, spacing: float) -> list[float]:
    count = math.ceil((length - side) / spacing) + 1
    return np.linspace(side / 2, length - side / 2, count).tolist() if count > 1 else [length / 2]
