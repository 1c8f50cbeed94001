from pathlib import Path
from typing import Annotated

import typer

from lipread.cli import options
from lipread.cli.cache import gather
from lipread.cli.terminal import complain
from lipread.errors import GrammarError, LipreadError
from lipread.files import read_text, refuse_overwrite
from lipread.parallel import usable_cores


def train(
    manifests: Annotated[
        list[Path],
        typer.Argument(metavar="MANIFEST", help="Clips and their text, or packs of crops."),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The model folder to write.")],
    epochs: Annotated[int, typer.Option(min=1, metavar="N", help="Passes over the clips.")] = 200,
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
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="Seeds every random choice.")] = 0,
    threads: options.Threads = None,
    force: options.Force = False,
) -> None:
    """Train a model on labelled clips. The same command resumes a stopped run."""
    from lipread.reading.config import MODEL_FILES
    from lipread.reading.grammar import Grammar

    with options.train_extra():
        from lipread.training.recipe import Recipe, Settings

    for name in MODEL_FILES:
        refuse_overwrite(out / name, force)
    grammar_text = read_text(grammar, GrammarError) if grammar else None
    if grammar_text is not None:
        Grammar.parse(grammar_text, str(grammar))  # a mistake shows now, not after the cropping
    settings = Settings(
        epochs=epochs,
        seed=seed,
        threads=threads or usable_cores(),
        corpus=corpus or manifests[0].stem,
        grammar=grammar_text,
        notes=read_text(notes, LipreadError) if notes else "",
    )
    clips, failures = gather(manifests, threads)
    recipe = Recipe(clips, settings)
    for reason in recipe.unusable:
        complain(f"left out {reason}")
    recipe.train(out)
    print(f"{out}: {len(recipe.words)} words learned from {len(recipe.clips)} clips")
    if failures or recipe.unusable:
        raise typer.Exit(1)
