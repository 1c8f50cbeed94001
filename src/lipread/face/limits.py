"""Find where the picture of a face is too poor to read. Each reader sets its own limits."""

from collections.abc import Iterator
from itertools import groupby
from typing import Annotated

import cv2
import numpy as np
from msgspec import Meta, Struct
from numpy.lib.stride_tricks import sliding_window_view

from lipread.face.mesh import turn_of
from lipread.face.utterances import TOO_DARK, MouthTrack

TOO_SMALL = "the face is too small in the picture"
TURNED_AWAY = "the face is turned away from the camera"
TOO_SLOW = "the video has too few frames a second"

_STEADY = 0.5  # seconds on each side of a frame, for most of which a fault must hold

Amount = Annotated[float, Meta(ge=0)]


class Limits(Struct, frozen=True):
    min_face_width: Amount = 36  # pixels
    max_turn: Amount = 32  # degrees
    min_brightness: Amount = 10  # of the mouth, from 0 to 255
    min_fps: Amount = 11

    def split(self, track: MouthTrack) -> Iterator[tuple[MouthTrack, str | None]]:
        """The track in stretches, each with the reason that it cannot be read, if there is one."""
        seen, times = track.sightings, track.times
        intervals = np.diff(times, append=2 * times[-1] - times[-2]) if seen[1:] else np.zeros(1)
        reach = round(_STEADY / (intervals.mean() or _STEADY))

        def around(values: object) -> np.ndarray:
            padded = np.pad(np.asarray(values, float), reach, "symmetric")
            return sliding_window_view(padded, 2 * reach + 1)

        turns = [0 if each.points is None else turn_of(each.points) for each in seen]
        faults = {
            TOO_DARK: [sum(cv2.mean(each.mouth)) / 3 < self.min_brightness for each in seen],
            TURNED_AWAY: np.greater(turns, self.max_turn),
            TOO_SMALL: [0 < each.width < self.min_face_width for each in seen],
            TOO_SLOW: around(intervals).mean(axis=1) * self.min_fps > 1,
        }
        steady = [around(fault).mean(axis=1) > 0.5 for fault in faults.values()]
        start = 0
        for reason, run in groupby(np.select(steady, list(faults), "").tolist()):
            end = start + len(list(run))
            yield track[start:end], reason or None
            start = end
