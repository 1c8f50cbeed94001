"""The sentence reader: a model and a decoder behind the shared front end."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace

from lipread.errors import GrammarError
from lipread.face.crop import cut_crops
from lipread.face.footage import Footage
from lipread.face.utterances import Gap, MouthTrack, find_utterances
from lipread.reading.decoding import Decoder, Method
from lipread.reading.grammar import Grammar
from lipread.reading.model import DEFAULT_MODEL, Model
from lipread.reading.transcript import Segment, Transcript, Unread
from lipread.video.source import Source


class Reader:
    """Reads sentences from video. One reader may serve several threads at once."""

    def __init__(self, model: Model, decoder: Decoder) -> None:
        self.model = model
        self.decoder = decoder

    def transcribe(self, video: Source, *, mouth: bool = False, fps: float = 25.0) -> Transcript:
        """Read a path, a binary file, or uint8 frames (RGB or grey) that come `fps` a second.

        `mouth` says that the pictures are already mouth crops. Raises VideoError if the input is
        not video or shows no face.
        """
        footage = Footage(video, mouth, fps)
        return self.transcript(find_utterances(footage), footage)

    def stream(
        self, video: Source, *, mouth: bool = False, fps: float = 25.0
    ) -> Iterator[Segment | Unread]:
        """As `transcribe`, but gives each result as soon as its utterance has ended."""
        return self._read(find_utterances(Footage(video, mouth, fps)))

    def transcript(self, utterances: Iterable[MouthTrack | Gap], footage: Footage) -> Transcript:
        """The transcript of utterances that the caller takes from `footage` itself."""
        segments, unread = [], list[Unread]()
        last = None
        for part in self._read(utterances):
            if isinstance(part, Segment):
                segments.append(part)
            elif (
                isinstance(last, Unread)
                and last.reason == part.reason
                and part.start - last.end < 0.5
            ):
                unread[-1] = replace(unread[-1], end=part.end)
            else:
                unread.append(part)
            last = part
        return Transcript(self.model.config.language, round(footage.duration, 3), segments, unread)

    def _read(self, utterances: Iterable[MouthTrack | Gap]) -> Iterator[Segment | Unread]:
        for part in utterances:
            if isinstance(part, Gap):
                yield Unread(round(part.start, 3), round(part.end, 3), part.reason)
            else:
                times, frames = cut_crops(part, self.model.config.crop)
                yield from self.decoder(self.model.log_probs(frames), float(times[0]))


def load_model(
    model: str | os.PathLike[str] = DEFAULT_MODEL,
    *,
    grammar: Grammar | str | os.PathLike[str] | None = None,
    decoder: str | None = None,
    decline: bool = True,
) -> Reader:
    """Open a bundled model by name, or a model folder.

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
