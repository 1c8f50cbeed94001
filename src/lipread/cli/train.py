from pathlib import Path
from typing import Annotated, Literal

import typer

from lipread.cli import options
from lipread.cli.terminal import complain, with_progress

_OWN = "[default: the network's]"


def train(
    manifests: Annotated[
        list[Path],
        typer.Argument(metavar="MANIFEST", help="Clips and their text, or packs of crops."),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The model folder to write.")],
    dev: Annotated[
        list[Path] | None,
        typer.Option(metavar="MANIFEST", help="Clips that score each epoch, and choose the best."),
    ] = None,
    hold_out: Annotated[
        float,
        typer.Option(
            min=0, max=0.5, metavar="SHARE", help="Take dev clips from the training clips."
        ),
    ] = 0.0,
    test: Annotated[
        Path | None, typer.Option(metavar="MANIFEST", help="Clips that score the finished model.")
    ] = None,
    arch: options.Architecture = None,
    width: Annotated[
        float | None,
        typer.Option(
            min=0.01, max=8, metavar="SCALE", help="Of the network's layers. [default: 1]"
        ),
    ] = None,
    start_from: Annotated[
        str | None,
        typer.Option("--from", metavar="MODEL", help="Fine-tune this model, onto any words."),
    ] = None,
    backbone: Annotated[
        str | None,
        typer.Option(metavar="MODEL", help=f"Frozen weights: a folder or hf:owner/name. {_OWN}"),
    ] = None,
    units: Annotated[
        Literal["words", "characters"] | None, typer.Option(help=f"Learn these, by CTC. {_OWN}")
    ] = None,
    epochs: Annotated[
        int | None, typer.Option(min=1, metavar="N", help=f"Passes over the clips. {_OWN}")
    ] = None,
    batch_size: Annotated[
        int | None, typer.Option(min=1, metavar="N", help=f"Over all processes. {_OWN}")
    ] = None,
    rate: Annotated[
        float | None,
        typer.Option(min=1e-9, metavar="NUMBER", help=f"The highest learning rate. {_OWN}"),
    ] = None,
    augment: Annotated[bool | None, typer.Option(help=f"Vary the clips. {_OWN}")] = None,
    no_alignments: Annotated[
        bool, typer.Option("--no-alignments", help="Pass over the clips' alignment files.")
    ] = False,
    grammar: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The sentences that the model will read.")
    ] = None,
    corpus: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="What to call the data. [default: the manifest's name]"),
    ] = None,
    notes: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Markdown for the model card, such as credits."),
    ] = None,
    seed: options.Seed = 0,
    threads: options.Threads = None,
    force: options.Force = False,
    restart: Annotated[
        bool, typer.Option("--restart", help="Drop a stopped run, instead of resuming it.")
    ] = False,
) -> None:
    """Train a model on labelled clips. The same command resumes a stopped run."""
    options.keep_numpy_to_one_thread()
    with options.train_extra():
        from lipread.training import run
        from lipread.training.hardware import Hardware
        from lipread.training.settings import Settings

    settings = Settings(
        train=manifests,
        dev=dev or [],
        hold_out=hold_out,
        test=test,
        architecture=arch,
        width=width,
        start_from=start_from,
        backbone=backbone,
        units=units,
        epochs=epochs,
        batch_size=batch_size,
        rate=rate,
        augment=augment,
        alignments=not no_alignments,
        grammar=grammar,
        corpus=corpus,
        notes=notes,
        seed=seed,
        force=force,
        restart=restart,
    )
    if outcome := run.train(settings, out, Hardware(threads), with_progress, complain):
        print(f"{out}: {outcome.words} words learned from {outcome.clips} clips")
        if outcome.test:
            from lipread.corpus.report import render_table  # which needs PyAV, as a pack does not

            print(render_table(outcome.test))
        if outcome.left_out:
            raise typer.Exit(1)
