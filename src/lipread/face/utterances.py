"""Split a stream of moments into each face's utterances, and the gaps where none was seen."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from lipread.face.activity import MOVING, LipActivity
from lipread.face.sighting import Moment, Sighting
from lipread.video.frame import Pixels, Points

MAX_BRIDGED_GAP = 0.2
MAX_UTTERANCE = 20.0
NO_FACE = "no face in view"
NO_FRAMES = "frames are missing, or fewer than five a second"
TOO_DARK = "the picture is too dark"
MARGIN = 0.4  # stillness kept on each side of an utterance
PAUSE = 2 * MARGIN  # stillness that ends one
PHRASE_PAUSE = 1.2  # the same for phrases, any part of which could pass for another

_LULL = 0.27  # stillness after which one has probably ended
_KEEP_GOING = 0.65  # of the motion that starts one: some talkers barely move in their last word
_LIVELY = 0.2  # seconds
_REST = 0.5  # seconds of stillness that are handed on at once
_BRIEF = 0.5  # seconds: a shorter part of a gap gets no reason of its own
_FRAME = 0.04  # how long a frame counts as seen, when no other follows it
_ROUNDING = 1e-3


@dataclass(frozen=True)
class MouthTrack:
    """A stretch in which one face's mouth was in view, at the source's own timestamps."""

    sightings: list[Sighting]
    activity: list[float]  # of the lips, in each sighting
    at_rest: bool = False  # it is no utterance, but a piece of the stillness between two
    goes_on: bool = False  # it was cut for its length, and the face's next track continues it
    is_early: bool = False  # the utterance so far, at a lull: its whole track is still to come
    is_broken: bool = False  # the face was lost or jumped within a pause of it, so it may be half
    others_from: float = math.inf  # the earliest start of other faces' utterances still under way

    def __getitem__(self, part: slice) -> MouthTrack:
        return MouthTrack(self.sightings[part], self.activity[part])

    def __add__(self, later: MouthTrack) -> MouthTrack:
        sightings, activity = self.sightings + later.sightings, self.activity + later.activity
        return replace(later, sightings=sightings, activity=activity)

    @property
    def face(self) -> int:
        return self.sightings[0].face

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
        return _stacked([sighting.lips for sighting in self.sightings])

    @property
    def anchors(self) -> Points | None:
        return _stacked([sighting.anchors for sighting in self.sightings])

    def pieces(self, longest: float) -> Iterator[MouthTrack]:
        """Cut at its quietest moments, so that none lasts more than `longest` seconds."""
        rest = self
        while rest.times[-1] - rest.times[0] > longest:
            half, end = rest.times.searchsorted(rest.times[0] + [longest / 2, longest]).tolist()
            spare = len(rest.times) - int(rest.times.searchsorted(rest.times[-1] - 2 * MARGIN))
            end = max(min(end, len(rest.times) - spare), half + 1)
            cut = half + _quietest(rest.activity[half:end], round(half * 2 * MARGIN / longest))
            yield rest[:cut]
            rest = rest[cut:]
        yield rest


@dataclass(frozen=True)
class Gap:
    start: float
    end: float
    reason: str
    face: int | None = None  # where only this one was out of view


class Explained(Protocol):
    """A stretch of time with the reason that it gave no words."""

    @property
    def start(self) -> float: ...
    @property
    def end(self) -> float: ...
    @property
    def reason(self) -> str: ...


def main_reason(stretches: Iterable[Explained]) -> str:
    """Return the reason that covers the most time, or "" if there are no stretches."""
    seconds = defaultdict[str, float](float)
    for stretch in stretches:
        seconds[stretch.reason] += stretch.end - stretch.start
    return max(seconds, key=seconds.__getitem__, default="")


def find_utterances(
    moments: Iterable[Moment],
    threshold: float = MOVING,
    rests: bool = False,
    early: bool = False,
    pause: float = PAUSE,
) -> Iterator[MouthTrack | Gap]:
    """Each utterance as soon as it ends. A threshold of 0 takes stillness for speech.

    `rests` adds the stillness in pieces, for a reader to tell a silent mouth from a hidden one.
    `early` adds an utterance at each of its lulls too, for someone who is waiting on it.
    """
    under_way: dict[int, _Utterance] = {}
    absences, breaks = _Absences(), _Breaks(pause)

    def among_others(tracks: Iterable[MouthTrack]) -> Iterator[MouthTrack]:
        for track in tracks:
            if (track.at_rest and not rests) or (track.is_early and not early):
                continue
            starts = (other.start for face, other in under_way.items() if face != track.face)
            yield replace(breaks.marked(track), others_from=min(starts, default=math.inf))

    for moment in moments:
        for face in [face for face in under_way if absences.is_long(face, moment[0].time)]:
            yield from among_others(under_way.pop(face).finish(is_broken=True))
        yield from absences.note(moment)
        breaks.note(moment)
        for sighting in moment:
            if sighting.patch is not None:
                if sighting.face not in under_way:
                    under_way[sighting.face] = _Utterance(threshold, pause)
                yield from among_others(under_way[sighting.face].add(sighting))
    for face in list(under_way):
        yield from among_others(under_way.pop(face).finish())
    yield from absences.finish()


class _Absences:
    """Times how long each face has been out of view. The face None stands for anyone."""

    def __init__(self) -> None:
        self.since: dict[int | None, float] = {}
        self.start = self.until = 0.0
        self.reasons: list[tuple[float, str]] = []  # since anyone was seen, each from its start

    def is_long(self, face: int | None, time: float) -> bool:
        return time - self.since[face] > MAX_BRIDGED_GAP + _ROUNDING

    def note(self, moment: Moment) -> Iterator[Gap]:
        time = moment[0].time
        if not self.since:
            self.start = self.since[None] = time
        elif time - self.until > MAX_BRIDGED_GAP:
            self._note_reason(self.until, NO_FRAMES)
        self.until = time + _FRAME
        if moment[0].patch is None:
            self._note_reason(time, TOO_DARK if moment[0].in_the_dark else NO_FACE)
            return
        faces = [None, *(sighting.face for sighting in moment)]
        yield from self._gaps(faces, time)
        self.since |= dict.fromkeys(faces, self.until)
        self.reasons.clear()

    def finish(self) -> Iterator[Gap]:
        return self._gaps(list(self.since), self.until)

    def _note_reason(self, time: float, reason: str) -> None:
        if self.reasons and self.reasons[-1][1] != reason and time - self.reasons[-1][0] < _BRIEF:
            time, _ = self.reasons.pop()
        if not self.reasons or self.reasons[-1][1] != reason:
            self.reasons.append((time, reason))

    def _gaps(self, faces: list[int | None], time: float) -> Iterator[Gap]:
        for face in faces:
            since = self.since.setdefault(face, self.start)
            if face is None and self.is_long(face, time):
                first, *later = self.reasons
                later = [(start, reason) for start, reason in later if time - start >= _BRIEF]
                for (start, reason), (end, _) in pairwise([(since, first[1]), *later, (time, "")]):
                    yield Gap(start, end, reason)
            elif since < self.since[None] and self.is_long(face, time):
                yield Gap(since, time, NO_FACE, face)


class _Breaks:
    """What follows a break within a pause of seeing the face again may be the other half."""

    def __init__(self, pause: float) -> None:
        self.pause = pause
        self.arrivals: dict[int, float] = {}
        self.resumes_by: dict[int, float] = {}  # infinite until the face is seen again
        self.lost_at = math.inf  # the last break, until some face takes up from it

    def note(self, moment: Moment) -> None:
        """A new face may be the one that was lost, and was not recognised."""
        for seen in (each for each in moment if each.patch is not None):
            is_new = self.arrivals.setdefault(seen.face, seen.time) > self.lost_at
            if is_new or self.resumes_by.get(seen.face) == math.inf:
                self.resumes_by[seen.face], self.lost_at = seen.time + self.pause, math.inf

    def marked(self, track: MouthTrack) -> MouthTrack:
        resumes = track.times[0] + MARGIN < self.resumes_by.get(track.face, -math.inf)
        if track.goes_on or (track.is_broken and track.is_lively):
            self.resumes_by[track.face], self.lost_at = math.inf, track.times[-1]
        return replace(track, is_broken=track.is_broken or resumes)


class _Utterance:
    """Holds the sightings of a face's utterance under way, or the margin before its next."""

    def __init__(self, threshold: float, pause: float) -> None:
        self.threshold, self.pause = threshold, pause
        self.measure = LipActivity()
        self.held: list[Sighting] = []
        self.activity: list[float] = []
        self.rest: list[Sighting] = []
        self.last_moved: float | None = None

    @property
    def start(self) -> float:
        return math.inf if self.last_moved is None else self.held[0].time

    def add(self, sighting: Sighting) -> Iterator[MouthTrack]:
        if sighting.after_cut and self._still_for(sighting.time) > _LIVELY:
            yield from self.finish(is_broken=True)  # the jump is no motion of the lips
            self.measure, self.held, self.activity = LipActivity(), [], []
        self.held.append(sighting)
        self.activity.append(self.measure(sighting))
        if self.activity[-1] >= self.threshold * (1 if self.last_moved is None else _KEEP_GOING):
            self.last_moved, self.rest = sighting.time, []
        if self.last_moved is None:
            self.rest += self._take(until=sighting.time - MARGIN).sightings
            if self.rest and self.rest[-1].time - self.rest[0].time >= _REST:
                yield MouthTrack(self.rest, [0.0] * len(self.rest), at_rest=True)
                self.rest = []
        elif (still := self._still_for(sighting.time)) > self.pause:
            yield from self.finish()
        elif sighting.time - self.held[0].time > MAX_UTTERANCE:
            cut = self._quietest_late_moment()
            self.last_moved = max(self.last_moved, cut)  # so that a track does follow
            yield replace(self._take(until=cut), goes_on=True)
        elif self.held[1:] and self._still_for(self.held[-2].time) < _LULL <= still:
            yield MouthTrack(self.held[:], self.activity[:], is_early=True)

    def finish(self, is_broken: bool = False) -> Iterator[MouthTrack]:
        if self.last_moved is not None:
            yield replace(self._take(self.last_moved + MARGIN), is_broken=is_broken)
        self.last_moved = None

    def _still_for(self, time: float) -> float:
        if self.last_moved is not None:
            return time - self.last_moved
        return time - self.held[0].time if self.held else 0

    def _take(self, until: float) -> MouthTrack:
        count = sum(sighting.time < until - _ROUNDING for sighting in self.held)
        taken = MouthTrack(self.held[:count], self.activity[:count])
        del self.held[:count], self.activity[:count]
        return taken

    def _quietest_late_moment(self) -> float:
        half = len(self.held) // 2
        width = round(len(self.held) * MARGIN / MAX_UTTERANCE)
        return self.held[half + _quietest(self.activity[half:], width)].time


def _stacked(rows: list[Points | None]) -> Points | None:
    known = [row for row in rows if row is not None]
    return np.stack(known) if known else None


def _quietest(activity: list[float], width: int) -> int:
    """The middle of the run of `width` frames with the least of it."""
    width = int(np.clip(width, 1, len(activity)))
    return int(np.convolve(activity, np.ones(width), "valid").argmin()) + width // 2
