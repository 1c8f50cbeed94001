"""Place a face in the frames between two fits of the mesh, and tell when that goes wrong."""

import cv2
import numpy as np

from lipread.face.sighting import Sighting, cut_patch
from lipread.video.frame import Floats, Frame, Region

_MAX_SLIP = 0.2  # change in the look of the nose, relative to its contrast
_MAX_GRAIN = 4  # times that, which noise may account for
_SLOW = 0.055  # seconds between frames, from which the mesh is cheap enough to trust instead


def interpolate(before: Sighting, frames: list[Frame], after: Sighting) -> list[Sighting] | None:
    """Return the sightings in between, unless there is a cut, or the nose slips out of place."""
    assert before.region
    assert after.region
    assert before.points is not None
    assert after.points is not None
    assert before.portrait
    assert after.portrait
    if frames and not after.portrait.follows_from(before.portrait):
        return None
    first, last = _nose(before), _nose(after)
    tolerance = _MAX_SLIP * (cv2.norm(first) + cv2.norm(last)) / 2 + 1e-6
    is_slow = after.time - before.time > _SLOW * (len(frames) + 1)
    sightings = []
    for frame in frames:
        share = (frame.time - before.time) / (after.time - before.time)
        region = Region(
            *(a + share * (b - a) for a, b in zip(before.region, after.region, strict=True))
        )
        points = before.points + share * (after.points - before.points)
        sighting = Sighting(frame.time, cut_patch(frame, region), points, region)
        expected = first + share * (last - first)
        slip = cv2.norm(nose := _nose(sighting), expected) / tolerance
        if slip > 1 and (is_slow or slip > _MAX_GRAIN or not _is_grain(nose - expected, expected)):
            return None
        sightings.append(sighting)
    return sightings


def _is_grain(change: Floats, picture: Floats) -> bool:
    """Whether a change is mostly a camera's noise, which no shift or fading explains."""
    causes = np.reshape([picture, *np.gradient(picture)], (3, -1)).T
    explained = causes @ np.linalg.lstsq(causes, change.ravel())[0]
    return cv2.norm(explained) < 0.5 * cv2.norm(change)


def _nose(sighting: Sighting) -> Floats:
    """A small picture of the nose, less its mean."""
    assert sighting.patch is not None
    small = cv2.resize(sighting.patch[4:36, 32:80, 1], (12, 8), interpolation=cv2.INTER_AREA)
    return np.subtract(small, cv2.mean(small)[0], dtype=np.float32)
