"""What a live stream tells its user. docs/api.md gives the fields."""

from msgspec import Struct

from lipread.phrases.reader import Candidate
from lipread.reading.transcript import Unread, Word


class View(Struct, tag="view"):
    """The newest picture. With no advice, the mouth in it can be read."""

    time: float
    box: list[float] | None  # the mouth's left, top, width and height, as shares of the picture's
    advice: str
    moving: bool = False  # the lips have just moved


class Reading(Struct, tag="reading"):
    """An utterance. Until one is final, the next replaces it."""

    start: float
    end: float
    final: bool
    text: str = ""
    language: str = ""
    reason: str = ""  # the main reason that some or all of it was not read
    certain: bool = False  # enough to be said aloud without being asked for
    words: list[Word] = []
    candidates: list[Candidate] = []
    unread: list[Unread] = []  # of a model's reading, each with its own reason


class Withdrawn(Struct, tag="withdrawn"):
    """The reading that was not yet final turned out to be no speech."""


class Rested(Struct, tag="rested"):
    """Listening has stopped, and all that was said before has been read."""


Event = View | Reading | Withdrawn | Rested
