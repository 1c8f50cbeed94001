"""One saying of a phrase: the mouth's track, and the part of it in which the lips move."""

import io
from dataclasses import dataclass, replace
from functools import reduce
from operator import add
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lipread.errors import BookError, MidPhraseError, StillLipsError, VideoError
from lipread.face.activity import MOVING
from lipread.face.deformation import is_still
from lipread.face.footage import Footage
from lipread.face.limits import Limits
from lipread.face.speaker import Speech, speech_of_one
from lipread.face.utterances import MAX_BRIDGED_GAP, Gap
from lipread.video.frame import Pixels, Points
from lipread.video.sheet import from_webp, to_webp

MAX_SECONDS = 15
LIMITS = Limits(min_face_width=30, max_turn=50, min_fps=7)

_SPEECH = 0.25  # of the strongest motion: less is sway and noise
_LEAD = 0.09  # seconds before motion shows in the activity, which looks back
_PAUSE = 0.4  # seconds of stillness that set a movement apart
_TWITCH = 0.15  # of the main movement: a smaller one set apart at either end is not speech
_TOUCHING = 0.1  # seconds
_WEBP_QUALITY = 92


class Kind(NamedTuple):
    """All the takes of a book are of one kind."""

    mouth: bool
    picture: bool

    @classmethod
    def of_stored(cls, stored: bytes) -> Kind:
        """Return the kind of a take from `Take.to_bytes`, without decoding its pictures."""
        with np.load(io.BytesIO(stored)) as arrays:
            return cls(mouth=not len(arrays["lips"]), picture=len(arrays["times"]) == 1)

    def admit(self, other: Kind) -> None:
        if other.mouth != self.mouth:
            held, advice = ("mouth crops", "use") if self.mouth else ("whole faces", "drop")
            raise BookError(
                f"the book holds {held}, so {advice} the mouth option, or start another book. "
                "A face is levelled and scaled by its eyes and a crop is not, so they never match"
            )
        if other.picture != self.picture:
            held, given = ("single pictures", "video") if self.picture else ("video", "one picture")
            raise BookError(
                f"the book holds {held}, and this is {given}: a pose cannot match motion"
            )


@dataclass(frozen=True)
class Take:
    times: NDArray[np.float64]
    patches: list[Pixels]
    lips: Points | None  # (time, edge points); None for video of the mouth alone
    anchors: Points | None  # (time, 4), likewise
    activity: NDArray[np.float64]

    @classmethod
    def of(cls, footage: Footage) -> Take:
        """Everything said in the footage, or its one picture."""
        speech = speech_of_one(footage, MAX_SECONDS, "give one phrase alone")
        if footage.lost_end:
            raise VideoError(footage.lost_end.reason)
        return cls.of_speech(speech)

    @classmethod
    def of_speech(cls, said: Speech) -> Take:
        tracks, gaps = said.tracks, list(said.gaps)
        for stretch, reason in (pair for track in tracks for pair in LIMITS.split(track)):
            if reason:
                gaps.append(Gap(stretch.times[0], stretch.times[-1], reason))
        track = reduce(add, tracks)  # a phrase may hold a long pause
        take = cls(track.times, track.patches, track.lips, track.anchors, np.array(track.activity))
        speech = take.speech()
        for gap in gaps:  # the part of a phrase that was seen could pass for another phrase
            if gap.start - _TOUCHING < speech.times[-1] and gap.end + _TOUCHING > speech.times[0]:
                raise MidPhraseError(gap.reason, gap.start)
        if not take.kind.picture and is_still(speech.unpaused()):
            raise StillLipsError
        return take

    @property
    def kind(self) -> Kind:
        return Kind(mouth=self.lips is None, picture=len(self.times) == 1)

    def speech(self) -> Take:
        """Without the stillness around it, nor a twitch well before or after."""
        if self.kind.picture:
            return self
        moving = np.flatnonzero(self.activity >= max(MOVING, _SPEECH * self.activity.max()))
        if not len(moving):
            raise StillLipsError
        bursts = np.split(moving, np.flatnonzero(np.diff(self.times[moving]) > _PAUSE) + 1)
        sizes = np.array([self.activity[burst].sum() for burst in bursts])
        first, last = np.flatnonzero(sizes >= _TWITCH * sizes.max())[[0, -1]]
        start = np.searchsorted(self.times, self.times[bursts[first][0]] - _LEAD)
        kept = slice(max(min(start, bursts[first][0] - 1), 0), bursts[last][-1] + 1)
        lips, anchors = (None if each is None else each[kept] for each in (self.lips, self.anchors))
        return Take(self.times[kept], self.patches[kept], lips, anchors, self.activity[kept])

    def unpaused(self) -> Take:
        """With the stretches that the front end left out, for being still, cut short."""
        steps = np.diff(self.times, prepend=self.times[0]).clip(max=MAX_BRIDGED_GAP)
        return replace(self, times=steps.cumsum())

    def to_bytes(self) -> bytes:
        file = io.BytesIO()
        np.savez(
            file,
            times=self.times,
            patches=to_webp(np.stack(self.patches), _WEBP_QUALITY),
            lips=np.empty(0) if self.lips is None else self.lips.astype(np.complex64),
            anchors=np.empty(0) if self.anchors is None else self.anchors.astype(np.complex64),
            activity=self.activity,
        )
        return file.getvalue()

    @classmethod
    def from_bytes(cls, stored: bytes) -> Take:
        with np.load(io.BytesIO(stored)) as arrays:
            times = arrays["times"]
            lips, anchors = (
                arrays[n] if len(arrays.get(n, ())) else None for n in ("lips", "anchors")
            )
            patches = list(from_webp(arrays["patches"], len(times), colour=True))
            return cls(times, patches, lips, anchors, arrays["activity"])
