import json
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import typer

from lipread.cli import options
from lipread.cli.terminal import complain, printable
from lipread.errors import LipreadError
from lipread.parallel import attempt_each


def read(
    book: options.Book,
    videos: options.Takes,
    mouth: options.Mouth = False,
    face: options.Face = None,
    fps: options.Fps = 25.0,
    method: options.Method = None,
    encoder: options.Encoder = None,
    output_format: Annotated[
        Literal["txt", "json"], typer.Option(help="json gives the language and every candidate.")
    ] = "txt",
    chart: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Draw each phrase's closeness: .png, .svg or .pdf."),
    ] = None,
    threads: options.Threads = None,
    force: options.Force = False,
) -> None:
    """Read one phrase from each video."""
    if chart and len(videos) > 1:
        raise typer.BadParameter("a chart shows one video", param_hint="--chart")
    options.check_output(chart, "--chart", options.PLOTS, force)
    from lipread.phrases.book import PhraseBook

    opened = PhraseBook(book, method, encoder=options.open_encoder(encoder, threads, len(videos)))
    failed = False
    opened.prepare()
    matches = attempt_each(partial(opened.read, mouth=mouth, fps=fps, face=face), videos, threads)
    for video, match in zip(videos, matches, strict=True):
        if isinstance(match, LipreadError):
            complain(f"{video}: {match}")
            failed = True
            continue
        if output_format == "json":
            record = {"file": video, **match.as_record()}
            print(json.dumps(record, ensure_ascii=False), flush=True)
        elif match.text:
            print(
                f"{printable(video)}: {match.text}" if len(videos) > 1 else match.text, flush=True
            )
        if not match.text:
            complain(f"{video}: nothing was read: {match.reason}")
            failed |= bool(match.candidates)
        if chart and match.candidates:
            from lipread.phrases.charts import plot_closeness

            plot_closeness(match, chart)
    if failed:
        raise typer.Exit(1)
