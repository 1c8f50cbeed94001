"""What makes a reading of each live utterance: a sentence model, a phrase book, or neither."""

import math
from typing import Protocol

from msgspec.structs import replace

from lipread.errors import MidPhraseError, StillLipsError
from lipread.face.limits import Limits
from lipread.face.speaker import Speech
from lipread.face.utterances import PHRASE_PAUSE, Gap, MouthTrack, main_reason
from lipread.live.events import Reading
from lipread.phrases.book import PhraseBook
from lipread.phrases.reader import CERTAIN
from lipread.phrases.take import LIMITS, MAX_SECONDS, Kind, Take
from lipread.reading.model import Model, bundled_model
from lipread.reading.reader import Reader
from lipread.reading.transcript import Transcript
from lipread.reading.utterance import UtteranceReader

CUT_OFF = "the start or end of the phrase was not seen"
TOO_LONG = f"the lips move for over {MAX_SECONDS} s without a pause"


class Listener(Protocol):
    limits: Limits
    model: Model  # which tells a covered mouth
    exact_lips: bool
    is_slow: bool  # frames would go stale while it reads
    pause: float  # seconds of stillness that end an utterance

    def __call__(self, track: MouthTrack) -> Reading | None:
        """None for motion that is not speech."""


class SentenceListener:
    exact_lips = False

    def __init__(self, reader: Reader) -> None:
        self.model, self.limits = reader.model, reader.model.config.limits
        self.pause, self.is_slow = reader.pause, bool(reader.model.config.attention)
        self._read = UtteranceReader(reader.model, reader.decoder)

    def __call__(self, track: MouthTrack) -> Reading | None:
        if not (parts := self._read(track)):
            return None
        said = Transcript.of(parts, None, 0)
        return replace(
            _wordless(track, main_reason(said.unread)),
            text=said.text,
            language=self.model.config.language_of(each.text for each in said.segments) or "",
            certain=not said.unread and all(word.probability >= CERTAIN for word in said.words),
            words=said.words,
            unread=said.unread,
        )


class PhraseListener:
    """With no book it only finds whole utterances, such as someone recording takes needs."""

    limits, pause = LIMITS, PHRASE_PAUSE

    def __init__(self, book: PhraseBook | None) -> None:
        self.model, self._book = bundled_model(), book
        self.is_slow = bool(book and book.encoder and book.encoder.config.attention)
        reader = book and book.prepare(Kind(mouth=False, picture=False))
        self.exact_lips = bool(reader and reader.matcher.needs_exact_lips)

    def __call__(self, track: MouthTrack) -> Reading | None:
        first, last = track.times[[0, -1]]
        if track.goes_on or last - first > MAX_SECONDS:
            return _wordless(track, TOO_LONG)
        # Lips that move at either end of the track were moving unseen too.
        unseen = [Gap(-math.inf, first, CUT_OFF), Gap(last, math.inf, CUT_OFF)]
        if track.is_broken:
            unseen = [Gap(-math.inf, math.inf, CUT_OFF)]
        try:
            take = Take.of_speech(Speech([track], unseen))
        except StillLipsError:
            return None
        except MidPhraseError as error:
            return _wordless(track, error.reason) if track.is_lively else None
        if not self._book:
            return _wordless(track, "")
        match = self._book.match(take)
        return replace(
            _wordless(track, match.reason),
            text=match.text,
            language=match.candidates[0].language if match.text else match.language,
            certain=match.probability >= CERTAIN,
            candidates=match.candidates,
        )


def _wordless(track: MouthTrack, reason: str) -> Reading:
    start, end = track.times[[0, -1]].round(3).tolist()
    return Reading(start, end, final=not track.is_early, reason=reason)
