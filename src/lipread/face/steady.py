"""Take the mesh's jitter out of patches, where a shaking camera has it fitted to every frame."""

from dataclasses import replace

import cv2
import numpy as np

from lipread.face.sighting import PATCH_SIDE, Sighting, cut_patch
from lipread.video.frame import Floats, Frame, Region

_RIGID = np.s_[0:40, 24:88]  # the nose and cheeks
_JITTERY = 0.6  # the share of frames with a fit of their own
_REACH = 0.16  # seconds: the spread of the neighbours that a patch is laid onto
_FEWEST = 11  # frames, whose mean is steadier than one of them
_MAX_SHIFT, _MAX_STRETCH = 4.0, 0.08  # in patch pixels, and as a share: more is no jitter


def is_jittery(sightings: list[Sighting]) -> bool:
    fits = sum(sighting.portrait is not None for sighting in sightings)
    return len(sightings) >= 3 and fits > _JITTERY * len(sightings)


def steadied(
    earlier: list[Sighting], sightings: list[Sighting], frames: list[Frame]
) -> list[Sighting]:
    """One face's sightings, cut again so that each nose lies on the mean of its neighbours'."""
    if len(earlier) + len(sightings) < _FEWEST:
        return sightings
    noses = np.stack([_rigid_part(sighting) for sighting in earlier + sightings])
    times = np.array([sighting.time for sighting in earlier + sightings])
    steady = []
    for sighting, frame, nose in zip(sightings, frames, noses[len(earlier) :], strict=True):
        weights = np.exp(-0.5 * ((times - sighting.time) / _REACH) ** 2, dtype=np.float32)
        shift, stretch = _misfit(nose, np.tensordot(weights / weights.sum(), noses, 1))
        if sighting.region and abs(shift) < _MAX_SHIFT and abs(stretch) < _MAX_STRETCH:
            centre, step = sighting.region
            region = Region(centre + step * shift, step * (1 + stretch))
            sighting = replace(sighting, patch=cut_patch(frame, region), region=region)
        steady.append(sighting)
    return steady


def _rigid_part(sighting: Sighting) -> Floats:
    assert sighting.patch is not None
    grey = cv2.cvtColor(sighting.patch[_RIGID], cv2.COLOR_RGB2GRAY).astype(np.float32)
    return np.asarray(cv2.GaussianBlur(grey - grey.mean(), (0, 0), 1.2), np.float32)


def _misfit(picture: Floats, model: Floats) -> tuple[complex, complex]:
    """The shift, and the stretch and turn, that lay a picture on its model: a Lucas-Kanade step."""
    (down, across), (y, x) = np.gradient(model), np.mgrid[_RIGID] - (PATCH_SIDE - 1) / 2
    moves = np.reshape([across, down, across * x + down * y, down * x - across * y], (4, -1))
    steps = np.linalg.solve(moves @ moves.T + np.eye(4), moves @ (model - picture).ravel())
    return complex(*steps[:2]), complex(*steps[2:])
