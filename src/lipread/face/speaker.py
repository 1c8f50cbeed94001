"""Pick out the one person who speaks in a short clip, such as a take or a training example."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from lipread.errors import StillLipsError, VideoError
from lipread.face.activity import MOVING
from lipread.face.footage import Footage
from lipread.face.utterances import Gap, MouthTrack, main_reason

_RIVAL = 0.4  # of the speaker's lip motion: a face with more is speaking too


class Speech(NamedTuple):
    tracks: list[MouthTrack]
    gaps: list[Gap]  # in which the speaker was not seen


def speech_of_one(footage: Footage, max_seconds: float, advice: str) -> Speech:
    """A single picture counts as speech. `advice` is for a clip with too much."""
    tracks, gaps = defaultdict[int, list[MouthTrack]](list), []
    for part in footage.utterances():
        if isinstance(part, Gap):
            gaps.append(part)
        elif max(part.activity) >= MOVING and footage.is_near(part.face):
            tracks[part.face].append(part)
            if sum(np.ptp(track.times) for track in tracks[part.face]) > max_seconds:
                raise VideoError(f"the lips move for over {max_seconds:g} s: {advice}")
    if footage.picture:
        return Speech([MouthTrack([max(footage.picture, key=lambda seen: seen.width)], [0.0])], [])
    motion = {face: sum(map(_motion, tracks[face])) for face in tracks if footage.is_near(face)}
    if not motion:
        unseen = [gap for gap in gaps if gap.face is None]
        raise VideoError(main_reason(unseen)) if unseen else StillLipsError()
    speaker, *others = sorted(motion, key=motion.__getitem__, reverse=True)
    if others and motion[others[0]] > _RIVAL * motion[speaker]:
        first, second = sorted([speaker, others[0]])
        raise VideoError(f"faces {first} and {second} both speak: pick one with the face option")
    return Speech(tracks[speaker], [gap for gap in gaps if gap.face in (None, speaker)])


def _motion(track: MouthTrack) -> float:
    return float(np.diff(track.times) @ (np.array(track.activity[1:]) - MOVING).clip(0))
