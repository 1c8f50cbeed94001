"""The sentence reader: a model and a decoder behind the shared front end."""

import os
from collections.abc import Iterator
from copy import copy
from itertools import chain

from lipread.errors import GrammarError
from lipread.face.footage import Footage, Watcher
from lipread.face.utterances import PAUSE, PHRASE_PAUSE, Gap
from lipread.reading.config import CARD_FILE
from lipread.reading.decoding import Decoder, Method
from lipread.reading.grammar import Grammar
from lipread.reading.model import Model
from lipread.reading.mouth_crops import explain_non_crops
from lipread.reading.prompts import propose_prompts
from lipread.reading.stretch import read_rest
from lipread.reading.transcript import ONE_PICTURE, Part, Transcript, Unread
from lipread.reading.turns import Turns
from lipread.reading.utterance import UtteranceReader
from lipread.video.source import Source


class Reader:
    """Reads sentences from video. One reader may serve several threads at once."""

    def __init__(self, model: Model, decoder: Decoder) -> None:
        self.model = model
        self.decoder = decoder
        self.pause = PHRASE_PAUSE if decoder.phrases else PAUSE  # that ends an utterance

    @property
    def scope(self) -> str:
        """What it can read and what else to use, for someone whose speech it could not read."""
        config = self.model.config
        grammar, words = self.decoder.grammar, list(config.words)
        card = self.model.folder / CARD_FILE
        if config.attention:
            order = " in the grammar's sentences" if grammar else ""
            return f"this model gives words{order} only where the lips bear them out: see {card}"
        order = f', in sentences like "{next(propose_prompts(grammar, words))}"' if grammar else ""
        if config.ctc:
            return (
                f"this model learned {len(words)} words{order}: see {card}. "
                "'lipread train --from' tunes it to other words, or another face"
            )
        return (
            f"this model reads only {len(words)} words{order}: see {card}. "
            "For other words, use 'lipread phrases', 'lipread import-model' or 'lipread train'. "
            "If these were said, "
            "'lipread adapt' tunes the model to the face"
        )

    def for_live_use(self) -> Reader:
        """With the greedy decoder, if an attention decoder's search would keep someone waiting."""
        if not (self.model.config.attention and self.decoder.method == Method.BEAM):
            return self
        greedy = copy(self.decoder)
        greedy.method = Method.GREEDY
        return Reader(self.model, greedy)

    def transcribe(
        self,
        video: Source,
        *,
        mouth: bool = False,
        fps: float = 25.0,
        face: int | None = None,
        progress: Watcher | None = None,
    ) -> Transcript:
        """Read a path, a binary file, or uint8 frames (RGB or grey) that come `fps` a second.

        `mouth` says that the pictures are already mouth crops. `face` picks one of several people,
        and `progress` is told what share of a file has been read. Raises LipreadError if the input
        is not video or shows no face.
        """
        return self.read(Footage(video, mouth, fps, face, progress=progress))

    def stream(
        self,
        video: Source,
        *,
        mouth: bool = False,
        fps: float = 25.0,
        face: int | None = None,
        progress: Watcher | None = None,
    ) -> Iterator[Part]:
        """As `transcribe`, but gives each result as soon as its utterance has ended."""
        return chain.from_iterable(self.turns(Footage(video, mouth, fps, face, progress=progress)))

    def read(self, footage: Footage) -> Transcript:
        return self.transcript(list(chain.from_iterable(self.turns(footage))), footage)

    def transcript(self, parts: list[Part], footage: Footage) -> Transcript:
        language = self.model.config.language_of(p.text for p in parts if not isinstance(p, Unread))
        return Transcript.of(parts, language, round(footage.duration, 3), footage.first_time)

    def turns(self, footage: Footage) -> Iterator[list[Part]]:
        """The results in the order of time, in the groups in which they become known."""
        turns = self._turns(footage)
        return explain_non_crops(turns, footage) if footage.mouth else turns

    def _turns(self, footage: Footage) -> Iterator[list[Part]]:
        turns, read = Turns(), UtteranceReader(self.model, self.decoder)
        if framing := self.model.config.framing:
            footage.mouth_span = framing.span
        for part in footage.utterances(rests=True, pause=self.pause):
            if isinstance(part, Gap):
                if part.face is None:
                    yield [Unread.between(part.start, part.end, part.reason, footage.face)]
                continue
            if part.at_rest:
                said = read_rest(part, self.model) if footage.is_near(part.face) else []
            else:
                said = read(part)
            yield turns.add(said, min(part.others_from, read.unread_from))
        if footage.picture:
            yield [Unread.between(footage.first_time, footage.duration, ONE_PICTURE, footage.face)]


def load_model(
    model: str | os.PathLike[str] | None = None,
    *,
    grammar: Grammar | str | os.PathLike[str] | None = None,
    decoder: str | None = None,
    decline: bool = True,
    device: str = "cpu",
    threads: int | None = None,
) -> Reader:
    """Open a model folder, "hf:owner/name", or a bundled model. The default is the bundled "grid".

    `grammar`, a Grammar or the path of one, replaces the model's own. `decoder` is "grammar" (the
    default where there is one), "beam" or "greedy". With `decline` off, the best guess is given
    even where it is probably wrong. `device` is "cpu", "cuda", "tensorrt" or "coreml".
    An imported Auto-AVSR model spreads each clip over `threads`, by default one for each core.
    """
    if grammar is not None and decoder in (Method.GREEDY, Method.BEAM):
        raise GrammarError(f"the {decoder} decoder follows no grammar: use the grammar decoder")
    opened = Model(model, device, threads)
    if isinstance(grammar, str | os.PathLike):
        grammar = Grammar.load(grammar)
    config = opened.config
    declining = config.declining if decline else None
    grammar = grammar or opened.grammar
    if config.ctc and not grammar:
        decoder = decoder or config.ctc.search
    settings = grammar, decoder, declining, config.calibration, bool(config.phrases)
    return Reader(opened, Decoder(opened.outputs, config.crop.fps, *settings))
