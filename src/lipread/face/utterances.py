"""Split a stream of sightings into utterances, and the gaps where the mouth was not seen."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lipread.face.activity import MOVING, LipActivity
from lipread.face.track import Sighting
from lipread.video.frame import Pixels, Points

MAX_BRIDGED_GAP = 0.2
MAX_UTTERANCE = 20.0
NO_FACE = "no face in view"
NO_FRAMES = "frames are missing, or fewer than five a second"

_MARGIN = 0.4  # stillness kept on each side of an utterance
_PAUSE = 2 * _MARGIN  # stillness that ends one
_KEEP_GOING = 0.65  # of the motion that starts one: some talkers barely move in their last word
_LIVELY = 0.2  # seconds
_FRAME = 0.04  # how long a frame counts as seen, when no other follows it
_ROUNDING = 1e-3


@dataclass(frozen=True)
class MouthTrack:
    """A stretch in which the mouth was in view, at the source's own timestamps."""

    sightings: list[Sighting]
    activity: list[float]  # of the lips, in each sighting

    @property
    def is_lively(self) -> bool:
        """Whether the lips move for longer than a breath or a swallow takes."""
        strong = np.array(self.activity[1:]) >= 2 * MOVING
        return bool(np.diff(self.times)[strong].sum() >= _LIVELY)

    @property
    def times(self) -> NDArray[np.float64]:
        return np.array([sighting.time for sighting in self.sightings])

    @property
    def patches(self) -> list[Pixels]:
        return [sighting.patch for sighting in self.sightings if sighting.patch is not None]

    @property
    def lips(self) -> Points | None:
        """Each sighting's, unless the video shows the mouth alone."""
        lips = [edges for sighting in self.sightings if (edges := sighting.lips) is not None]
        return np.stack(lips) if lips else None


@dataclass(frozen=True)
class Gap:
    start: float
    end: float
    reason: str


def find_utterances(
    sightings: Iterable[Sighting], threshold: float = MOVING
) -> Iterator[MouthTrack | Gap]:
    """Each utterance as soon as it ends. A threshold of 0 keeps the still stretches too."""
    utterance = _Utterance(threshold)
    for seen in _with_gaps(sightings):
        if isinstance(seen, Gap):
            yield from utterance.finish()
            yield seen
            utterance = _Utterance(threshold)
        else:
            yield from utterance.add(seen)
    yield from utterance.finish()


def _with_gaps(sightings: Iterable[Sighting]) -> Iterator[Sighting | Gap]:
    """The sightings that show a mouth, and between them the gaps too long to bridge."""
    since, until, reason = None, 0.0, NO_FRAMES
    for sighting in sightings:
        until = sighting.time + _FRAME
        since = sighting.time if since is None else since
        if sighting.patch is None:
            if reason != NO_FACE and sighting.time - since < MAX_BRIDGED_GAP:
                since = sighting.time
            reason = NO_FACE
            continue
        if sighting.time - since > MAX_BRIDGED_GAP + _ROUNDING:
            yield Gap(since, sighting.time, reason)
        yield sighting
        since, reason = until, NO_FRAMES
    if since is not None and until - since > MAX_BRIDGED_GAP + _ROUNDING:
        yield Gap(since, until, reason)


class _Utterance:
    """Holds the sightings of the utterance under way, or the margin before the next."""

    def __init__(self, threshold: float) -> None:
        self.threshold = threshold
        self.measure = LipActivity()
        self.held: list[Sighting] = []
        self.activity: list[float] = []
        self.last_moved: float | None = None

    def add(self, sighting: Sighting) -> Iterator[MouthTrack]:
        self.held.append(sighting)
        self.activity.append(self.measure(sighting))
        if self.activity[-1] >= self.threshold * (1 if self.last_moved is None else _KEEP_GOING):
            self.last_moved = sighting.time
        if self.last_moved is None:
            self._take(until=sighting.time - _MARGIN)
        elif sighting.time - self.last_moved > _PAUSE:
            yield from self.finish()
        elif sighting.time - self.held[0].time > MAX_UTTERANCE:
            yield self._take(until=self._quietest_late_moment())

    def finish(self) -> Iterator[MouthTrack]:
        if (
            self.last_moved is not None
            and (taken := self._take(self.last_moved + _MARGIN)).sightings
        ):
            yield taken
        self.last_moved = None

    def _take(self, until: float) -> MouthTrack:
        count = sum(sighting.time < until - _ROUNDING for sighting in self.held)
        taken = MouthTrack(self.held[:count], self.activity[:count])
        del self.held[:count], self.activity[:count]
        return taken

    def _quietest_late_moment(self) -> float:
        half = len(self.held) // 2
        width = round(len(self.held) * _MARGIN / MAX_UTTERANCE)
        sums = np.convolve(self.activity[half:], np.ones(width), "valid")
        return self.held[half + int(sums.argmin()) + width // 2].time
