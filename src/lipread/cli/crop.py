from pathlib import Path
from typing import Annotated

import typer

from lipread.cli import options
from lipread.cli.terminal import complain
from lipread.errors import VideoError
from lipread.files import written_whole


def crop(
    video: Annotated[
        str, typer.Argument(metavar="VIDEO", help="A video file, or a folder of frames.")
    ],
    out: Annotated[Path, typer.Option(metavar="FILE", help="An .mp4, .gif, .png sheet or .npz.")],
    model: options.ModelName = None,
    mouth: options.Mouth = False,
    face: options.Face = None,
    fps: options.Fps = 25.0,
    force: options.Force = False,
) -> None:
    """Show the mouth as the model sees it."""
    from lipread.face.crop import crop_utterances
    from lipread.face.footage import Footage
    from lipread.reading.config import ModelConfig
    from lipread.reading.model import find_model
    from lipread.video.encode import SUFFIXES, write_frames

    options.check_output(out, "--out", SUFFIXES, force)
    spec = ModelConfig.load(find_model(model)).crop
    footage = Footage(video, mouth, fps, face)
    try:
        with written_whole(out) as scratch:
            write_frames(scratch, crop_utterances(footage, spec, threshold=0), spec.fps, origin=0)
    except VideoError as error:
        raise VideoError(f"{video}: {error}") from error
    if footage.lost_end:
        complain(f"{video}: {footage.lost_end.reason}")
