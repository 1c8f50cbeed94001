"""What a reader gives back. Times are in seconds, on the clock that a player shows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from statistics import fmean
from typing import ClassVar

from lipread.face.utterances import NO_FACE, NO_FRAMES, main_reason

OUTSIDE_GRAMMAR = "the lips move, but not in a sentence that this model's grammar allows"
CUT_OFF = "the view of the mouth starts or ends in mid-sentence"
MOUTH_COVERED = "something covers the mouth"
NO_MOUTH = "no uncovered mouth fills the picture, as it must in a mouth crop"
WHOLE_FACE = "the picture shows a whole face, not a mouth crop: drop the mouth option"
UNSURE = "the lips move, but match none of this model's words well enough"
ONE_PICTURE = "one picture shows no speech: give a video"

_CLOSE = 0.5  # seconds


@dataclass(frozen=True)
class Word:
    word: str
    start: float
    end: float
    probability: float


@dataclass(frozen=True)
class Segment:
    """A sentence, or a part of one beside an unread stretch. Confidence is its words' mean."""

    start: float
    end: float
    face: int
    text: str
    confidence: float
    words: list[Word]

    @classmethod
    def of(cls, words: list[Word], face: int = 0) -> Segment:
        text = " ".join(word.word for word in words)
        confidence = round(fmean(word.probability for word in words), 3)
        return cls(words[0].start, words[-1].end, face, text, confidence, words)


@dataclass(frozen=True)
class Unread:
    """A stretch that gave no words though it may hold some, and why."""

    start: float
    end: float
    reason: str
    face: int | None = None  # whose it is; None where nobody is in view

    text: ClassVar[str] = "[unread]"

    @classmethod
    def between(cls, start: float, end: float, reason: str, face: int | None = None) -> Unread:
        return cls(round(float(start), 3), round(float(end), 3), reason, face)


Part = Segment | Unread


@dataclass(frozen=True)
class Transcript:
    language: str | None
    duration: float
    segments: list[Segment]
    unread: list[Unread]
    start: float = 0.0  # of the first frame

    @classmethod
    def of(
        cls, parts: list[Part], language: str | None, duration: float, start: float = 0.0
    ) -> Transcript:
        """Close unread stretches with one reason and one face become one."""
        parts = joined(parts, lambda stretch: (stretch.reason, stretch.face))
        segments = [part for part in parts if isinstance(part, Segment)]
        unread = [part for part in parts if isinstance(part, Unread)]
        return cls(language, duration, segments, unread, start)

    @property
    def parts(self) -> list[Part]:
        """The segments and unread stretches, in order of time."""
        parts: list[Part] = [*self.segments, *self.unread]
        return sorted(parts, key=lambda part: part.start)

    @property
    def words(self) -> list[Word]:
        return [word for segment in self.segments for word in segment.words]

    @property
    def text(self) -> str:
        """What was read, with one mark for close gaps. Empty if nothing was."""
        parts = joined(self.parts, lambda stretch: None)
        return " ".join(part.text for part in parts) if self.segments else ""

    @property
    def failure(self) -> str | None:
        """The main reason that nothing was read, unless the face was seen to say nothing."""
        only_unseen = all(stretch.reason in (NO_FACE, NO_FRAMES) for stretch in self.unread)
        seconds = sum(stretch.end - stretch.start for stretch in self.unread)
        if self.segments or (only_unseen and seconds <= (self.duration - self.start) / 2):
            return None
        return main_reason(self.unread)


def joined(parts: list[Part], kind: Callable[[Unread], object]) -> list[Part]:
    """Return the parts, with each run of close unread stretches of one `kind` merged into one.

    The merged stretch has the first one's reason and face. A run ends at a segment,
    or at a stretch of the same face that is of another kind.
    """
    result: list[Part] = []
    runs: dict[object, int] = {}  # where the last of each kind is in the result
    for part in parts:
        if isinstance(part, Segment):
            runs.clear()
        else:
            own = kind(part)
            runs = {k: at for k, at in runs.items() if k == own or result[at].face != part.face}
            at = runs.get(own)
            if at is not None and part.start - result[at].end < _CLOSE:
                result[at] = replace(result[at], end=max(result[at].end, part.end))
                continue
            runs[own] = len(result)
        result.append(part)
    return result
