"""Tell when two rows show the same speech, whatever their files are called."""

from collections import defaultdict

from msgspec import Struct

from lipread.corpus.cache import digest_of
from lipread.corpus.manifest import Clip
from lipread.errors import CorpusError, VideoError

_TOUCHING = 0.5  # seconds that neighbouring parts of a video may share, as their margins


class Origin(Struct, frozen=True):
    digest: bytes  # of the video
    start: float
    end: float
    face: int | None

    @classmethod
    def of(cls, clip: Clip) -> "Origin":
        try:
            return cls(digest_of(clip.video), clip.start, clip.end, clip.face)
        except VideoError as error:
            raise CorpusError(f"{clip}: {error}") from error

    def overlaps(self, other: "Origin") -> bool:
        shared = min(self.end, other.end) - max(self.start, other.start)
        shorter = min(self.end - self.start, other.end - other.start)
        same_face = None in (self.face, other.face) or self.face == other.face
        return same_face and shared > min(_TOUCHING, shorter / 2)


class Reserved:
    """The clips that are kept for scoring."""

    def __init__(self) -> None:
        self._by_video = defaultdict[bytes, list[tuple[Origin, str]]](list)

    def add(self, origin: Origin, description: str) -> None:
        self._by_video[origin.digest].append((origin, description))

    def refuse(self, origin: Origin) -> None:
        for other, description in self._by_video.get(origin.digest, ()):
            if origin.overlaps(other):
                raise CorpusError(f"it is also {description}")
