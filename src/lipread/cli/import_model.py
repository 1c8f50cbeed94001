from pathlib import Path
from typing import Annotated

import typer

from lipread.cli import options
from lipread.cli.terminal import complain, with_progress


def import_model(
    checkpoint: Annotated[
        Path,
        typer.Argument(metavar="CHECKPOINT", help="Such as vsr_trlrs2lrs3vox2avsp_base.pth."),
    ],
    tokens: Annotated[
        Path, typer.Option(metavar="FILE", help="Its word pieces: unigram5000_units.txt.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The model folder to write.")],
    int8: Annotated[
        bool, typer.Option("--int8", help="Smaller and faster, at an unmeasured cost in accuracy.")
    ] = False,
    force: options.Force = False,
) -> None:
    """Make a model for free English from an Auto-AVSR checkpoint."""
    options.check_model_output(out, force)
    with options.train_extra("importing"):
        from lipread.training.avsr import importing

    imported = importing.import_model(checkpoint, tokens, out, int8, with_progress)
    print(f"{out}: {imported.parameters:,} parameters in {'int8' if int8 else 'float32'}")
    print(imported)
    complain(f"the checkpoint's terms apply: treat it as non-commercial. See {out / 'README.md'}")
