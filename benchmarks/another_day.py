"""A real take, altered as if it were recorded on another day; and faces that say nothing."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

import av
import cv2
import numpy as np
from alterations import smile

from lipread.face.footage import Footage
from lipread.face.mesh import NOSE, OUTER_LIPS

CHANGES = ("light", "distance", "head angle", "speaking rate", "frame rate", "stillness")


class Video(NamedTuple):
    frames: list[np.ndarray]
    fps: float

    def footage(self) -> Footage:
        return Footage(self.frames, fps=self.fps)


class Recording:
    """The part of a video around its face. Its name seeds the random choices."""

    def __init__(self, path: Path, seed: int = 0) -> None:
        with av.open(path) as container:
            frames = [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]
            self.fps = float(container.streams.video[0].average_rate)
        self.random = np.random.default_rng([seed, *f"{path.parent.name}{path.name}".encode()])
        points = next(Footage(frames[:1]).sightings()).points
        self.width, centre = float(np.ptp(points.real)), complex(points.mean())
        side = 2 * round(1.3 * self.width)
        self.frames = [
            cv2.getRectSubPix(frame, (side, side), (round(centre.real), round(centre.imag)))
            for frame in frames
        ]
        self.middle = complex(side, side) / 2
        self.points = points - centre + self.middle
        y, x = np.indices((side, side))
        self.grid = (x + 1j * y).astype(np.complex64)

    def on_another_day(self, changes: Collection[str] = CHANGES) -> Video:
        frames, fps = self._retimed(changes)
        if "light" in changes:
            frames = self._relit(frames)
        return Video(self._filmed(frames, fps, changes), fps)

    def still(self) -> Video:
        return Video(self._filmed([self.frames[0]] * 45, 15, ["stillness"]), 15)

    def smiling(self) -> Video:
        """The corners of the resting mouth are drawn up and out, and let go. It is a warp."""
        lips = self.points[OUTER_LIPS]
        beats = np.pad(np.linspace(0, np.pi, self.random.integers(10, 40)), 8, "edge")
        mouth, width = complex(lips.mean()), float(np.ptp(lips.real))
        frames = smile(self.frames[0], self.grid, mouth, width, beats)
        return Video(self._filmed(frames, 15, ["stillness"]), 15)

    def _retimed(self, changes: Collection[str]) -> tuple[list[np.ndarray], float]:
        """A quarter faster or slower, and unevenly; at 12 to 30 fps; amid 0.5 to 1.5 s of rest."""
        random, last = self.random, len(self.frames) - 1
        knots = np.linspace(0, last / self.fps, 4)
        spans = np.diff(knots)
        if "speaking rate" in changes:
            spans = spans * 1.25 ** random.uniform(-1, 1) * 1.15 ** random.uniform(-1, 1, 3)
        fps = float(random.choice([12, 20, 24, 30])) if "frame rate" in changes else self.fps
        before, after = random.uniform(0.5, 1.5, 2) if "stillness" in changes else (0, 0)
        times = np.arange(-round(before * fps), (spans.sum() + after) * fps + 0.5) / fps
        places = np.interp(times, np.cumsum([0, *spans]), knots * self.fps).clip(0, last)
        pairs = [(self.frames[int(p)], self.frames[int(np.ceil(p))], p % 1) for p in places]
        return [cv2.addWeighted(a, 1 - share, b, share, 0) for a, b, share in pairs], fps

    def _relit(self, frames: list[np.ndarray]) -> list[np.ndarray]:
        """A tinted lamp at any side, of 0.6 to 1.4 times the brightness, and another tone curve."""
        random = self.random
        across = ((self.grid - self.middle) * np.exp(1j * random.uniform(0, 7))).real / self.width
        lamp = (1 + 0.4 * np.tanh(across / 0.5))[..., None] * random.uniform(0.8, 1.1, 3)
        lamp = (lamp * random.uniform(0.6, 1.4)).astype(np.float32)
        tone = ((np.arange(256) / 255) ** random.uniform(0.7, 1.3) * 255).astype(np.uint8)
        return [cv2.multiply(cv2.LUT(frame, tone), lamp, dtype=cv2.CV_8U) for frame in frames]

    def _filmed(
        self, frames: list[np.ndarray], fps: float, changes: Collection[str]
    ) -> list[np.ndarray]:
        """Nearer or further, tilted and turned by up to 12 degrees, with sway and sensor noise."""
        random = self.random
        zoom = random.uniform(0.75, 1.3) if "distance" in changes else 1
        tilt, yaw, pitch = np.radians(random.uniform(-12, 12, 3)) * ("head angle" in changes)
        source = (self.grid - self.middle) * np.exp(1j * tilt) / zoom + self.middle
        # A turn moves each point by its depth, taken from a dome with a bump for the nose.
        out = np.abs(source - complex(self.points[NOSE].mean())) / self.width
        depth = 0.5 * np.exp(-((out / 0.55) ** 2)) + 0.12 * np.exp(-((out / 0.12) ** 2))
        source = source - depth * self.width * complex(np.sin(yaw), np.sin(pitch))
        times = np.arange(len(frames)) / fps
        sway = 0.015 * self.width * (np.sin(2 * times) + 1j * np.sin(3 * times))
        return [
            np.uint8((_warp(frame, source + shift) + random.normal(0, 2, frame.shape)).clip(0, 255))
            for frame, shift in zip(frames, sway * ("stillness" in changes), strict=True)
        ]


def _warp(frame: np.ndarray, source: np.ndarray) -> np.ndarray:
    places = source.astype(np.complex64).view("2f4")
    return cv2.remap(frame, places, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
