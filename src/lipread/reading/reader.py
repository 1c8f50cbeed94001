"""The sentence reader: a model and a decoder behind the shared front end."""

import os
from collections.abc import Iterator

from lipread.errors import GrammarError
from lipread.face.crop import cut_crops
from lipread.face.footage import Footage
from lipread.face.utterances import Gap
from lipread.reading.decoding import Decoder, Method
from lipread.reading.grammar import Grammar
from lipread.reading.model import Model
from lipread.reading.transcript import UNSURE, Segment, Transcript, Unread
from lipread.video.source import Source


class Reader:
    """Reads sentences from video. One reader may serve several threads at once."""

    def __init__(self, model: Model, decoder: Decoder) -> None:
        self.model = model
        self.decoder = decoder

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
            times, frames = cut_crops(part, self.model.config.crop)
            said = list(self.decoder(self.model.log_probs(frames), float(times[0])))
            if not said and part.is_lively:
                yield Unread(round(float(times[0]), 3), round(float(times[-1]), 3), UNSURE)
            yield from said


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
    return Reader(
        opened,
        Decoder(opened.lexicon, config.crop.fps, grammar or opened.grammar, decoder, declining),
    )
