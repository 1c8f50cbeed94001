import sys
from pathlib import Path
from typing import Annotated

import typer

from lipread.cli import options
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
    force: options.Force = False,
) -> None:
    """Measure the lips in each frame."""
    options.check_output(out, "--out", (".csv", *options.PLOTS), force)
    from lipread.face.shape_report import measure_video, plot, write_csv

    try:
        if not out:
            write_csv(measure_video(video), sys.stdout)
        elif out.suffix.lower() == ".csv":
            with written_whole(out) as scratch, scratch.open("w") as file:
                write_csv(measure_video(video), file)
        else:
            plot(measure_video(video), out)
    except VideoError as error:
        raise VideoError(f"{video}: {error}") from error
