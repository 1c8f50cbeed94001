"""Follow every face through a stream of frames, and cut an aligned patch of its mouth from each.

The mesh costs several times more than everything else done to a frame. It runs every 0.4 s,
and the frames in between get interpolated points. Where the pictures show that this went
wrong (a jolt, a cut, a lost face), the stretch is halved and the mesh runs on its middle.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import compress, count, pairwise

import numpy as np

from lipread.face.identity import Roster
from lipread.face.interpolation import interpolate
from lipread.face.lookout import Lookout
from lipread.face.mesh import refit
from lipread.face.sighting import Moment, Sighting
from lipread.face.steady import is_jittery, steadied
from lipread.video.frame import Frame, Points, Region

_MESH_INTERVAL = 0.395  # twice as often costs a fifth more time, and reads no better
_MAX_HELD = 200e6  # bytes of frames that wait for the mesh
_MIN_FRAME_INTERVAL = 1 / 125  # faster video is thinned
_JUMP = 0.015  # of the face's width, in a 25th of a second
_MAX_MOUTH_CROP_SIDE = 160

Trail = list[Sighting | None]  # one face in each frame of a batch


def track_faces(
    frames: Iterable[Frame], exact_lips: bool = False, lag: float = _MESH_INTERVAL
) -> Iterator[Moment]:
    """A moment for each frame, up to `lag` seconds behind the input.

    Interpolated points do not follow speech. `exact_lips` fits them anew, for the same patches.
    """
    lookout, roster, keys = Lookout(), Roster(), count()
    followed, earlier = dict[int, Sighting](), dict[int, Trail]()
    for batch in _batches(_thinned(frames), lag):
        trails = {key: _follow(last, batch) for key, last in followed.items()}
        kept = _distinct(trails, -1)
        known = [_points(sighting) for sighting in kept.values()]
        for points in lookout.new_faces(batch[-1], known, lost_one=len(kept) < len(followed)):
            newest = Sighting.of(batch[-1], points)
            trails[next(keys)] = [*_march(newest, batch[-2::-1])[::-1], newest]
        trails = {
            key: _polished(earlier.get(key, []), trail, batch) for key, trail in trails.items()
        }
        followed, earlier = _distinct(trails, -1), trails
        for index, frame in enumerate(batch):
            faces = roster(_distinct(trails, index))
            if exact_lips:
                faces = [exact for face in faces if (exact := _exact(face, frame))]
            yield faces or [Sighting(frame.time, None, in_the_dark=lookout.is_dark)]
        batch.clear()


def track_mouth_crops(frames: Iterable[Frame], lips_share: float) -> Iterator[Moment]:
    """For video that shows the mouth alone. Patches all have the size of the first."""
    size = None
    for frame in _thinned(frames):
        width, height = frame.size
        if size is None:
            zoom = min(1, _MAX_MOUTH_CROP_SIDE / max(width, height))
            size = max(round(width * zoom), 1), max(round(height * zoom), 1)
        whole = Region(complex(width, height) / 2, min(width / size[0], height / size[1]))
        yield [Sighting(frame.time, frame.cut(whole, size), lips_share=lips_share)]


def _thinned(frames: Iterable[Frame]) -> Iterator[Frame]:
    due = -np.inf
    for frame in frames:
        if frame.time >= due:
            due = frame.time + _MIN_FRAME_INTERVAL
            yield frame


def _batches(frames: Iterable[Frame], interval: float) -> Iterator[list[Frame]]:
    """Runs of frames, each ending in one that the mesh is due to see."""
    batch, seen_at = [], -np.inf
    for frame in frames:
        batch.append(frame)
        held = len(batch) * sum(plane.nbytes for plane in frame.planes)
        if frame.time - seen_at >= interval or held >= _MAX_HELD:
            yield batch
            batch, seen_at = [], frame.time
    if batch:
        yield batch


def _distinct(trails: dict[int, Trail], index: int) -> dict[int, Sighting]:
    """The faces in one frame. Where two trails meet, the older goes on."""
    faces: dict[int, Sighting] = {}
    for key, trail in trails.items():
        if (sighting := trail[index]) and not any(map(sighting.overlaps, faces.values())):
            faces[key] = sighting
    return faces


def _polished(earlier: Trail, trail: Trail, frames: list[Frame]) -> Trail:
    """Steadied if it shakes, and otherwise with its jumps marked as cuts."""
    before, seen = [*filter(None, earlier)], [*filter(None, trail)]
    if is_jittery(seen):
        seen = steadied(before, seen, list(compress(frames, trail)))
    else:
        seen = [
            replace(after, after_cut=True) if _jumps(last, after) else after
            for last, after in pairwise((before[-1:] or seen[:1]) + seen)
        ]
    polished = iter(seen)
    return [sighting and next(polished) for sighting in trail]


def _jumps(before: Sighting, after: Sighting) -> bool:
    is_fitted = before.portrait is not None and after.portrait is not None
    frames = max((after.time - before.time) * 25, 1)
    return is_fitted and abs(after.place - before.place) > _JUMP * after.width * frames


def _follow(last: Sighting, frames: list[Frame]) -> Trail:
    if newest := _look(frames[-1], last):
        return [*_fill(last, frames[:-1], newest), newest]
    return _march(last, frames)


def _fill(before: Sighting, frames: list[Frame], after: Sighting) -> Trail:
    if (between := interpolate(before, frames, after)) is not None:
        return [*between]
    half = len(frames) // 2
    if middle := _look(frames[half], before):
        later = _fill(middle, frames[half + 1 :], after)
        return [*_fill(before, frames[:half], middle), middle, *later]
    onward = [*filter(None, _march(before, frames))]
    return [*onward, *_march(after, frames[len(onward) :][::-1])[::-1]]


def _march(near: Sighting, frames: list[Frame]) -> Trail:
    """Frame by frame, until the face is lost."""
    trail: Trail = [None] * len(frames)
    for index, frame in enumerate(frames):
        if not (sighting := _look(frame, near)):
            break
        trail[index] = near = sighting
    return trail


def _look(frame: Frame, near: Sighting) -> Sighting | None:
    points = refit(frame, _points(near))
    return None if points is None else Sighting.of(frame, points)


def _exact(sighting: Sighting, frame: Frame) -> Sighting | None:
    points = refit(frame, _points(sighting))
    return None if points is None else replace(sighting, points=points)


def _points(sighting: Sighting) -> Points:
    assert sighting.points is not None
    return sighting.points
