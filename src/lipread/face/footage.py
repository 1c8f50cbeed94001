"""The way into the front end: a source, seen as a stream of sightings of the mouth."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

from lipread.errors import VideoError
from lipread.face.track import Sighting, track_face, track_mouth_crops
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
    threads: int = 1
    start: float = 0.0
    end: float = math.inf
    duration: float = field(default=0.0, init=False)  # up to the end of the last frame read

    def __iter__(self) -> Iterator[Sighting]:
        frames = faces = 0
        for sighting in (track_mouth_crops if self.mouth else track_face)(self._frames()):
            frames += 1
            faces += sighting.patch is not None
            yield sighting
        if not frames:
            raise VideoError(f"the video has no frames from {self.start:g} s on")
        if not faces:
            raise VideoError("no face found (for video of the mouth alone, use the mouth option)")

    def _frames(self) -> Iterator[Frame]:
        last = -1 / self.fps if self.fps else 0.0
        for frame in read_frames(self.source, self.fps, self.threads, skip_to=self.start):
            stop_if_abandoned()
            if frame.time >= self.end:
                break
            if frame.time > last:
                self.duration, last = frame.time + min(frame.time - last, 0.2), frame.time
                if frame.time >= self.start:
                    yield frame
