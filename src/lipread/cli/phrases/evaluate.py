import json
from pathlib import Path
from typing import Annotated

import typer

from lipread.cli import options
from lipread.cli.terminal import complain, with_progress


def evaluate(
    source: options.TakeSource,
    takes: Annotated[
        list[int] | None,
        typer.Option(
            min=1, metavar="N", help="Takes to enrol. Repeatable. [default: 1, 2, 3 and 5]"
        ),
    ] = None,
    draws: Annotated[
        int, typer.Option(min=1, max=1000, metavar="N", help="Random choices of those takes.")
    ] = 50,
    test: Annotated[
        Path | None,
        typer.Option(
            metavar="SOURCE", help="Enrol every take in one book, and read these instead."
        ),
    ] = None,
    language: options.Language = "",
    mouth: options.Mouth = False,
    method: options.Method = None,
    encoder: options.Encoder = None,
    as_json: options.FiguresAsJson = False,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also draw them: .png, .svg or .pdf.")
    ] = None,
    threads: options.Threads = None,
    force: options.Force = False,
) -> None:
    """Measure accuracy by number of takes, and confusions."""
    if test and takes:
        raise typer.BadParameter("give either --takes or --test")
    options.check_output(plot, "--plot", options.PLOTS, force)
    from lipread.phrases import report
    from lipread.phrases.evaluation import Evaluation

    model = options.open_encoder(encoder, threads)
    evaluation = Evaluation(source, test, method, language, mouth, threads, with_progress, model)
    for failure in evaluation.failures:
        complain(failure)
    tallies = evaluation.run(sorted(set(takes or (1, 2, 3, 5))), draws)
    print(
        json.dumps(report.as_json(tallies), ensure_ascii=False)
        if as_json
        else report.as_tables(tallies)
    )
    for phrase in evaluation.unread(tallies):
        complain(f"{phrase} has too few takes to be read, and was only a rival")
    if plot:
        from lipread.phrases.charts import plot_evaluation

        plot_evaluation(tallies, plot)
    if evaluation.failures:
        raise typer.Exit(1)
