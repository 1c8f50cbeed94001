import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from lipread.cli import options
from lipread.cli.terminal import complain

if TYPE_CHECKING:
    from lipread.live.events import Event

_STEADY = 1.0  # seconds for which advice must hold before it is printed


def live(
    camera: Annotated[
        str, typer.Option(metavar="N|PATH", help="A camera's number or device, a pipe or a file.")
    ] = "0",
    book: Annotated[
        Path | None, typer.Option("--book", metavar="BOOK", help="Read this book's phrases.")
    ] = None,
    model: options.ModelName = None,
    grammar: options.GrammarFile = None,
    decoder: Annotated[
        Literal["greedy", "beam", "grammar"] | None,
        typer.Option(help="The search. [default: the model's, but greedy for an imported one]"),
    ] = None,
    encoder: options.Encoder = None,
    output_format: Annotated[
        Literal["txt", "json"], typer.Option(help="json adds times, probabilities and reasons.")
    ] = "txt",
    pause: Annotated[
        float | None,
        typer.Option(
            min=0.8,
            max=5,
            metavar="SECONDS",
            help="Stillness that ends speech. [default: 0.8, or 1.2 with a book]",
        ),
    ] = None,
    fps: Annotated[
        float, typer.Option(min=1, max=1000, metavar="RATE", help="Of a pipe that gives no times.")
    ] = 25.0,
    device: options.Device = "cpu",
) -> None:
    """Read a camera, and print each utterance. Ctrl-C stops it."""
    if book and (model or grammar or decoder):
        raise typer.BadParameter("a book takes no model, grammar or decoder", param_hint="--book")
    if encoder and not book:
        raise typer.BadParameter("only a book has an encoder: use --model", param_hint="--encoder")
    options.keep_numpy_to_one_thread()
    # Before OpenCV loads. With these transforms, some cameras are very slow to open on Windows.
    os.environ.setdefault("OPENCV_VIDEOIO_MSMF_ENABLE_HW_TRANSFORMS", "0")
    from lipread.live.feed import Feed
    from lipread.live.listeners import PhraseListener, SentenceListener
    from lipread.live.watch import Watch
    from lipread.phrases.book import PhraseBook
    from lipread.reading.model import Model
    from lipread.video.camera import camera_frames
    from lipread.video.frame import Frame

    if book:
        watch = Watch(PhraseListener(PhraseBook(book, encoder=encoder and Model(encoder, device))))
    else:
        reader = options.open_reader(model, grammar, decoder, False, device)
        watch = Watch(SentenceListener(reader if decoder else reader.for_live_use()))
    watch.listen(pause)
    with _killed_by_ctrl_c():
        frames = camera_frames(camera, fps)
    with suppress(KeyboardInterrupt), Feed[Frame]().filled_from(frames) as feed:
        watch.run(feed, _Printer(as_json=output_format == "json"))


@contextmanager
def _killed_by_ctrl_c() -> Iterator[None]:
    """Let Ctrl-C end the process outright, since Python cannot interrupt a driver that hangs."""
    handler = signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


class _Printer:
    def __init__(self, as_json: bool) -> None:
        self._as_json = as_json
        self._advice, self._since = "", 0.0
        self._printed: str | None = None

    def __call__(self, event: Event) -> None:
        import msgspec

        from lipread.live.events import Reading, View

        if isinstance(event, View):
            self._advise(event.time, event.advice)
        elif isinstance(event, Reading) and event.final:
            if self._as_json or event.text:
                line = msgspec.json.encode(event).decode() if self._as_json else event.text
                print(line, flush=True)
            if event.reason and not self._as_json:
                complain(f"{'partly' if event.text else 'not'} read: {event.reason}")

    def _advise(self, time: float, advice: str) -> None:
        if advice != self._advice:
            self._advice, self._since = advice, time
        elif advice != self._printed and time - self._since >= _STEADY:
            self._printed = advice
            complain(advice.lower() or "the mouth is in view")
