import csv
import json
import sys
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from lipread.cli import options
from lipread.cli.terminal import complain, with_progress
from lipread.errors import LipreadError
from lipread.parallel import usable_cores


def adapt(
    manifest: Annotated[
        Path | None, typer.Argument(metavar="MANIFEST", help="One person's clips and their text.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The model folder to write.")
    ] = None,
    prompts: Annotated[
        int | None,
        typer.Option(
            min=1, max=1000, metavar="N", help="Only print a manifest of N sentences to film."
        ),
    ] = None,
    model: options.ModelName = None,
    threads: options.Threads = None,
    as_json: options.FiguresAsJson = False,
    force: options.Force = False,
) -> None:
    """Tune a model to one person, from about 20 sentences."""
    if prompts and not (manifest or out):
        _print_prompts(model, prompts)
    elif manifest and out and not prompts:
        _tune(manifest, out, model, threads or usable_cores(), as_json, force)
    else:
        raise typer.BadParameter("give either MANIFEST and --out, or --prompts")


def _print_prompts(name: str | None, count: int) -> None:
    from lipread.reading.model import Model
    from lipread.reading.prompts import propose_prompts

    model = Model(name)
    if not model.config.words:
        model.refuse_unless_tunable()
    sentences = islice(propose_prompts(model.grammar, list(model.config.words)), count)
    table = csv.writer(sys.stdout, lineterminator="\n")
    table.writerow(["video", "text"])
    table.writerows([f"{number:02}.mp4", text] for number, text in enumerate(sentences, 1))


def _tune(
    manifest: Path, out: Path, model: str | None, threads: int, as_json: bool, force: bool
) -> None:
    from lipread.corpus.manifest import read_manifest
    from lipread.reading.reader import load_model

    options.check_model_output(out, force)
    base, clips = load_model(model), read_manifest(manifest)
    with options.train_extra():
        from lipread.training.adapt import Adaptation

    adaptation = Adaptation(base, clips, threads)
    for reason in adaptation.unusable:
        complain(f"left out {reason}")
    outcome = adaptation.run(out, with_progress)
    print(json.dumps(asdict(outcome) | {"refusal": outcome.refusal}) if as_json else outcome)
    if outcome.refusal:
        raise LipreadError(f"no model was written: {outcome.refusal}")
    if not as_json:
        print(f"{out}: tuned on {outcome.tuned_on} clips")
    if adaptation.unusable:
        raise typer.Exit(1)
