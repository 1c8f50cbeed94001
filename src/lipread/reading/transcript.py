"""What a reader gives back. Times are in seconds from the first frame."""

from dataclasses import dataclass
from statistics import fmean

from lipread.face.utterances import NO_FACE, NO_FRAMES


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
    def of(cls, words: list[Word]) -> "Segment":
        text = " ".join(word.word for word in words)
        confidence = round(fmean(word.probability for word in words), 3)
        return cls(words[0].start, words[-1].end, 0, text, confidence, words)


@dataclass(frozen=True)
class Unread:
    """A stretch that gave no words though it may hold some, and why."""

    start: float
    end: float
    reason: str


@dataclass(frozen=True)
class Transcript:
    language: str | None
    duration: float
    segments: list[Segment]
    unread: list[Unread]

    @property
    def text(self) -> str:
        """The words that were read."""
        return " ".join(segment.text for segment in self.segments)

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
