"""Video with sound and no transcript: a speech recogniser labels what a face is seen to say."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol

import numpy as np
from msgspec import Struct

from lipread.corpus.manifest import Clip
from lipread.corpus.sync import in_step, loudness
from lipread.errors import VideoError
from lipread.face.footage import Footage, Watcher
from lipread.face.limits import Limits
from lipread.face.utterances import MouthTrack
from lipread.text import words_of
from lipread.video.frame import Floats
from lipread.video.sound import SoundTrack

RATE = 16_000  # samples a second
MAX_SECONDS = 10.0

SILENT = "there is no sound"
OUT_OF_STEP = "the sound does not follow the lips"
NO_WORDS = "no words are heard clearly"
SEVERAL = "another face speaks too"

_MIN_SECONDS = 0.8
_MIN_LOUDNESS = 3e-4  # of full scale
_MAX_SHARED = 0.4  # of an utterance, during which another face's lips move


class Heard(Struct, frozen=True):
    text: str  # empty if it is not sure that there are words
    language: str


class Listener(Protocol):
    name: str

    def __call__(self, samples: Floats) -> Heard: ...


@dataclass
class Labelled:
    clips: list[Clip] = field(default_factory=list)
    passed_over: dict[str, float] = field(
        default_factory=lambda: defaultdict(float)
    )  # s, by reason


def label(
    video: Path, listen: Listener, speaker: str = "", progress: Watcher | None = None
) -> Labelled:
    footage, result = Footage(video, exact_lips=True, progress=progress), Labelled()
    moving: list[tuple[int, float, float]] = []
    found: list[tuple[int, Clip]] = []
    with SoundTrack(video, RATE) as sound:
        for track in footage.utterances():
            if not (
                isinstance(track, MouthTrack) and track.is_lively and footage.is_near(track.face)
            ):
                continue
            moving.append((track.face, track.times[0], track.times[-1]))
            for piece, fault in _pieces(track, sound):
                start, end = piece.times[[0, -1]].tolist()
                if not fault and words_of((heard := listen(sound.between(start, end))).text):
                    times = max(round(start - 0.005, 3), 0), round(end + 0.005, 3)
                    clip = Clip(video, heard.text, speaker, heard.language, None, *times)
                    found.append((track.face, replace(clip, labelled_by=listen.name)))
                else:
                    result.passed_over[fault or NO_WORDS] += end - start
    faces, starts, ends = np.reshape(moving, (-1, 3)).T
    for face, clip in sorted(found, key=lambda pair: pair[1].start):
        shared = (np.minimum(ends, clip.end) - np.maximum(starts, clip.start)).clip(0)
        if shared[faces != face].sum() > _MAX_SHARED * (clip.end - clip.start):
            result.passed_over[SEVERAL] += clip.end - clip.start
        else:
            result.clips.append(clip)
    if not result.clips:
        reasons = result.passed_over
        raise VideoError(max(reasons, key=reasons.__getitem__, default="no face is seen speaking"))
    return result


def _pieces(track: MouthTrack, sound: SoundTrack) -> Iterator[tuple[MouthTrack, str | None]]:
    """Cut where the sound is quietest, so as not to split a word. Each has its fault, if any."""
    for stretch, fault in Limits().split(track):
        by_sound = replace(stretch, activity=loudness(sound, stretch.times).tolist())
        for piece in by_sound.pieces(MAX_SECONDS):
            if fault or np.ptp(piece.times) < _MIN_SECONDS:
                yield piece, fault or "the lips move too briefly"
            elif max(piece.activity) < _MIN_LOUDNESS:
                yield piece, SILENT
            else:
                yield piece, None if in_step(piece, sound) else OUT_OF_STEP
