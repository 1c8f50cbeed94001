"""What a reader gives back. Times are in seconds from the first frame."""

from dataclasses import dataclass, replace
from statistics import fmean
from typing import ClassVar

from lipread.face.utterances import NO_FACE, NO_FRAMES

OUTSIDE_GRAMMAR = "the lips move, but not in a sentence that this model's grammar allows"
CUT_OFF = "the view of the mouth starts or ends in mid-sentence"
MOUTH_COVERED = "something covers the mouth"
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
    def of(cls, words: list[Word], face: int = 0) -> "Segment":
        text = " ".join(word.word for word in words)
        confidence = round(fmean(word.probability for word in words), 3)
        return cls(words[0].start, words[-1].end, face, text, confidence, words)


@dataclass(frozen=True)
class Unread:
    """A stretch that gave no words though it may hold some, and why."""

    start: float
    end: float
    reason: str

    text: ClassVar[str] = "[unread]"

    @classmethod
    def between(cls, start: float, end: float, reason: str) -> "Unread":
        return cls(round(float(start), 3), round(float(end), 3), reason)


Part = Segment | Unread


@dataclass(frozen=True)
class Transcript:
    language: str | None
    duration: float
    segments: list[Segment]
    unread: list[Unread]

    @classmethod
    def of(cls, parts: list[Part], language: str | None, duration: float) -> "Transcript":
        """Close unread stretches with one reason become one."""
        parts = joined(parts, any_reason=False)
        segments = [part for part in parts if isinstance(part, Segment)]
        return cls(language, duration, segments, [p for p in parts if isinstance(p, Unread)])

    @property
    def parts(self) -> list[Part]:
        """The segments and unread stretches, in order of time. Close gaps are shown as one."""
        parts: list[Part] = [*self.segments, *self.unread]
        return joined(sorted(parts, key=lambda part: part.start), any_reason=True)

    @property
    def words(self) -> list[Word]:
        return [word for segment in self.segments for word in segment.words]

    @property
    def text(self) -> str:
        """What was read, with the gaps in it marked. Empty if nothing was."""
        return " ".join(part.text for part in self.parts) if self.segments else ""

    @property
    def failure(self) -> str | None:
        """Why nothing was read, unless something was or the face was seen to say nothing."""
        if self.segments:
            return None
        for stretch in self.unread:
            if stretch.reason not in (NO_FACE, NO_FRAMES):
                return stretch.reason
        unseen = sum(stretch.end - stretch.start for stretch in self.unread)
        return self.unread[0].reason if unseen > self.duration / 2 else None


def joined(parts: list[Part], any_reason: bool) -> list[Part]:
    joined = parts[:1]
    for part in parts[1:]:
        last = joined[-1]
        if (
            isinstance(last, Unread)
            and isinstance(part, Unread)
            and (any_reason or last.reason == part.reason)
            and part.start - last.end < _CLOSE
        ):
            joined[-1] = replace(last, end=max(last.end, part.end))
        else:
            joined.append(part)
    return joined
