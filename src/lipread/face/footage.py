"""The way into the front end: a source, seen as a stream of utterances."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

from lipread.errors import CutShortError, VideoError
from lipread.face.activity import MOVING
from lipread.face.track import Sighting, track_face, track_mouth_crops
from lipread.face.utterances import Gap, MouthTrack, find_utterances
from lipread.parallel import stop_if_abandoned
from lipread.video.frame import Frame
from lipread.video.source import Source, read_frames

# Raise this whenever the same video would give different crops: cached ones are then made anew.
FRONT_END_VERSION = 1


@dataclass
class Footage:
    """A video, or its part from `start` to `end` seconds."""

    source: Source
    mouth: bool = False  # the pictures are already mouth crops
    fps: float = 25.0  # of frames that carry no timestamps
    start: float = 0.0
    end: float = math.inf
    exact_lips: bool = False  # fit the mesh to every frame, at several times the cost
    # Known once it has been read:
    duration: float = field(default=0.0, init=False)  # up to the end of the last frame
    lost_end: Gap | None = field(default=None, init=False)

    def utterances(self, threshold: float = MOVING) -> Iterator[MouthTrack | Gap]:
        yield from find_utterances(self.sightings(), threshold)
        if self.lost_end:
            yield self.lost_end

    def sightings(self) -> Iterator[Sighting]:
        frames = faces = 0
        source = self._frames()
        tracked = track_mouth_crops(source) if self.mouth else track_face(source, self.exact_lips)
        for sighting in tracked:
            frames += 1
            faces += sighting.patch is not None
            yield sighting
        if not frames:
            raise VideoError(f"the video has no frames from {self.start:g} s on")
        if not faces:
            raise VideoError("no face found (for video of the mouth alone, use the mouth option)")

    def _frames(self) -> Iterator[Frame]:
        frames = read_frames(self.source, self.fps, skip_to=self.start)
        last = -1 / self.fps
        try:
            for frame in frames:
                stop_if_abandoned()
                if frame.time >= self.end:
                    break
                if frame.time > last:
                    self.duration, last = frame.time + min(frame.time - last, 0.2), frame.time
                    if frame.time >= self.start:
                        yield frame
        except CutShortError as error:
            if not self.duration:
                raise
            self.lost_end = Gap(self.duration, max(error.declared_end, self.duration), str(error))
