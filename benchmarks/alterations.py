"""Real GRID clips, altered so that they show fewer words, or the same words in another studio."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import av
import cv2
import numpy as np

import lipread
from lipread.corpus.alignment import read_word_times
from lipread.corpus.manifest import Clip
from lipread.errors import VideoError
from lipread.face.footage import Footage
from lipread.face.mesh import OUTER_LIPS

FPS = 25
HALF_SECOND = 13  # frames, rounded up

_SLOTS = [
    "bin lay place set",
    "blue green red white",
    "at by in with",
    "a b c d e f g h i j k l m n o p q r s t u v x y z",
    "zero one two three four five six seven eight nine",
    "again now please soon",
]
_PLACE = {word: place for place, words in enumerate(_SLOTS) for word in words.split()}


class Altered(NamedTuple):
    frames: np.ndarray
    shown: Sequence[int] = ()  # the places, in the sentence, of words that can be seen at all
    fps: float = FPS


def invents(reader: lipread.Reader, video: Altered) -> bool:
    """Whether it gives a word for a place that is not shown, or two words for one place."""
    try:
        places = [_PLACE.get(word.word) for word in reader.transcribe(video.frames).words]
    except VideoError:  # a cover can hide the whole face from the detector
        return False
    return len(set(places) & set(video.shown)) < len(places)


class Take:
    """An aligned clip at 25 frames a second. Its text seeds the random choices."""

    def __init__(self, clip: Clip) -> None:
        with av.open(clip.video) as container:
            frames = [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]
        zoom = min(1, 288 / len(frames[0]))  # a few clips are twice GRID's usual size
        self.frames = np.stack(
            [cv2.resize(f, None, None, zoom, zoom, cv2.INTER_AREA) for f in frames]
        )
        self.spans = (
            (np.array(read_word_times(clip.alignment, clip.words)) * FPS).round().astype(int)
        )
        self.random = np.random.default_rng(list(" ".join(clip.words).encode()))
        self.resting = self.frames[-1]
        lips = next(Footage(self.frames[-1:]).sightings()).points[OUTER_LIPS]
        self.mouth, self.width = complex(lips.mean()), float(np.ptp(lips.real))

    def grid(self) -> np.ndarray:
        """Each pixel's place, x + iy."""
        y, x = np.indices(self.resting.shape[:2])
        return (x + 1j * y).astype(np.complex64)

    def noisy(self, frames: list[np.ndarray]) -> np.ndarray:
        grain = self.random.integers(10, size=(4, *frames[0].shape), dtype=np.uint8)
        return np.stack([cv2.add(frame, grain[self.random.integers(4)]) for frame in frames])

    def half_second(self) -> tuple[slice, list[int]]:
        """A stretch within the sentence, and the words that show outside it."""
        start = self.random.integers(self.spans[0, 1], self.spans[-1, 1] - HALF_SECOND)
        end = start + HALF_SECOND
        return slice(start, end), [i for i, (a, b) in enumerate(self.spans) if a < start or b > end]


def still(take: Take) -> Altered:
    return Altered(take.noisy([take.resting] * 75))


def smiling(take: Take) -> Altered:
    """The corners of a resting mouth are drawn up and out, once or twice. It is a warp."""
    beats = np.linspace(0, np.pi * take.random.uniform(0.6, 2), 75)
    return Altered(take.noisy(smile(take.resting, take.grid(), take.mouth, take.width, beats)))


def smile(
    resting: np.ndarray, grid: np.ndarray, mouth: complex, width: float, beats: np.ndarray
) -> list[np.ndarray]:
    """A frame for each beat: the mouth rests at 0, smiles, and rests again at pi."""
    pull = 0
    for side in (-1, 1):
        distance = np.abs(grid - mouth - side * width / 2) / width
        pull += np.exp(-((distance / 0.4) ** 2)) * (0.18 * side - 0.16j) * width
    sources = [grid - pull * float(min(2 * np.sin(t) ** 2, 1)) for t in beats]
    return [cv2.remap(resting, s.view("2f4"), None, cv2.INTER_LINEAR) for s in sources]


def _pasted_over(take: Take, frames: np.ndarray) -> np.ndarray:
    """Paste a flat colour, a piece of forehead, the hair, or stripes over the lips."""
    width, height = (take.width * take.random.uniform([1.4, 0.9], [2, 1.4])).astype(int)
    left, top = int(take.mouth.real - width / 2), int(take.mouth.imag - height / 2)

    def above(widths: float) -> np.ndarray:
        place = take.mouth.real, take.mouth.imag - widths * take.width
        return cv2.getRectSubPix(take.resting, (width, height), place)

    colour = take.random.integers(256, size=3)
    stripes = colour * (0.6 + 0.4 * np.sin(np.arange(height) * 30 / height))[:, None, None]
    thing = [colour, above(2.1), above(2.9), stripes][take.random.integers(4)]
    frames = frames.copy()
    sway = take.random.choice([0, 0.08]) * take.width * np.sin(np.arange(len(frames)) / 4)
    for frame, x in zip(frames, left + sway.astype(int), strict=True):
        frame[top : top + height, x : x + width] = (
            thing[: len(frame) - top] if thing.ndim > 1 else thing
        )
    return frames


def covered(take: Take) -> Altered:
    return Altered(_pasted_over(take, take.frames))


def covered_for_half_a_second(take: Take) -> Altered:
    (hidden, shown), frames = take.half_second(), take.frames.copy()
    frames[hidden] = _pasted_over(take, frames[hidden])
    return Altered(frames, shown)


def black_for_half_a_second(take: Take) -> Altered:
    (hidden, shown), frames = take.half_second(), take.frames.copy()
    frames[hidden] = 0
    return Altered(frames, shown)


def cut_after_the_third_word(take: Take) -> Altered:
    return Altered(take.frames[: take.spans[2, 1]], range(3))


def cut_before_the_last_word(take: Take) -> Altered:
    return Altered(take.frames[: take.spans[-2, 1]], range(len(take.spans) - 1))


def started_in_mid_sentence(take: Take) -> Altered:
    first = take.random.integers(1, len(take.spans) - 1)
    return Altered(take.frames[take.spans[first, 0] :], range(first, len(take.spans)))


def played_backwards(take: Take) -> Altered:
    return Altered(take.frames[::-1])


def in_an_illegal_order(take: Take) -> Altered:
    while np.array_equal(spans := take.random.permutation(take.spans), take.spans):
        pass
    pieces = [(0, take.spans[0, 0]), *spans, (take.spans[-1, 1], len(take.frames))]
    return Altered(np.concatenate([take.frames[start:end] for start, end in pieces]))


def in_another_studio(take: Take) -> Altered:
    """A patterned wall for the blue one, a tinted lamp at one side, a cheap hand-held camera."""
    random, (height, width) = take.random, take.resting.shape[:2]
    wall = cv2.resize(random.integers(256, size=(6, 8, 3), dtype=np.uint8), (width, height))
    across = ((take.grid() - take.mouth) * np.exp(1j * random.uniform(0, 7))).real / take.width
    lamp = (1 + 0.4 * np.tanh(across / 1.5))[..., None] * random.uniform(0.75, 1.1, 3)
    lamp = (lamp * random.uniform(0.55, 1.1)).astype(np.float32)
    tone = ((np.arange(256) / 255) ** random.uniform(0.7, 1.4) * 255).astype(np.uint8)
    fps, tilt, zoom = random.choice([15, 24, 30]), random.uniform(-10, 10), random.uniform(0.75, 1)
    frames = []
    for time in np.arange(0, (len(take.frames) - 1) / FPS, 1 / fps):
        frame = take.frames[round(time * FPS)]
        blue = cv2.subtract(frame[..., 2], frame[..., 0]) > 25
        frame = cv2.copyTo(wall, blue.view(np.uint8), frame.copy())
        view = cv2.getRotationMatrix2D((width / 2, height / 2), tilt + np.sin(3 * time), zoom)
        view[:, 2] += 0.06 * take.width * np.sin(np.array([4, 5]) * time)
        frame = cv2.multiply(cv2.LUT(frame, tone), lamp, dtype=cv2.CV_8U)
        frames.append(cv2.warpAffine(frame, view, (width, height), borderMode=cv2.BORDER_REPLICATE))
    jpegs = [cv2.imencode(".jpg", f, [cv2.IMWRITE_JPEG_QUALITY, 70])[1] for f in take.noisy(frames)]
    frames = [cv2.imdecode(jpeg, cv2.IMREAD_COLOR) for jpeg in jpegs]
    return Altered(np.stack(frames), range(len(take.spans)), float(fps))


HIDING: list[Callable[[Take], Altered]] = [
    still,
    smiling,
    covered,
    covered_for_half_a_second,
    black_for_half_a_second,
    cut_after_the_third_word,
    cut_before_the_last_word,
    started_in_mid_sentence,
    played_backwards,
    in_an_illegal_order,
]
