from pathlib import Path
from typing import Annotated

import typer

from lipread.cli import options
from lipread.cli.synth import synth
from lipread.scratch import temporary_folder


def demo(
    text: Annotated[
        str | None, typer.Argument(metavar="TEXT", help="A sentence that the bundled model reads.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Keep the video, as an .mp4.")
    ] = None,
    force: options.Force = False,
) -> None:
    """Have a synthetic face mouth a sentence, and read it back."""
    options.check_output(out, "--out", (".mp4",), force)
    from lipread.reading.reader import load_model
    from lipread.synthesis.talker import DEMO_SENTENCE

    reader, text = load_model(), DEMO_SENTENCE if text is None else text
    with temporary_folder() as folder:
        video = out or folder / "demo.mp4"
        synth(text, video, force)
        transcript = reader.transcribe(video)
    print(f"A synthetic face mouthed:   {text}")
    print(f"Read from the silent video: {transcript.text or '[unread]'}\n")
    for word in transcript.words:
        print(
            f"  {word.start:5.2f} to {word.end:5.2f} s  {word.word:8} "
            f"probability {word.probability:.2f}"
        )
    if transcript.failure:
        print(f"  {transcript.failure}")
    print("\nThe face is synthetic, so this shows that lipread runs, not how well it reads people.")
    print(f"The video is {out}." if out else "To watch it, add --out demo.mp4.")
    if transcript.failure:
        raise typer.Exit(1)
