from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from lipread.cli import options
from lipread.cli.terminal import complain
from lipread.errors import LipreadError
from lipread.files import distinct_stems, refuse_overwrite, written_whole
from lipread.parallel import attempt_each

if TYPE_CHECKING:
    from lipread.reading.transcript import Transcript


def transcribe(
    videos: Annotated[
        list[str], typer.Argument(metavar="VIDEO", help="Video files, or folders of frames.")
    ],
    model: options.ModelName = None,
    grammar: options.GrammarFile = None,
    decoder: options.DecoderName = None,
    no_decline: options.NoDecline = False,
    mouth: options.Mouth = False,
    output_format: Annotated[
        Literal["txt", "json", "srt", "vtt", "tsv"],
        typer.Option(help="json and tsv give each word's times and probability."),
    ] = "txt",
    output_dir: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Write a file for each video, instead of printing."),
    ] = None,
    threads: options.Threads = None,
    force: options.Force = False,
) -> None:
    """Read what is said in each video."""
    subtitles = output_format in ("srt", "vtt")
    if subtitles and len(videos) > 1 and not output_dir:
        raise typer.BadParameter("subtitles for several videos need --output-dir")
    from lipread.reading.formats import render, render_among_others
    from lipread.reading.transcript import OUTSIDE_GRAMMAR, UNSURE

    reader = options.open_reader(model, grammar, decoder, no_decline)
    targets = [output_dir and output_dir / f"{s}.{output_format}" for s in distinct_stems(videos)]

    def has_output(transcript: "Transcript") -> bool:
        return output_format == "json" or not transcript.failure

    def read(index: int) -> "Transcript":
        video, target = videos[index], targets[index]
        if target:
            refuse_overwrite(target, force)
        transcript = reader.transcribe(video, mouth=mouth)
        if target and has_output(transcript):
            with written_whole(target) as scratch:
                text = render(transcript, output_format, video)
                scratch.write_text(text, "utf-8", "backslashreplace")
        return transcript

    failures = printed = 0
    reasons: set[str] = set()
    for video, result in zip(videos, attempt_each(read, range(len(videos)), threads), strict=True):
        if isinstance(result, LipreadError):
            complain(f"{video}: {result}")
            failures += 1
            continue
        reasons.update(gap.reason for gap in result.unread)
        if not output_dir and has_output(result):
            if len(videos) == 1:
                print(render(result, output_format, video), end="")
            else:
                print(
                    render_among_others(result, output_format, video, not printed),
                    end="",
                    flush=True,
                )
            printed += 1
        if result.failure:
            complain(f"{video}: nothing was read: {result.failure}")
            failures += 1
        elif output_format != "json":
            for gap in result.unread:
                complain(f"{video}: {gap.start:.2f} to {gap.end:.2f} s is unread: {gap.reason}")
    if reasons & {OUTSIDE_GRAMMAR, UNSURE}:
        complain(reader.scope)
    if failures:
        raise typer.Exit(1)
