from pathlib import Path
from typing import Annotated

import typer

from lipread.cli import options
from lipread.files import written_whole


def synth(
    text: Annotated[
        str, typer.Argument(metavar="TEXT", help="The bundled model's words, in any order.")
    ],
    out: Annotated[Path, typer.Option(metavar="FILE", help="An .mp4, or a .png sheet of frames.")],
    force: options.Force = False,
) -> None:
    """Animate a synthetic face that mouths the text."""
    options.check_output(out, "--out", (".mp4", ".png"), force)
    from lipread.synthesis.talker import Talker

    with written_whole(out) as scratch:
        Talker.load().film(text, scratch)
