"""The way into the front end: a source, seen as a stream of utterances."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from lipread.errors import CutShortError, VideoError
from lipread.face.sighting import LIPS_SPAN, Moment, Sighting
from lipread.face.track import track_faces, track_mouth_crops
from lipread.face.utterances import PAUSE, TOO_DARK, Gap, MouthTrack, find_utterances
from lipread.parallel import stop_if_abandoned
from lipread.video.frame import Frame
from lipread.video.source import Source, read_frames

# Raise this whenever the same video would give different crops: cached ones are then made anew.
FRONT_END_VERSION = 3

_BYSTANDER = 0.5  # of the largest face's width

Watcher = Callable[[float], object]  # is told what share of a video has been read


@dataclass
class Footage:
    """A video, or its part from `start` to `end` seconds on a player's clock."""

    source: Source
    mouth: bool = False  # the pictures are already mouth crops
    fps: float = 25.0  # of frames that carry no timestamps
    face: int | None = None  # leave the others out
    start: float = 0.0
    end: float = math.inf
    mouth_span: float = LIPS_SPAN  # of mouth crops, in distances between the eyes
    exact_lips: bool = False  # fit the mesh to every frame, at several times the cost
    progress: Watcher | None = None
    on_utterance: Callable[[MouthTrack], object] | None = None  # is shown each, before it is read
    # Known as far as it has been read:
    first_frame: Frame | None = field(default=None, init=False)
    duration: float = field(default=0.0, init=False)  # up to the end of the last frame
    widths: dict[int, float] = field(default_factory=dict, init=False)  # each face's greatest
    picture: Moment | None = field(default=None, init=False)  # if there is just one frame
    lost_end: Gap | None = field(default=None, init=False)

    @property
    def first_time(self) -> float:
        return self.first_frame.time if self.first_frame else 0.0

    @property
    def shows_several(self) -> bool:
        return self.face is None and len(self.widths) > 1

    def is_near(self, face: int) -> bool:
        """Whether it was picked, or else is not in the background."""
        return face == self.face or self.widths[face] >= _BYSTANDER * max(self.widths.values())

    def utterances(self, rests: bool = False, pause: float = PAUSE) -> Iterator[MouthTrack | Gap]:
        for part in find_utterances(self._moments(), rests=rests, pause=pause):
            if self.on_utterance and isinstance(part, MouthTrack) and not part.at_rest:
                self.on_utterance(part)
            yield part
        if self.lost_end:
            yield self.lost_end

    def sightings(self) -> Iterator[Sighting]:
        """In each frame, the face with the lowest number."""
        return (moment[0] for moment in self._moments())

    def _moments(self) -> Iterator[Moment]:
        source, frames, dark = self._frames(), 0, 0
        if self.mouth:
            tracked = track_mouth_crops(source, min(LIPS_SPAN / self.mouth_span, 1))
        else:
            tracked = track_faces(source, self.exact_lips)
        for moment in tracked:
            for seen in moment:
                if seen.patch is not None:
                    self.widths[seen.face] = max(self.widths.get(seen.face, 0), seen.width)
            if self.face is not None and moment[0].patch is not None:
                chosen = [seen for seen in moment if seen.face == self.face]
                moment = chosen or [Sighting(moment[0].time, None)]
            self.picture = None if frames else moment
            frames, dark = frames + 1, dark + moment[0].in_the_dark
            yield moment
        if not frames:
            until = f"to {self.end:g} s" if self.end < math.inf else "on"
            raise VideoError(f"the video has no frames from {self.start:g} s {until}")
        if not self.widths and dark > frames / 2:
            raise VideoError(f"no face found: {TOO_DARK}")
        if not self.widths:
            raise VideoError("no face found (for video of the mouth alone, use the mouth option)")
        if self.face is not None and self.face not in self.widths:
            shown = f"faces 0 to {max(self.widths)}" if len(self.widths) > 1 else "only face 0"
            raise VideoError(f"there is no face {self.face}: the video shows {shown}")

    def _frames(self) -> Iterator[Frame]:
        frames = read_frames(self.source, self.fps, skip_to=self.start)
        last = -math.inf
        try:
            for frame in frames:
                stop_if_abandoned()
                if frame.time >= self.end:
                    break
                if self.progress and frame.share is not None:
                    self.progress(frame.share)
                if frame.time > last:
                    lasts = frame.time - last if self.duration else 1 / self.fps
                    self.duration, last = frame.time + min(lasts, 0.2), frame.time
                    if frame.time >= self.start:
                        self.first_frame = self.first_frame or frame
                        yield frame
        except CutShortError as error:
            if not self.duration:
                raise
            self.lost_end = Gap(self.duration, max(error.declared_end, self.duration), str(error))
