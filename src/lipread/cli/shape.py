import sys
from pathlib import Path
from typing import Annotated

import typer

from lipread.cli import options
from lipread.cli.terminal import complain
from lipread.errors import VideoError
from lipread.files import written_whole


def shape(
    video: Annotated[
        str, typer.Argument(metavar="VIDEO", help="A video file, a folder of frames or a picture.")
    ],
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="A .csv, or a plot: .png, .svg or .pdf. [default: print CSV]"
        ),
    ] = None,
    face: options.Face = None,
    fps: options.Fps = 25.0,
    force: options.Force = False,
) -> None:
    """Measure the lips in each frame."""
    options.check_output(out, "--out", (".csv", *options.PLOTS), force)
    from lipread.face.footage import Footage
    from lipread.face.shape_report import measure_video, plot, write_csv

    footage = Footage(video, fps=fps, face=face)
    rows = measure_video(footage)
    try:
        if not out:
            write_csv(rows, sys.stdout)
        elif out.suffix.lower() == ".csv":
            with written_whole(out) as scratch, scratch.open("w") as file:
                write_csv(rows, file)
        else:
            plot(rows, out)
    except VideoError as error:
        raise VideoError(f"{video}: {error}") from error
    if footage.lost_end:
        complain(f"{video}: {footage.lost_end.reason}")
