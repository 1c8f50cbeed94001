from pathlib import Path
from typing import Annotated

import typer

from lipread.cli import options
from lipread.cli.terminal import Omissions, with_progress
from lipread.files import refuse_overwrite

app = typer.Typer(no_args_is_help=True, help="Pack or clear the crops that training keeps.")


@app.command()
def pack(
    manifests: Annotated[
        list[Path], typer.Argument(metavar="MANIFEST", help="Clips and their text.")
    ],
    out: Annotated[Path, typer.Option(metavar="FILE.lipcrops", help="The file to write.")],
    arch: options.Architecture = None,
    threads: options.Threads = None,
    force: options.Force = False,
) -> None:
    """Put crops and labels in one file, to train on another machine."""
    from lipread.corpus.pack import PACK_SUFFIX, Sources, write_pack
    from lipread.face.crop import LIPS_AND_CHIN

    if out.suffix.lower() != PACK_SUFFIX:
        raise typer.BadParameter(f"the name must end in {PACK_SUFFIX}", param_hint="--out")
    refuse_overwrite(out, force)
    crop = LIPS_AND_CHIN
    if arch:
        with options.train_extra():
            from lipread.training import networks
        crop = networks.find(arch).crop
    sources, omissions = Sources(manifests, crop), Omissions()
    cropped = with_progress(sources.crop(threads), len(sources), "Cropping")
    count = write_pack(out, omissions.sift(cropped), crop)
    print(f"{out}: {count} clips, {out.stat().st_size / 1e6:.1f} MB")
    omissions.exit_if_any()


@app.command()
def clear() -> None:
    """Delete every cached crop, feature and label."""
    from lipread.corpus.cache import cache_folder, clear_cache

    print(f"{cache_folder()}: {clear_cache() / 1e6:.1f} MB deleted")
