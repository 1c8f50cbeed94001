"""Cut the crop that a model asks for from a mouth track, at the model's frame rate."""

from collections.abc import Iterator
from typing import Annotated, NamedTuple, Protocol

import cv2
import numpy as np
from msgspec import Meta, Struct
from numpy.typing import NDArray

from lipread.face.activity import MOVING
from lipread.face.footage import Footage
from lipread.face.mesh import OUTER_LIPS
from lipread.face.sighting import EYE_DISTANCE
from lipread.face.utterances import MouthTrack, find_utterances
from lipread.video.frame import Pixels, Points, Region, sample

ROOM = 4 / 3  # a roomy crop shows this much more than the model sees

_DENOISING = 5, 20.0, 2.0  # a bilateral filter's diameter, and its spread in levels and in pixels

_SMOOTHING = 0.25  # seconds on each side, over which a fitted view is averaged

Side = Annotated[int, Meta(ge=8, le=512)]
Place = tuple[float, float]


class CropSpec(Struct, frozen=True, forbid_unknown_fields=True):
    """A level view of the lips. Lengths are in distances between the eyes."""

    width: Side
    height: Side
    fps: Annotated[float, Meta(ge=1, le=120)]
    span: Annotated[float, Meta(gt=0, le=4)]  # of the view's width
    drop: Annotated[float, Meta(ge=-1, le=1)]  # from the lips' mean place down to the view's centre
    colour: bool = False  # RGB instead of grey
    denoise: bool = False
    # A mean face's eyes, nose tip and mouth. The view then follows the best fit to all four.
    face: tuple[Place, Place, Place, Place] | None = None
    margin: Annotated[int, Meta(ge=0)] = 0  # a mouth crop with this around it is cut, not scaled

    def __post_init__(self) -> None:
        if self.face and self.face[0] == self.face[1]:
            raise ValueError("the `face` has both eyes in one place")

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.height, self.width, 3) if self.colour else (self.height, self.width)

    @property
    def step(self) -> float:
        """The side of its pixels, in those of a face's patch."""
        return self.span * EYE_DISTANCE / self.width


# What the compact network reads: from under the nose to the chin.
LIPS_AND_CHIN = CropSpec(width=48, height=48, fps=25, span=1.07, drop=0.1)


class Crops(NamedTuple):
    times: NDArray[np.float64]
    frames: Pixels  # (time, height, width), and 3 more for colour


class Track(Protocol):
    """A mouth track, fresh from the front end or kept in a phrase book."""

    @property
    def times(self) -> NDArray[np.float64]: ...
    @property
    def patches(self) -> list[Pixels]: ...
    @property
    def lips(self) -> Points | None: ...
    @property
    def anchors(self) -> Points | None: ...


def cut_crops(
    track: Track, spec: CropSpec, roomy: bool = False, framing: CropSpec | None = None
) -> Crops:
    """A `roomy` crop is for augmentation to move in: a wider view, in the patch's own pixels.

    Pictures of the mouth alone are taken to be framed like `framing`, or else like `spec`.
    """
    patches, size = track.patches, (spec.width, spec.height)
    if spec.face and (anchors := track.anchors) is not None:
        views = _fitted_views(track.times, anchors, spec)
    else:
        views = [mouth_view(track.lips, spec, patches[0], framing)] * len(patches)
    if roomy:
        width, height = (2 * round(side * spec.step * ROOM / 2) for side in size)
        views = [Region(complex(np.round(centre)), step / spec.step) for centre, step in views]
        size = width, height
    frames = [sample(_developed(p, spec), v, size) for p, v in zip(patches, views, strict=True)]
    return _resample(track.times, np.stack(frames), spec.fps)


def crop_utterances(footage: Footage, spec: CropSpec, threshold: float = MOVING) -> Iterator[Crops]:
    """Of one face at a time: the one with the lowest number."""
    for part in find_utterances(([seen] for seen in footage.sightings()), threshold):
        if isinstance(part, MouthTrack):
            yield cut_crops(part, spec)


def mouth_view(
    lips: Points | None, spec: CropSpec, patch: Pixels, framing: CropSpec | None = None
) -> Region:
    """One view for the whole track, so that it holds still while the lips move in it."""
    if lips is None:
        framing = framing or spec
        shown, wanted = np.array(patch.shape[:2]), np.array(framing.shape[:2])
        step = 1 if all(shown == wanted + 2 * framing.margin) else float(min(shown / wanted))
        drop = (spec.drop - framing.drop) * EYE_DISTANCE
        return Region(1j * drop * step / framing.step, step * (spec.step / framing.step))
    centre = complex(lips[:, : len(OUTER_LIPS)].mean()) + 1j * spec.drop * EYE_DISTANCE
    return Region(centre, spec.step)


def _fitted_views(times: NDArray[np.float64], anchors: Points, spec: CropSpec) -> list[Region]:
    """Each is scaled and turned so as to lay the anchors on the mean face's, by least squares."""
    face = np.array([complex(*place) for place in spec.face or ()])
    face = (face - face.mean()) / abs(face[1] - face[0])
    first, last = times.searchsorted([times - _SMOOTHING, times + _SMOOTHING])
    sums = np.vstack([np.zeros(len(face)), anchors]).cumsum(axis=0)
    smooth = (sums[last] - sums[first]) / (last - first)[:, None]
    shapes = smooth - smooth.mean(axis=1, keepdims=True)
    eye_distances = np.square(abs(shapes)).sum(axis=1) / (shapes.conj() @ face)
    centres = smooth[:, -1] + 1j * spec.drop * eye_distances
    steps = eye_distances * spec.span / spec.width
    return list(map(Region, centres.tolist(), steps.tolist(), strict=True))


def _developed(patch: Pixels, spec: CropSpec) -> Pixels:
    picture = patch if spec.colour else cv2.cvtColor(patch, cv2.COLOR_RGB2GRAY)
    return np.asarray(cv2.bilateralFilter(picture, *_DENOISING) if spec.denoise else picture)


def _resample(times: NDArray[np.float64], frames: Pixels, fps: float) -> Crops:
    """Blend the two frames around each tick, which also bridges short gaps."""
    ticks = times[0] + np.arange(round((times[-1] - times[0]) * fps) + 1) / fps
    places = np.interp(ticks, times, np.arange(len(times)))
    blends = [
        cv2.addWeighted(
            frames[int(place)], 1 - place % 1, frames[int(np.ceil(place))], place % 1, 0
        )
        for place in places
    ]
    return Crops(ticks, np.asarray(blends, np.uint8))
