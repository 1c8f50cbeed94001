"""An averaged face whose mouth is drawn from principal components of shape and appearance."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lipread.synthesis.warp import MeshWarp
from lipread.video.frame import Floats, Pixels, Points

SIDE = 320
MOUTH = np.s_[150:270, 100:220]  # the part of the picture whose appearance changes
UPPER_INNER_LIP, LOWER_INNER_LIP = np.s_[39:30:-1], np.s_[21:30]  # the points start with LIP_EDGES


@dataclass(frozen=True)
class Face:
    """A pose is a row of weights: those of the shape modes, then those of the appearance modes."""

    picture: Pixels  # RGB, with its points at `reference`
    reference: Points  # open-mouthed, so that the picture has room for teeth and tongue
    triangles: NDArray[np.int64]
    mean_shape: Points
    shape_modes: Points  # (modes, points)
    appearance_modes: Floats  # (modes, height, width, 3), over MOUTH

    def draw(self, pose: Floats) -> Pixels:
        shape, appearance = np.split(pose, [len(self.shape_modes)])
        points = self.mean_shape + shape @ self.shape_modes
        overlap = (points[UPPER_INNER_LIP] - points[LOWER_INNER_LIP]).imag.clip(0)
        points[UPPER_INNER_LIP] -= 0.5j * overlap
        points[LOWER_INNER_LIP] += 0.5j * overlap
        picture = self.picture.copy()
        change = np.tensordot(appearance, self.appearance_modes, 1)
        picture[MOUTH] = (picture[MOUTH] + change).round().clip(0, 255)
        return MeshWarp(points, self.triangles, picture.shape)(picture, self.reference)
