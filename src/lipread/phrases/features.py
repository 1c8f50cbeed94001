"""Describe each frame of a take in two ways that outlast a change of light, camera and pose.

Edges are the strengths of oriented gradients on a coarse grid, which keep the detail of one
person's mouth. Sounds are the sentence model's outputs: it knows no phrase, but which parts of its
own words a frame resembles says much the same for any talker.
"""

import numpy as np

from lipread.face.crop import Track, cut_crops
from lipread.face.deformation import LIPS_ONLY, log_levels
from lipread.face.slopes import DIRECTIONS, rises
from lipread.reading.model import Model, bundled_model
from lipread.video.frame import Floats

_CELLS = 6
_EDGES = _CELLS**2 * DIRECTIONS
EDGES, REST = np.s_[..., :_EDGES], np.s_[..., _EDGES:]


def edges_and_sounds(take: Track) -> Floats:
    return np.hstack([edges(take), sounds(take, bundled_model())])


def without_encoder(description: Floats) -> Floats:
    """Another encoder's features follow the edges and the bundled model's sounds."""
    return description[..., : _EDGES + len(bundled_model().outputs) - 1]


def sounds(take: Track, model: Model) -> Floats:
    return model.see(cut_crops(take, model.config.crop).frames).features


def edges(take: Track) -> Floats:
    pictures = log_levels(take, blur=0.6)
    places = (np.arange(LIPS_ONLY.width, dtype=np.float32) + 0.5) * _CELLS / LIPS_ONLY.width - 0.5
    pool = np.exp(-0.5 * ((places - np.arange(_CELLS, dtype=np.float32)[:, None]) / 0.45) ** 2)
    strengths = (pool @ rises(pictures) ** 2 @ pool.T).reshape(len(pictures), -1) ** 0.25
    return np.asarray(strengths / (np.sqrt(np.square(strengths).sum(1).mean()) + 1e-6))
