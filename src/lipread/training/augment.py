"""Make a clip look as if another face had said it, before another camera."""

import cv2
import numpy as np
import torch
from numpy.random import Generator

from lipread.face.crop import CropSpec
from lipread.video.frame import Floats, Pixels, Region, sample

_MOTION_MODES = 6
_MILD = 0.3


def plain_view(frames: Pixels, spec: CropSpec) -> Pixels:
    """Cached frames as the model would see them in use."""
    view = Region(0, spec.step)
    return np.stack([sample(frame, view, (spec.width, spec.height)) for frame in frames])


def varied_view(frames: Pixels, spec: CropSpec, random: Generator) -> Pixels:
    """Grey or colour, mildly changed: mirrored, moved, reshaped, and in other light."""
    gain, gamma = np.exp(random.normal(0, 0.1, 2))
    curve = ((np.arange(256) / 255) ** gamma * 255 * gain).clip(0, 255).astype(np.uint8)
    return _reshape(
        np.asarray(cv2.LUT(frames.reshape(len(frames), -1), curve), np.uint8).reshape(frames.shape),
        spec,
        _MILD,
        random,
    )


def disguise(frames: Floats, spec: CropSpec, strength: float, random: Generator) -> Floats:
    """Cached frames, in grey levels, to a random view of the model's size.

    A `strength` of 0 only mirrors and shifts, and at 1 the talker is hard to recognise.
    """
    x = _reshape(frames, spec, strength, random)
    if random.random() < 1.5 * strength:
        x = _relight(x, random)
    if random.random() < 0.7 * strength:
        x = _rearticulate(x, random)
    if random.random() < 0.3 * strength:  # no one part of the face may be relied on to move
        (top, left), (height, width) = random.integers(x.shape[1:]), random.integers(6, 22, 2)
        part = x[:, top : top + height, left : left + width]
        part[:] = part.mean(axis=0)
    if random.random() < 0.5 * strength:
        x = _retexture(x, random)
    return _refilm(x, random) if random.random() < 1.5 * strength else x


def cover_mouth(frames: Floats, random: Generator) -> Floats:
    """Hold a blob of some shape and texture before the lips, still or drifting."""
    shape = frames.shape[1:]
    side = np.array(shape[::-1])
    grid = np.stack(np.meshgrid(*map(np.arange, side)), axis=-1) / side - [0.5, 0.43]
    reach = random.uniform([0.27, 0.14], [0.6, 0.5])
    outline = (np.abs((grid - random.normal(0, 0.015, 2)) / reach) ** random.uniform(2, 9)).sum(-1)
    opacity = ((1.1 - outline) * random.uniform(3, 30)).clip(0, 1)
    shade = random.choice([random.uniform(-20, 275), frames.mean() * random.uniform(0.7, 1.3)])
    cells = tuple(np.exp(random.uniform(0.7, 4, 2)).astype(int))
    texture = shade + _field(random, cells, shape) * 60 * random.random() ** 3
    blob = np.dstack([texture.clip(0, 255) * opacity, 1 - opacity]).astype(np.float32)
    drift = _field(random, (9, 2), (len(frames), 2)) * 2 * random.random() ** 2
    moves = [np.column_stack([np.eye(2), place]) for place in -drift]
    held = np.stack(
        [cv2.warpAffine(blob, m, tuple(side), borderMode=cv2.BORDER_REPLICATE) for m in moves]
    )
    return np.asarray(frames * held[..., 1] + held[..., 0])


def _field(random: Generator, cells: tuple[int, int], shape: tuple[int, ...]) -> Floats:
    """Smooth noise of about unit size."""
    coarse = random.standard_normal(cells, np.float32)
    return np.asarray(cv2.resize(coarse, (shape[-1], shape[-2]), interpolation=cv2.INTER_CUBIC))


def _reshape[Frames: (Pixels, Floats)](
    frames: Frames, spec: CropSpec, strength: float, random: Generator
) -> Frames:
    """Another mouth's size, proportions, tilt and outline; a mirror; a hand-held camera."""
    size, tallness = np.exp(random.normal(0, [0.11, 0.11]) * strength)
    tilt, shear = random.normal(0, [0.06, 0.04]) * strength
    matrix = np.array([[size * random.choice([-1, 1]), tilt + shear], [-tilt, size * tallness]])
    shape = spec.height, spec.width
    grid = np.stack(np.meshgrid(*(np.arange(n) - (n - 1) / 2 for n in shape[::-1])), axis=-1)
    grid = grid @ matrix.T * spec.step + random.normal(0, 1.75, 2) * max(strength, 0.5)
    grid += np.stack([_field(random, (4, 5), shape) for _ in "xy"], axis=-1) * 1.25 * strength
    grid = (grid + (np.array(frames.shape[2:0:-1]) - 1) / 2).astype(np.float32)
    shakes = random.normal(0, 0.4 * random.random() ** 3, (len(frames), 2)).astype(np.float32)
    across, down = np.ascontiguousarray(grid.transpose(2, 0, 1))
    return np.stack(
        [
            cv2.remap(frame, across + dx, down + dy, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
            for frame, (dx, dy) in zip(frames, shakes, strict=True)
        ]
    )


def _relight(x: Floats, random: Generator) -> Floats:
    """Other skin, teeth and lamps: a random tone curve, under uneven light."""
    curve = (np.arange(256) / 255) ** np.exp(random.normal(0, 0.35)) * 255
    if random.random() < 0.7:
        mean, spread = x[::4].mean(), x[::4].std() + 1
        wave = np.sin(
            (np.arange(256) - mean) / spread * random.uniform(0.4, 1.2) + random.uniform(0, 7)
        )
        curve += (
            wave * random.normal(0, 0.55) * spread * np.gradient(curve)[int(np.clip(mean, 1, 255))]
        )
    levels = cv2.convertScaleAbs(x.reshape(len(x), -1).clip(0))
    toned = np.asarray(cv2.LUT(levels, curve.astype(np.float32)), np.float32).reshape(x.shape)
    toned *= np.exp(0.2 * _field(random, (3, 4), x.shape))
    return toned


def _rearticulate(x: Floats, random: Generator) -> Floats:
    """Another way of talking: each main mode of motion, and each area, moves more or less."""
    mean = x.mean(axis=0)
    motion = torch.from_numpy(x - mean).flatten(1)
    modes = torch.linalg.eigh(motion @ motion.T).eigenvectors[:, -_MOTION_MODES:]
    gains = torch.from_numpy(random.normal(0, 0.4, modes.shape[1])).float().expm1()
    change = ((modes * gains) @ (modes.T @ motion)).numpy().reshape(x.shape)
    change += motion.numpy().reshape(x.shape) * np.exp(0.4 * _field(random, (4, 5), x.shape))
    return np.asarray(mean + change)


def _retexture(x: Floats, random: Generator) -> Floats:
    """Other lips, teeth and stubble: add what a small random network makes of the picture."""
    detail = (x - cv2.blur(x.mean(axis=0), (13, 13))).reshape(-1, x.shape[-1])
    contrast = float(detail[::5].std()) + 1e-3
    texture = np.zeros_like(detail)
    for _ in range(3):
        kernel = cv2.resize(random.standard_normal((3, 3)), (int(random.choice([3, 5])),) * 2)
        bias = random.normal(0, 0.5) * contrast
        response = cv2.filter2D(detail, -1, kernel / np.linalg.norm(kernel), delta=bias)
        texture += float(random.normal()) * np.abs(response)
    gain = random.random() * contrast / (float(texture[::5].std()) + 1e-3)
    return np.asarray(x + gain * texture.reshape(x.shape))


def _refilm(x: Floats, random: Generator) -> Floats:
    """Another lens and sensor: a random filter, blur, noise and compression."""
    kernel = random.normal(0, 0.2, (3, 3)) * (random.random() < 0.7)
    blur = random.random() * (random.random() < 0.3)
    kernel += blur / 9 - kernel.mean()
    kernel[1, 1] += 1 - blur
    x = np.stack([cv2.filter2D(frame, -1, kernel) for frame in x])
    if random.random() < 0.3:
        x += random.standard_normal(x.shape, np.float32) * (
            0.03 * random.random() * float(x.mean())
        )
    if random.random() < 0.1:
        strip = cv2.convertScaleAbs(x.reshape(-1, x.shape[-1]).clip(0))
        _, jpeg = cv2.imencode(
            ".jpg", strip, [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(50, 95))]
        )
        x = np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE), np.float32).reshape(x.shape)
    return x
