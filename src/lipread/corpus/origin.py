"""Tell when two rows show the same speech, whatever their files are called."""

from collections import defaultdict
from itertools import chain

from msgspec import Struct

from lipread.corpus.cache import digest_of
from lipread.corpus.manifest import Clip
from lipread.errors import CorpusError, VideoError

_TOUCHING = 0.5  # seconds that neighbouring parts of a video may share, as their margins


class Origin(Struct, frozen=True):
    digest: bytes  # of the video
    title: str  # which a copy in another format keeps; empty if the talker is not named
    format: str
    start: float
    end: float
    face: int | None

    @classmethod
    def of(cls, clip: Clip) -> Origin:
        try:
            title = [clip.speaker, clip.video.stem.lower(), *clip.words] if clip.speaker else []
            names = ascii(title) if title else "", ascii(clip.video.suffix.lower())
            return cls(digest_of(clip.video), *names, clip.start, clip.end, clip.face)
        except VideoError as error:
            raise CorpusError(f"{clip}: {error}") from error

    def overlaps(self, other: Origin) -> bool:
        """With one that has its digest or its title."""
        shared = min(self.end, other.end) - max(self.start, other.start)
        shorter = min(self.end - self.start, other.end - other.start)
        same_face = None in (self.face, other.face) or self.face == other.face
        same_video = self.digest == other.digest or self.format != other.format
        return same_video and same_face and shared > min(_TOUCHING, shorter / 2)


class Reserved:
    """The clips that are kept for scoring."""

    def __init__(self) -> None:
        self._by_video = defaultdict[object, list[tuple[Origin, str]]](list)

    def add(self, origin: Origin, description: str) -> None:
        for key in filter(None, (origin.digest, origin.title)):
            self._by_video[key].append((origin, description))

    def refuse(self, origin: Origin) -> None:
        alike = (self._by_video.get(key, ()) for key in (origin.digest, origin.title))
        for other, description in chain.from_iterable(alike):
            if origin.overlaps(other):
                raise CorpusError(f"it is also {description}")
