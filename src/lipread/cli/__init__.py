"""The `lipread` command. Each subcommand imports its work only when it runs."""

import glob
import os
import re
import signal
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from lipread.cli import (
    adapt,
    app,
    cache,
    corpus,
    crop,
    demo,
    evaluate,
    import_model,
    live,
    phrases,
    shape,
    synth,
    train,
    transcribe,
)
from lipread.cli.terminal import complain, standard_streams
from lipread.errors import LipreadError

root = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    app.app,
    demo.demo,
    transcribe.transcribe,
    live.live,
    crop.crop,
    shape.shape,
    synth.synth,
    evaluate.evaluate,
    train.train,
    adapt.adapt,
    import_model.import_model,
):
    root.command()(command)
root.add_typer(phrases.app, name="phrases")
root.add_typer(corpus.app, name="corpus")
root.add_typer(cache.app, name="cache")


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"lipread {version('lipread')}")
        raise typer.Exit


@root.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Turn silent video of a face into text, offline."""
    # The pictures that OpenCV gets are small, and its threads only get in the way of ours.
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")


def _with_files_marked(arguments: list[str]) -> list[str]:
    """A pattern such as *.mp4 may give -clip.mp4, which is a file and no option."""
    end = arguments.index("--") if "--" in arguments else len(arguments)
    return [
        f"./{each}" if re.fullmatch(r"-[^=]*\.\w+", each) and os.path.exists(each) else each
        for each in arguments[:end]
    ] + arguments[end:]


def _expand_wildcards(paths: Iterable[str | Path]) -> list[str | Path]:
    """Return the paths, with each pattern of * and ? replaced by its matches, if it has any."""
    expanded: list[str | Path] = []
    for path in paths:
        pattern = str(path).replace("[", "[[]")  # brackets are common in names
        matches = [] if os.path.lexists(path) else sorted(glob.glob(pattern, recursive=True))
        expanded += map(type(path), matches) if matches else [path]
    return expanded


def _accept_wildcards(command: object) -> None:
    """Expand wildcards in each argument that takes several paths, in every subcommand.

    Windows' shells leave that to the program. Typer would also expand the text of a phrase.
    """
    for parameter in getattr(command, "params", []):
        if parameter.nargs == -1:
            parameter.callback = lambda context, parameter, paths: _expand_wildcards(paths)
    for subcommand in getattr(command, "commands", {}).values():
        _accept_wildcards(subcommand)


def _tidy_up_when_terminated() -> None:
    """Have `kill` and a closed terminal unwind the stack, which removes unfinished files."""
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    # Windows has no SIGHUP, and nohup ignores it. The server stops in its own way on SIGTERM.
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:
        signal.signal(signal.SIGHUP, lambda number, frame: signal.raise_signal(signal.SIGTERM))


def main() -> None:
    _tidy_up_when_terminated()
    command = typer.main.get_command(root)
    _accept_wildcards(command)
    try:
        with standard_streams():
            command(_with_files_marked(sys.argv[1:]), prog_name="lipread")
    except BrokenPipeError:  # the reader has left, as `head` does
        sys.exit(1)
    except (LipreadError, OSError) as error:
        complain(error)
        sys.exit(1)
