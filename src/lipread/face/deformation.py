"""Tell lips that move from a still face that sways, or a light that flickers."""

import cv2
import numpy as np

from lipread.face.crop import CropSpec, Track, cut_crops
from lipread.video.frame import Floats

LIPS_ONLY = CropSpec(width=48, height=48, fps=25, span=0.88, drop=0.05)

_RIGID = 0.1  # sway and noise deform a still face by less, and the faintest speech by 0.17


def is_still(track: Track, framing: CropSpec | None = None) -> bool:
    return _deformation(log_levels(track, blur=2.5, framing=framing)[:, ::2, ::2]) < _RIGID


def log_levels(track: Track, blur: float, framing: CropSpec | None = None) -> Floats:
    """The lips' pictures in logarithms, where a brighter lamp only adds a constant."""
    levels = np.log(cut_crops(track, LIPS_ONLY, framing=framing).frames + np.float32(8))
    return np.array([cv2.GaussianBlur(frame, (0, 0), blur) for frame in levels], np.float32)


def _deformation(pictures: Floats) -> float:
    """The lips' greatest change of shape, over their contrast. Sway and flicker do not count."""
    mean = pictures.mean(0)
    (down, across), (y, x) = np.array(np.gradient(mean)), np.indices(mean.shape)
    rigid = [np.ones_like(mean), mean, across, down, across * x + down * y, across * y - down * x]
    basis = np.linalg.qr(np.reshape(rigid, (len(rigid), -1)).T)[0]
    change = (pictures - mean).reshape(len(pictures), -1)
    return float((change - change @ basis @ basis.T).std(1).max() / (mean.std() + 1e-3))
