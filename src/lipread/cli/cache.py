from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lipread.cli import options
from lipread.cli.terminal import complain, with_progress
from lipread.errors import CorpusError, LipreadError
from lipread.files import refuse_overwrite

if TYPE_CHECKING:
    from lipread.corpus.pack import CroppedClip

app = typer.Typer(no_args_is_help=True, help="Pack or clear the crops that training keeps.")


@app.command()
def pack(
    manifests: Annotated[
        list[Path], typer.Argument(metavar="MANIFEST", help="Clips and their text.")
    ],
    out: Annotated[Path, typer.Option(metavar="FILE.lipcrops", help="The file to write.")],
    threads: options.Threads = None,
    force: options.Force = False,
) -> None:
    """Put crops and labels in one small file, to train from on another machine."""
    from lipread.corpus.pack import PACK_SUFFIX, write_pack
    from lipread.face.crop import LIPS_AND_CHIN

    if out.suffix.lower() != PACK_SUFFIX:
        raise typer.BadParameter(f"the name must end in {PACK_SUFFIX}", param_hint="--out")
    refuse_overwrite(out, force)
    clips, failures = gather(manifests, threads)
    write_pack(out, clips, LIPS_AND_CHIN)
    print(f"{out}: {len(clips)} clips, {out.stat().st_size / 1e6:.1f} MB")
    if failures:
        raise typer.Exit(1)


@app.command()
def clear() -> None:
    """Delete every cached crop."""
    from lipread.corpus.cache import cache_folder, clear_cache

    print(f"{cache_folder()}: {clear_cache() / 1e6:.1f} MB deleted")


def gather(sources: list[Path], threads: int | None) -> tuple[list["CroppedClip"], int]:
    """The usable clips of some manifests and packs, and how many others were named as unusable."""
    from lipread.corpus.manifest import read_manifest
    from lipread.corpus.pack import PACK_SUFFIX, crop_clips, read_pack
    from lipread.face.crop import LIPS_AND_CHIN

    packs = [path for path in sources if path.suffix.lower() == PACK_SUFFIX]
    listed = [clip for path in sources if path not in packs for clip in read_manifest(path)]
    clips = [clip for path in packs for clip in read_pack(path, LIPS_AND_CHIN)]
    failures = 0
    for result in with_progress(
        crop_clips(listed, LIPS_AND_CHIN, threads), len(listed), "Cropping"
    ):
        if isinstance(result, LipreadError):
            complain(f"left out {result}")
            failures += 1
        else:
            clips.append(result)
    if not clips:
        raise CorpusError("none of the clips can be used")
    return clips, failures
