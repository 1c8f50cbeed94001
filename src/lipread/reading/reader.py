"""The sentence reader: a model and a decoder behind the shared front end."""

import os
from collections.abc import Iterator

from lipread.errors import GrammarError
from lipread.face.crop import Crops, cut_crops
from lipread.face.footage import Footage
from lipread.face.utterances import Gap
from lipread.reading.config import CARD_FILE
from lipread.reading.covers import split_at_covers
from lipread.reading.decoding import Decoder, Method
from lipread.reading.grammar import Grammar
from lipread.reading.model import Model
from lipread.reading.prompts import propose_prompts
from lipread.reading.transcript import MOUTH_COVERED, UNSURE, Segment, Transcript, Unread
from lipread.video.source import Source


class Reader:
    """Reads sentences from video. One reader may serve several threads at once."""

    def __init__(self, model: Model, decoder: Decoder) -> None:
        self.model = model
        self.decoder = decoder

    @property
    def scope(self) -> str:
        """What it can read and what else to use, for someone whose speech it could not read."""
        grammar, words = self.decoder.grammar, list(self.model.config.words)
        card = self.model.folder / CARD_FILE
        order = f', in sentences like "{next(propose_prompts(grammar, words))}"' if grammar else ""
        return (
            f"this model reads only {len(words)} words{order}: see {card}. "
            "For other words, make a model with 'lipread train'. If these were said, "
            "'lipread adapt' tunes the model to the face"
        )

    def transcribe(self, video: Source, *, mouth: bool = False, fps: float = 25.0) -> Transcript:
        """Read a path, a binary file, or uint8 frames (RGB or grey) that come `fps` a second.

        `mouth` says that the pictures are already mouth crops. Raises LipreadError if the input is
        not video or shows no face.
        """
        return self.read(Footage(video, mouth, fps))

    def stream(
        self, video: Source, *, mouth: bool = False, fps: float = 25.0
    ) -> Iterator[Segment | Unread]:
        """As `transcribe`, but gives each result as soon as its utterance has ended."""
        return self._parts(Footage(video, mouth, fps))

    def read(self, footage: Footage) -> Transcript:
        parts = list(self._parts(footage))
        return Transcript.of(parts, self.model.config.language, round(footage.duration, 3))

    def _parts(self, footage: Footage) -> Iterator[Segment | Unread]:
        for part in footage.utterances():
            if isinstance(part, Gap):
                yield Unread(round(part.start, 3), round(part.end, 3), part.reason)
                continue
            crops = cut_crops(part, self.model.config.crop)
            said = list(self._utterance(crops))
            if not said and part.is_lively:
                start, end = crops.times[[0, -1]].round(3).tolist()
                yield Unread(start, end, UNSURE)
            yield from said

    def _utterance(self, crops: Crops) -> Iterator[Segment | Unread]:
        """What lies either side of a covered stretch is read anew, since the cover skews it."""
        (times, frames), fps = crops, self.model.config.crop.fps
        log_probs = self.model.log_probs(frames)
        for covered, start, end in split_at_covers(log_probs, fps):
            time = float(times[start])
            if covered:
                yield Unread(round(time, 3), round(time + (end - start) / fps, 3), MOUTH_COVERED)
            elif end - start == len(frames):
                yield from self.decoder(log_probs, time)
            else:
                yield from self.decoder(self.model.log_probs(frames[start:end]), time)


def load_model(
    model: str | os.PathLike[str] | None = None,
    *,
    grammar: Grammar | str | os.PathLike[str] | None = None,
    decoder: str | None = None,
    decline: bool = True,
) -> Reader:
    """Open a model folder, or a bundled model by name. The default is the bundled "grid".

    `grammar`, a Grammar or the path of one, replaces the model's own. `decoder` is "grammar" (the
    default where there is one), "beam" or "greedy". With `decline` off, the best guess is given
    even where it is probably wrong.
    """
    if grammar is not None and decoder in (Method.GREEDY, Method.BEAM):
        raise GrammarError(f"the {decoder} decoder follows no grammar: use the grammar decoder")
    opened = Model(model)
    if isinstance(grammar, str | os.PathLike):
        grammar = Grammar.load(grammar)
    config = opened.config
    declining = config.declining if decline else None
    grammar = grammar or opened.grammar
    return Reader(
        opened,
        Decoder(opened.lexicon, config.crop.fps, grammar, decoder, declining, config.calibration),
    )
