"""Learn the face that `lipread synth` animates, from GRID's training clips. About three minutes.

python recipes/grid/talker.py DATA/grid/train.jsonl [OUT.npz]
"""

import sys
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from matplotlib.tri import Triangulation

from lipread.corpus.alignment import read_word_times
from lipread.corpus.manifest import Clip, read_manifest
from lipread.face.footage import Footage
from lipread.face.mesh import LIP_EDGES
from lipread.face.sighting import EYE_DISTANCE
from lipread.parallel import attempt_each
from lipread.phrases.warping import align
from lipread.synthesis.face import LOWER_INNER_LIP, MOUTH, SIDE, UPPER_INNER_LIP, Face
from lipread.synthesis.talker import BUNDLED_TALKER, FPS, OVERLAP, Talker
from lipread.synthesis.warp import MeshWarp
from lipread.video.frame import Region
from lipread.video.source import read_frames

# fmt: off
POINTS = [
    *LIP_EDGES,
    10, 297, 284, 389, 454, 361, 397, 379, 400, 152, 176, 150, 172, 132, 234, 162, 54, 67,  # edge
    33, 159, 133, 145, 263, 386, 362, 374, 70, 105, 107, 300, 334, 336,  # eyes and brows
    168, 1, 2, 98, 327, 50, 280, 216, 436, 214, 434, 200, 211, 431,  # nose, cheeks and chin
]
# fmt: on
BORDER = np.array(
    [x + 1j * y for x in (-2, 160, 322) for y in (-2, 160, 322) if x != 160 or y != x]
)
ZOOM = 72 / EYE_DISTANCE
PATCH_CENTRE = 160 + 204j
SHAPE_MODES, APPEARANCE_MODES = 10, 24
EMPHASIS = 1.25  # an average moves less than any of its examples
SAMPLES = 300  # frames of each talker, for the principal components


class Tracked(NamedTuple):
    clip: Clip
    in_frame: np.ndarray  # (time, points)
    in_picture: np.ndarray


def track(clip: Clip) -> Tracked:
    sightings = list(Footage(clip.video, exact_lips=True).sightings())
    seen = [index for index, sighting in enumerate(sightings) if sighting.points is not None]
    nearest = np.abs(np.arange(len(sightings))[:, None] - seen).argmin(1)
    in_frame, in_picture = [], []
    for sighting in (sightings[seen[index]] for index in nearest):
        centre, step = sighting.region.centre, sighting.region.step / ZOOM
        points = sighting.points[POINTS]
        in_frame.append([*points, *((BORDER - PATCH_CENTRE) * step + centre)])
        in_picture.append([*((points - centre) / step + PATCH_CENTRE), *BORDER])
    return Tracked(clip, np.complex64(in_frame), np.complex64(in_picture))


def flatten(tracked: Tracked, warp: MeshWarp, every: int = 1) -> np.ndarray:
    """The clip's frames, with each one's points moved to the reference."""
    pictures = []
    for index, frame in enumerate(read_frames(tracked.clip.video)):
        if index % every == 0 and index < len(tracked.in_frame):
            width, height = map(int, frame.size)
            whole = frame.cut(Region(complex(width, height) / 2, 1), (width, height))
            pictures.append(warp(whole, tracked.in_frame[index] - (0.5 + 0.5j)))
    return np.stack(pictures)


def principal_modes(samples: np.ndarray, count: int) -> np.ndarray:
    """Orthonormal rows. There are fewer samples than numbers in each, so use their Gram matrix."""
    values, vectors = np.linalg.eigh(samples @ samples.T)
    return ((vectors[:, -count:] / np.sqrt(values[-count:])).T @ samples)[::-1]


def usual_poses(examples: list[np.ndarray], weights: np.ndarray) -> np.ndarray:
    """Average the examples once they are aligned: a plain mean would blur the lips' closings."""
    length = round(np.average([len(example) for example in examples], weights=weights) * 1.1)
    stretched = np.stack([cv2.resize(e, (e.shape[1], length)) for e in examples])
    mean = np.average(stretched, 0, weights)
    scale = np.square(stretched - mean).sum(-1).mean()
    for _ in range(2):
        costs = np.square(mean[:, None, None] - stretched).sum(-1) / scale
        _, shares = align(costs, np.full(len(examples), length), penalty=0.6)
        mean = np.average(shares @ stretched, 0, weights)
    return mean


def learn(clips: list[Tracked]) -> Talker:
    talkers = defaultdict(list)
    for tracked in clips:
        talkers[tracked.clip.speaker].append(tracked)
    random = np.random.default_rng(0)

    # Every talker counts the same towards the face, so that it is none of theirs.
    shapes = [np.concatenate([t.in_picture for t in own]) for own in talkers.values()]
    gaps = [(s[:, LOWER_INNER_LIP] - s[:, UPPER_INNER_LIP]).imag.sum(1) for s in shapes]
    open_mouthed = [s[g > np.quantile(g, 0.9)].mean(0) for s, g in zip(shapes, gaps, strict=True)]
    reference = np.mean(open_mouthed, 0)
    triangles = Triangulation(reference.real, reference.imag).triangles.astype(np.int64)
    whole = MeshWarp(reference, triangles, (SIDE, SIDE))
    portraits = [
        np.concatenate([flatten(t, whole, every=3) for t in own[:: max(len(own) // 10, 1)]]).mean(0)
        for own in talkers.values()
    ]
    picture = np.mean(portraits, 0)

    # What a clip's mean leaves is speech, without the talker or the lighting.
    corner = complex(MOUTH[1].start, MOUTH[0].start)
    mouth = MeshWarp(reference - corner, triangles, picture[MOUTH].shape)
    y, x = np.indices(picture[MOUTH].shape[:2]) / len(picture[MOUTH]) * 2 - 1
    feather = np.float32((1 - np.hypot(x, y)) * 3).clip(0, 1)[..., None]

    def motion(tracked: Tracked) -> tuple[np.ndarray, np.ndarray]:
        shape = (tracked.in_picture - tracked.in_picture.mean(0)).view(np.float32)
        look = flatten(tracked, mouth).astype(np.float32)
        look = (look - look.mean(0)) * feather * np.float32(picture[MOUTH].mean() / look.mean())
        return shape, look.reshape(len(look), -1)

    samples = []
    for own in talkers.values():
        shape, look = map(np.concatenate, zip(*map(motion, own[-20:]), strict=True))
        chosen = random.choice(len(shape), SAMPLES, replace=False)
        samples.append((shape[chosen], look[chosen]))
    shape, look = map(np.concatenate, zip(*samples, strict=True))
    # Weights of unit total variance each, so that shape and appearance count alike in aligning.
    bases = [principal_modes(shape, SHAPE_MODES), principal_modes(look, APPEARANCE_MODES)]
    sizes = [
        np.sqrt(np.square(s @ b.T).sum(1).mean()) for s, b in zip((shape, look), bases, strict=True)
    ]

    def poses(tracked: Tracked) -> np.ndarray:
        parts = zip(motion(tracked), bases, sizes, strict=True)
        return np.hstack([part @ basis.T / size for part, basis, size in parts])

    examples, rests = defaultdict(list), []
    for tracked, said in zip(clips, attempt_each(poses, clips), strict=True):
        clip = tracked.clip
        spans = (np.array(read_word_times(clip.alignment, clip.words)) * FPS).round().astype(int)
        said = np.pad(said, ((OVERLAP, OVERLAP), (0, 0)), "edge")
        for word, (start, end) in zip(clip.words, spans, strict=True):
            examples[word].append((clip.speaker, said[start : end + 2 * OVERLAP]))
        rests.append((clip.speaker, said[-1]))

    def weights(said: list[tuple[str, np.ndarray]]) -> np.ndarray:
        counts = Counter(speaker for speaker, _ in said)
        return np.array([counts[speaker] ** -0.3 for speaker, _ in said])

    face = Face(
        picture.round().astype(np.uint8),
        reference,
        triangles,
        np.mean([s.mean(0) for s in shapes], 0),
        np.ascontiguousarray(bases[0] * sizes[0]).view(np.complex64),
        (bases[1] * sizes[1]).reshape(-1, *picture[MOUTH].shape),
    )
    words = {
        word: np.float32(EMPHASIS * usual_poses([poses for _, poses in said], weights(said)))
        for word, said in sorted(examples.items())
    }
    return Talker(face, np.float32(np.average([p for _, p in rests], 0, weights(rests))), words)


if __name__ == "__main__":
    tracks = list(attempt_each(track, read_manifest(Path(sys.argv[1]))))
    learn(tracks).save(Path(sys.argv[2]) if sys.argv[2:] else BUNDLED_TALKER)
