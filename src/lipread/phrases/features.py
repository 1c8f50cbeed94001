"""Describe each frame of a take in two ways that outlast a change of light, camera and pose.

Edges are the strengths of oriented gradients on a coarse grid, which keep the detail of one
person's mouth. Sounds are the sentence model's outputs: it knows no phrase, but which parts of its
own words a frame resembles says much the same for any talker.
"""

import cv2
import numpy as np

from lipread.face.crop import CropSpec, Track, cut_crops
from lipread.face.slopes import DIRECTIONS, rises
from lipread.reading.lexicon import COVERED
from lipread.reading.model import bundled_model
from lipread.video.frame import Floats

LIPS_ONLY = CropSpec(width=48, height=48, fps=25, span=0.88, drop=0.05)

_CELLS = 6
EDGES, REST = np.s_[..., : _CELLS**2 * DIRECTIONS], np.s_[..., _CELLS**2 * DIRECTIONS :]


def edges_and_sounds(take: Track) -> Floats:
    model = bundled_model()
    sounds = np.delete(model.log_probs(cut_crops(take, model.config.crop).frames), COVERED, axis=1)
    return np.hstack([edges(take), sounds - sounds.mean(1, keepdims=True)])


def log_levels(take: Track, blur: float) -> Floats:
    """The lips' pictures in logarithms, where a brighter lamp only adds a constant."""
    levels = np.log(cut_crops(take, LIPS_ONLY).frames + np.float32(8))
    return np.array([cv2.GaussianBlur(frame, (0, 0), blur) for frame in levels], np.float32)


def deformation(take: Track) -> float:
    """The lips' greatest change of shape, over their contrast. Sway and flicker do not count."""
    pictures = log_levels(take, blur=2.5)[:, ::2, ::2]
    mean = pictures.mean(0)
    (down, across), (y, x) = np.array(np.gradient(mean)), np.indices(mean.shape)
    rigid = [np.ones_like(mean), across, down, across * x + down * y, across * y - down * x]
    basis = np.linalg.qr(np.reshape(rigid, (len(rigid), -1)).T)[0]
    change = (pictures - mean).reshape(len(pictures), -1)
    return float((change - change @ basis @ basis.T).std(1).max() / (mean.std() + 1e-3))


def edges(take: Track) -> Floats:
    pictures = log_levels(take, blur=0.6)
    places = (np.arange(LIPS_ONLY.width, dtype=np.float32) + 0.5) * _CELLS / LIPS_ONLY.width - 0.5
    pool = np.exp(-0.5 * ((places - np.arange(_CELLS, dtype=np.float32)[:, None]) / 0.45) ** 2)
    strengths = (pool @ rises(pictures) ** 2 @ pool.T).reshape(len(pictures), -1) ** 0.25
    return np.asarray(strengths / (np.sqrt(np.square(strengths).sum(1).mean()) + 1e-6))
