"""Follow a face through a stream of frames, and cut an aligned patch of its mouth from each.

The mesh costs several times more than everything else done to a frame. It runs every 0.4 s,
and the frames in between get interpolated points. Where their patches show that this went
wrong (a jolt, a cut, a lost face), the stretch is halved and the mesh runs on its middle.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np

from lipread.face.mesh import LEFT_EYE, LIP_EDGES, NOSE, RIGHT_EYE, find_face, refit
from lipread.video.frame import Floats, Frame, Pixels, Points, Region

PATCH_SIDE = 112
EYE_DISTANCE = 56  # in patch pixels

_MESH_INTERVAL = 0.395  # twice as often costs a fifth more time, and reads no better
_MIN_FRAME_INTERVAL = 1 / 125  # faster video is thinned, which bounds the frames held back
_NOSE_TO_MOUTH = 0.6j * EYE_DISTANCE
_MAX_SLIP = 0.2  # change in the look of the nose, relative to its contrast
_MAX_MOUTH_CROP_SIDE = 160


@dataclass(frozen=True, slots=True)
class Sighting:
    """One frame's lower face. Input that is already a mouth crop has no points or region."""

    time: float
    patch: Pixels | None  # RGB; None where there is no face
    points: Points | None = None  # in the frame
    region: Region | None = None  # of the patch, in the frame

    @property
    def lips(self) -> Points | None:
        """The lips' edges, in patch pixels from the patch's centre."""
        if self.points is None or self.region is None:
            return None
        return (self.points[LIP_EDGES] - self.region.centre) / self.region.step


def track_face(frames: Iterable[Frame], exact_lips: bool = False) -> Iterator[Sighting]:
    """A sighting for each frame, about 0.4 s behind the input.

    Interpolated points do not follow speech. `exact_lips` fits them anew, for the same patches.
    """
    last: Sighting | None = None
    for batch in _batches(_thinned(frames)):
        sightings = _catch_up(last, batch)
        yield from map(_exact, sightings, batch) if exact_lips else sightings
        last = sightings[-1]


def track_mouth_crops(frames: Iterable[Frame]) -> Iterator[Sighting]:
    """Sightings of video that shows the mouth alone, all at the size of the first."""
    size = None
    for frame in _thinned(frames):
        width, height = frame.size
        if size is None:
            zoom = min(1, _MAX_MOUTH_CROP_SIDE / max(width, height))
            size = max(round(width * zoom), 1), max(round(height * zoom), 1)
        whole = Region(complex(width, height) / 2, min(width / size[0], height / size[1]))
        yield Sighting(frame.time, frame.cut(whole, size))


def _thinned(frames: Iterable[Frame]) -> Iterator[Frame]:
    due = -np.inf
    for frame in frames:
        if frame.time >= due:
            due = frame.time + _MIN_FRAME_INTERVAL
            yield frame


def _batches(frames: Iterable[Frame]) -> Iterator[list[Frame]]:
    """Runs of frames, each ending in one that the mesh is due to see."""
    batch, seen_at = [], -np.inf
    for frame in frames:
        batch.append(frame)
        if frame.time - seen_at >= _MESH_INTERVAL:
            yield batch
            batch, seen_at = [], frame.time
    if batch:
        yield batch


def _catch_up(last: Sighting | None, frames: list[Frame]) -> list[Sighting]:
    if last is None:
        return [_look(frames[-1], None)]
    newest = _look(frames[-1], last.points)
    return [*_fill(last, frames[:-1], newest), newest]


def _fill(before: Sighting, frames: list[Frame], after: Sighting) -> list[Sighting]:
    if not frames or (before.patch is None and after.patch is None):
        return [Sighting(frame.time, None) for frame in frames]
    if sightings := _interpolate(before, frames, after):
        return sightings
    half = len(frames) // 2
    middle = _look(frames[half], after.points if before.points is None else before.points)
    return [
        *_fill(before, frames[:half], middle),
        middle,
        *_fill(middle, frames[half + 1 :], after),
    ]


def _look(frame: Frame, near: Points | None) -> Sighting:
    points = find_face(frame, near)
    return Sighting(frame.time, None) if points is None else _sight(frame, points, _align(points))


def _exact(sighting: Sighting, frame: Frame) -> Sighting:
    points = None if sighting.points is None else refit(frame, sighting.points)
    return Sighting(frame.time, None) if points is None else replace(sighting, points=points)


def _align(points: Points) -> Region:
    """Level and scale by the eyes, and hang the patch from the nose: speech moves neither."""
    left, right, nose = (complex(points[part].mean()) for part in (LEFT_EYE, RIGHT_EYE, NOSE))
    step = (right - left) / EYE_DISTANCE
    return Region(nose + step * _NOSE_TO_MOUTH, step)


def _sight(frame: Frame, points: Points, region: Region) -> Sighting:
    return Sighting(frame.time, frame.cut(region, (PATCH_SIDE, PATCH_SIDE)), points, region)


def _interpolate(before: Sighting, frames: list[Frame], after: Sighting) -> list[Sighting] | None:
    """The sightings in between, unless the nose slips out of place in one of them."""
    if before.points is None or after.points is None or not before.region or not after.region:
        return None
    first, last = _nose(before), _nose(after)
    tolerance = _MAX_SLIP * (cv2.norm(first) + cv2.norm(last)) / 2
    sightings = []
    for frame in frames:
        share = (frame.time - before.time) / (after.time - before.time)
        region = Region(
            *(a + share * (b - a) for a, b in zip(before.region, after.region, strict=True))
        )
        sightings.append(
            _sight(frame, before.points + share * (after.points - before.points), region)
        )
        if cv2.norm(_nose(sightings[-1]), first + share * (last - first)) > tolerance:
            return None
    return sightings


def _nose(sighting: Sighting) -> Floats:
    """A small picture of the nose, less its mean."""
    assert sighting.patch is not None
    small = cv2.resize(sighting.patch[4:36, 32:80, 1], (12, 8), interpolation=cv2.INTER_AREA)
    return np.subtract(small, cv2.mean(small)[0], dtype=np.float32)
