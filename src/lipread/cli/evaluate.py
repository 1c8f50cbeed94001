import json
from pathlib import Path
from typing import Annotated

import typer

from lipread.cli import options
from lipread.cli.terminal import complain, with_progress
from lipread.files import refuse_overwrite, written_whole
from lipread.parallel import cores_for_each


def evaluate(
    manifest: Annotated[Path, typer.Argument(metavar="MANIFEST", help="Clips and their text.")],
    model: options.ModelName = None,
    grammar: options.GrammarFile = None,
    decoder: options.DecoderName = None,
    no_decline: options.NoDecline = False,
    as_json: options.FiguresAsJson = False,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="Also write a page with the details.")
    ] = None,
    threads: options.Threads = None,
    device: options.Device = "cpu",
    force: options.Force = False,
) -> None:
    """Measure word and character error rates on labelled clips."""
    from lipread.corpus.evaluation import Evaluation, read_clips
    from lipread.corpus.manifest import read_manifest
    from lipread.corpus.report import render_report, render_table

    if report:
        refuse_overwrite(report, force)
    clips = read_manifest(manifest)
    cores = cores_for_each(len(clips), threads)
    reader = options.open_reader(model, grammar, decoder, no_decline, device, cores)
    results = list(with_progress(read_clips(reader, clips, threads), len(clips), "Reading"))
    for result in results:
        if result.error:
            complain(f"{result.clip.video}: {result.error}")
    evaluation = Evaluation.of(results, reader.model.config)
    print(
        json.dumps(evaluation.as_dict(), ensure_ascii=False)
        if as_json
        else render_table(evaluation)
    )
    if report:
        page = render_report(
            evaluation, reader.model.config.crop, f"{reader.model.folder.name} on {manifest.name}"
        )
        with written_whole(report) as scratch:
            scratch.write_text(page, "utf-8", "backslashreplace")
    if evaluation.failed:
        raise typer.Exit(1)
