"""One live stream: frames in, and guidance and readings out.

Waiting for a full pause would make every answer late. So an utterance is also read at each lull,
and that reading stands in until the lips either go on or stay still.
"""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, groupby

from lipread.face.sighting import Moment, Sighting
from lipread.face.track import track_faces
from lipread.face.utterances import MARGIN, MouthTrack, find_utterances
from lipread.live.aside import read_aside
from lipread.live.events import Event, Rested, Withdrawn
from lipread.live.guide import Guide
from lipread.live.listeners import Listener
from lipread.video.frame import Frame

_LAG = 0.095  # seconds between fits of the face mesh
_NEARER = 1.3  # times the width of the face that is followed, at which another takes over

Tell = Callable[[Event], object]


@dataclass(eq=False)
class _Turn:
    """A spell of listening."""

    pause: float
    until: float = math.inf


class Watch:
    """Reads the nearest face. It starts out listening; other threads may stop and restart that."""

    def __init__(self, listener: Listener) -> None:
        self._listener = listener
        self._guide = Guide(listener.limits, listener.model)
        self._turn = _Turn(listener.pause)
        self._newest: Frame | None = None

    def listen(self, pause: float | None = None) -> None:
        """`pause` is the stillness that ends an utterance, in seconds."""
        self._turn = _Turn(pause or self._listener.pause)

    def rest(self, time: float) -> None:
        """Stop listening a little after the frame of this time, since fingers run ahead of lips."""
        self._turn.until = min(self._turn.until, time + MARGIN)

    def run(self, frames: Iterable[Frame], tell: Tell) -> None:
        before = deque[Moment]()  # what led up to a turn, since lips may also run ahead
        for turn, moments in groupby(self._moments(frames, tell), self._turn_of):
            if turn:
                self._read(chain(before, moments), turn.pause, tell)
                before.clear()
                continue
            tell(Rested())
            for moment in moments:
                before.append(moment)
                while moment[0].time - before[0][0].time > MARGIN:
                    before.popleft()

    def _turn_of(self, moment: Moment) -> _Turn | None:
        return turn if moment[0].time <= (turn := self._turn).until else None

    def _read(self, moments: Iterable[Moment], pause: float, tell: Tell) -> None:
        is_open = False  # a reading has been told that is not final

        def read(track: MouthTrack) -> None:
            nonlocal is_open
            if reading := self._listener(track):
                tell(reading)
            elif is_open:
                tell(Withdrawn())
            is_open = bool(reading and not reading.final)

        parts = find_utterances(moments, rests=self._listener.is_slow, early=True, pause=pause)
        tracks = (part for part in parts if isinstance(part, MouthTrack))
        if self._listener.is_slow:
            read_aside(tracks, read)
        else:
            for track in tracks:
                read(track)

    def _moments(self, frames: Iterable[Frame], tell: Tell) -> Iterator[Moment]:
        followed = None
        for moment in track_faces(self._noted(frames), self._listener.exact_lips, _LAG):
            seen = _nearest(moment, followed)
            followed = seen.face
            self._guide.note(seen)
            yield [seen]
            if self._newest and seen.time == self._newest.time:
                tell(self._guide.view(seen, self._newest.size))

    def _noted(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        for frame in frames:
            if not self._newest or frame.time > self._newest.time:
                self._newest = frame
                yield frame


def _nearest(moment: Moment, followed: int | None) -> Sighting:
    return max(moment, key=lambda seen: seen.width * (_NEARER if seen.face == followed else 1))
