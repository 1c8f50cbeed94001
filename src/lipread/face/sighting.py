"""What is kept of a face in one frame: an aligned patch of its mouth, and where that came from."""

from dataclasses import dataclass

import numpy as np

from lipread.face.likeness import Portrait
from lipread.face.mesh import ANCHORS, LEFT_EYE, LIP_EDGES, NOSE, RIGHT_EYE
from lipread.video.frame import Frame, Pixels, Points, Region

PATCH_SIDE = 112
EYE_DISTANCE = 56  # in patch pixels
LIPS_SPAN = 48 / EYE_DISTANCE  # of the part that shows whether they move

_MOUTH = (slice(36, 84), slice(32, 80))  # within a face's patch
_NOSE_TO_MOUTH = 0.6j * EYE_DISTANCE
_FACE_WIDTH = 2.13 * EYE_DISTANCE
_PORTRAIT_SIDE, _PORTRAIT_SPAN, _MOUTH_TO_PORTRAIT = 60, 2.6 * EYE_DISTANCE, -0.9j * EYE_DISTANCE


@dataclass(frozen=True, slots=True)
class Sighting:
    """Input that is already a mouth crop has no points or region."""

    time: float
    patch: Pixels | None  # RGB; None where there is no face
    points: Points | None = None  # in the frame
    region: Region | None = None  # of the patch, in the frame
    portrait: Portrait | None = None  # where the mesh was fitted
    face: int = 0
    after_cut: bool = False  # the face jumped since the last frame
    in_the_dark: bool = False  # which may be why there is no face
    lips_share: float = 1.0  # of a mouth crop's sides

    @classmethod
    def of(cls, frame: Frame, points: Points) -> Sighting:
        """Level and scale by the eyes, and hang the patch from the nose: speech moves neither."""
        left, right, nose = (complex(points[part].mean()) for part in (LEFT_EYE, RIGHT_EYE, NOSE))
        step = (right - left) / EYE_DISTANCE
        region = Region(nose + step * _NOSE_TO_MOUTH, step)
        head = Region(
            region.centre + step * _MOUTH_TO_PORTRAIT, step * _PORTRAIT_SPAN / _PORTRAIT_SIDE
        )
        portrait = Portrait(frame.time, frame.cut(head, (_PORTRAIT_SIDE, _PORTRAIT_SIDE)))
        return cls(frame.time, cut_patch(frame, region), points, region, portrait)

    @property
    def lips(self) -> Points | None:
        """The lips' edges, in patch pixels from the patch's centre."""
        if self.points is None or self.region is None:
            return None
        return (self.points[LIP_EDGES] - self.region.centre) / self.region.step

    @property
    def anchors(self) -> Points | None:
        """The eyes, the nose's tip and the mouth, likewise."""
        if self.points is None or self.region is None:
            return None
        middles: Points = np.array([self.points[part].mean() for part in ANCHORS])
        return (middles - self.region.centre) / self.region.step

    @property
    def mouth(self) -> Pixels:
        assert self.patch is not None
        if self.points is not None:
            return self.patch[_MOUTH]
        top, left = (int(side * (1 - self.lips_share) / 2) for side in self.patch.shape[:2])
        return self.patch[top : -top or None, left : -left or None]

    @property
    def place(self) -> complex:
        return self.region.centre if self.region else 0

    @property
    def width(self) -> float:
        """Of the face, in the frame's pixels; 0 if unknown."""
        return abs(self.region.step) * _FACE_WIDTH if self.region else 0.0

    def overlaps(self, other: Sighting) -> bool:
        return abs(self.place - other.place) < max(self.width, other.width) / 3


Moment = list[Sighting]  # one frame's faces in the order of their numbers, or one sighting of none


def cut_patch(frame: Frame, region: Region) -> Pixels:
    return frame.cut(region, (PATCH_SIDE, PATCH_SIDE))
