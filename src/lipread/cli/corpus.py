from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from lipread.cli import options
from lipread.cli.terminal import Omissions, complain, progress_bar, with_progress
from lipread.errors import CorpusError, VideoError
from lipread.files import read_text, refuse_overwrite, written_whole

if TYPE_CHECKING:
    from lipread.corpus.manifest import Clip

app = typer.Typer(no_args_is_help=True, help="Make a manifest to train or evaluate on.")

Manifest = Annotated[
    Path, typer.Option("--out", metavar="FILE.jsonl", help="The manifest to write.")
]


@app.command()
def grid(
    sources: Annotated[
        list[Path],
        typer.Argument(metavar="SOURCE", help="GRID's zips, or folders of them or of clips."),
    ],
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="For the manifests, the grammar and unzipped files.")
    ],
    split: Annotated[
        Literal["unseen", "overlapped", "lipsynclite"] | None,
        typer.Option(help="A split from the literature. [default: unseen]"),
    ] = None,
    test_talkers: Annotated[
        str | None, typer.Option(metavar="NAMES", help="Instead, test on these, such as s4,s34.")
    ] = None,
    test_list: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Instead, test on the clips that this names."),
    ] = None,
    seed: options.Seed = 0,
    force: options.Force = False,
) -> None:
    """Split the GRID corpus into train, dev and test manifests."""
    from lipread.corpus.recipes import grid, grid_splits

    if sum(each is not None for each in (split, test_talkers, test_list)) > 1:
        raise typer.BadParameter("give only one of --split, --test-talkers and --test-list")
    paths = [out / f"{name}.jsonl" for name in grid_splits.Split._fields]
    for path in (*paths, out / "grammar.txt"):
        refuse_overwrite(path, force)
    names = grid_splits.names_in(read_text(test_list, CorpusError)) if test_list else None
    if names == set():
        raise CorpusError(f"{test_list}: it names no GRID clip, such as bbaf2n")
    omissions = Omissions()
    clips = list(omissions.sift(grid.find_clips(sources, out, with_progress)))
    if names:
        parts = grid_splits.by_names(clips, names, seed)
        if absent := len(names - {clip.video.stem.lower() for clip in clips}):
            complain(f"{absent} of the {len(names)} clips in {test_list} are not here")
    elif split == "overlapped":
        parts = grid_splits.overlapped(clips, seed)
    elif split == "lipsynclite":
        parts = grid_splits.lipsynclite(clips, seed)
    else:
        talkers = (
            grid_splits.talkers_in(test_talkers) if test_talkers else grid_splits.UNSEEN_TALKERS
        )
        parts = grid_splits.by_talkers(clips, talkers, seed)
        if missing := [t for t in talkers if t not in {clip.speaker for clip in parts.test}]:
            complain(f"these test talkers are not here: {', '.join(missing)}")
    with written_whole(out / "grammar.txt") as scratch:
        scratch.write_text(grid.GRAMMAR)
    for path, part in zip(paths, parts, strict=True):
        _write(path, part)
    omissions.exit_if_any()


@app.command()
def folders(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="It is searched at any depth.")],
    out: Manifest,
    labels: Annotated[
        Literal["folders", "files"] | None,
        typer.Option(help="Where the text is. [default: in files, if any video has one beside it]"),
    ] = None,
    speakers: Annotated[
        bool, typer.Option("--speakers", help="The first folders are named after who speaks.")
    ] = False,
    language: options.Language = "",
    mouth: options.Mouth = False,
    force: options.Force = False,
) -> None:
    """List videos that their folders or subtitles label.

    Give a folder for each label, or a .txt, .srt or .vtt beside each video.
    """
    from lipread.corpus.recipes.folders import find_clips

    options.check_output(out, "--out", (".jsonl",), force)
    omissions = Omissions()
    clips = omissions.sift(find_clips(folder, labels, speakers, language.lower()))
    _write(out, [replace(clip, mouth=mouth) for clip in clips])
    omissions.exit_if_any()


@app.command()
def speech(
    sources: Annotated[
        list[Path], typer.Argument(metavar="VIDEO", help="Videos with sound, or folders of them.")
    ],
    out: Manifest,
    whisper: Annotated[
        str, typer.Option(metavar="MODEL", help="A folder, or hf:owner/name to download one.")
    ] = "hf:openai/whisper-small",
    language: options.Language = "",
    speaker: Annotated[str, typer.Option(metavar="NAME", help="Who speaks in them all.")] = "",
    threads: options.Threads = None,
    force: options.Force = False,
) -> None:
    """Label speech from its sound, with Whisper on this machine."""
    from lipread.corpus.listing import videos_in
    from lipread.corpus.recipes.speech import label

    options.check_output(out, "--out", (".jsonl",), force)
    videos, clips, omissions = videos_in(sources), [], Omissions()
    with options.train_extra():
        from lipread.training.hardware import Hardware
        from lipread.training.whisper import Whisper

    listen = Whisper(whisper, language.lower(), Hardware(threads))
    with progress_bar(len(videos), "Labelling") as advance:
        for index, video in enumerate(videos):
            try:
                labelled = label(video, listen, speaker.lower(), partial(advance, index))
            except VideoError as error:
                omissions.add(f"{video}: {error}")
                continue
            clips += labelled.clips
            for reason, seconds in labelled.passed_over.items():
                complain(f"{video}: passed over {seconds:.1f} s in which {reason}")
    _write(out, clips)
    omissions.exit_if_any()


def _write(path: Path, clips: list[Clip]) -> None:
    from lipread.corpus.manifest import write_manifest

    if not clips:
        raise CorpusError("no clip is left to list")
    write_manifest(path, clips)
    counts = {
        "clip": len(clips),
        "different text": len({clip.text for clip in clips}),
        "talker": len({clip.speaker for clip in clips} - {""}),
        "alignment": sum(bool(clip.alignment) for clip in clips),
        "model-made label": sum(bool(clip.labelled_by) for clip in clips),
    }
    print(f"{path}: " + ", ".join(f"{n} {what}{'s' * (n > 1)}" for what, n in counts.items() if n))
