"""Bend a picture along a mesh of triangles."""

import cv2
import numpy as np
from numpy.typing import NDArray

from lipread.video.frame import Pixels, Points

_SUBPIXEL_BITS = 4


class MeshWarp:
    """Moves pictures so that their points land on `target`, in a picture of `shape`."""

    def __init__(
        self, target: Points, triangles: NDArray[np.int64], shape: tuple[int, ...]
    ) -> None:
        corners = target[triangles]
        areas = ((corners[:, 1] - corners[:, 0]).conj() * (corners[:, 2] - corners[:, 0])).imag
        drawn = np.argsort(areas)[np.sum(areas < 0.05) :]  # closed lips flatten or fold some
        self._triangles, corners = triangles[drawn], corners[drawn]
        self._owners = np.full(shape[:2], len(drawn) - 1, np.int32)
        outlines = (np.stack([corners.real, corners.imag], -1) * 2**_SUBPIXEL_BITS).astype(np.int32)
        for index, outline in enumerate(outlines):
            cv2.fillConvexPoly(self._owners, outline, (index,), shift=_SUBPIXEL_BITS)
        self._solve = np.linalg.inv(
            np.stack([corners.real, corners.imag, np.ones(corners.shape)], -1)
        )

    def __call__(self, picture: Pixels, points: Points) -> Pixels:
        affines = (self._solve @ points[self._triangles, None])[..., 0].astype(np.complex64)
        per_x, per_y, origin = affines.T.take(self._owners, axis=1)
        y, x = np.indices(self._owners.shape, np.float32, sparse=True)
        places = (per_x * x + per_y * y + origin).view("2f4")
        return np.asarray(
            cv2.remap(picture, places, None, cv2.INTER_CUBIC, None, cv2.BORDER_REPLICATE)
        )
