from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from lipread.cli import options
from lipread.cli.terminal import complain, progress_bar
from lipread.errors import LipreadError
from lipread.files import distinct_stems, refuse_overwrite, written_whole
from lipread.parallel import cores_for_each, stream_each

if TYPE_CHECKING:
    from lipread.reading.transcript import Part, Transcript


def transcribe(
    videos: Annotated[
        list[str], typer.Argument(metavar="VIDEO", help="Video files, or folders of frames.")
    ],
    model: options.ModelName = None,
    grammar: options.GrammarFile = None,
    decoder: options.DecoderName = None,
    no_decline: options.NoDecline = False,
    mouth: options.Mouth = False,
    face: options.Face = None,
    fps: options.Fps = 25.0,
    output_format: Annotated[
        Literal["txt", "json", "srt", "vtt", "tsv"],
        typer.Option(help="json and tsv give each word's times and probability."),
    ] = "txt",
    output_dir: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Write a file for each video, instead of printing."),
    ] = None,
    threads: options.Threads = None,
    device: options.Device = "cpu",
    force: options.Force = False,
) -> None:
    """Read what is said in each video."""
    if output_format in ("srt", "vtt") and len(videos) > 1 and not output_dir:
        raise typer.BadParameter("subtitles for several videos need --output-dir")
    from lipread.face.footage import Footage
    from lipread.reading.formats import HEADERS, Printer, render
    from lipread.reading.transcript import OUTSIDE_GRAMMAR, UNSURE

    cores = cores_for_each(len(videos), threads)
    reader = options.open_reader(model, grammar, decoder, no_decline, device, cores)
    stems, header = distinct_stems(videos), HEADERS.get(output_format, "")

    def footage_of(index: int) -> Footage:
        return Footage(videos[index], mouth, fps, face, progress=partial(advance, index))

    def read(index: int) -> Iterator[str | Transcript]:
        """The output in pieces, and then the transcript."""
        footage, printer = footage_of(index), Printer(output_format, videos[index], len(videos) > 1)
        parts: list[Part] = []
        for turn in reader.turns(footage):
            parts += turn
            yield printer.add(turn, footage.shows_several)
        transcript = reader.transcript(parts, footage)
        yield printer.finish(transcript)
        yield transcript

    def read_to_file(index: int) -> Iterator[str | Transcript]:
        target = Path(output_dir or "", f"{stems[index]}.{output_format}")
        refuse_overwrite(target, force)
        transcript = reader.read(footage := footage_of(index))
        if output_format == "json" or not transcript.failure:
            with written_whole(target) as scratch:
                text = render(transcript, output_format, videos[index], footage.shows_several)
                scratch.write_text(text, "utf-8", "backslashreplace")
        yield transcript

    failed, reasons, unprinted = False, set[str](), "" if output_dir else header
    streams = stream_each(read_to_file if output_dir else read, range(len(videos)), threads)
    with progress_bar(len(videos), "Reading") as advance, closing(streams):
        for index, results in enumerate(streams):
            for result in results:
                if isinstance(result, LipreadError):
                    complain(f"{videos[index]}: {result}")
                    failed = True
                elif not isinstance(result, str):
                    _explain(videos[index], result, each_gap=output_format != "json")
                    reasons.update(gap.reason for gap in result.unread)
                    failed |= bool(result.failure)
                elif result:
                    print(unprinted + result, end="", flush=True)
                    unprinted = ""
            advance(index, 1)
    if not failed:
        print(unprinted, end="")
    if reasons & {OUTSIDE_GRAMMAR, UNSURE}:
        complain(reader.scope)
    if failed:
        raise typer.Exit(1)


def _explain(video: str, transcript: Transcript, each_gap: bool) -> None:
    """Say why nothing was read, and list the unread stretches unless that has said it all."""
    gaps, failure = transcript.unread, transcript.failure
    if failure:
        complain(f"{video}: nothing was read: {failure}")
    if each_gap and any(gap.reason != failure for gap in gaps):
        is_one_face = {part.face for part in transcript.parts} <= {None, 0}
        for gap in gaps:
            whose = "" if is_one_face or gap.face is None else f" of face {gap.face}"
            complain(f"{video}: {gap.start:.2f} to {gap.end:.2f} s{whose} is unread: {gap.reason}")
