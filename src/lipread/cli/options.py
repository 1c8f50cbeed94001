"""Options that several commands share."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from lipread.errors import HOW_TO_GET_TRAINING, LipreadError
from lipread.files import refuse_overwrite
from lipread.parallel import cores_for_each

if TYPE_CHECKING:
    from lipread.reading.model import Model
    from lipread.reading.reader import Reader

ModelName = Annotated[
    str | None,
    typer.Option(
        "--model", metavar="MODEL", help="A folder, or hf:owner/name. [default: the bundled grid]"
    ),
]
GrammarFile = Annotated[
    Path | None,
    typer.Option("--grammar", metavar="FILE", help="Read these sentences instead of the model's."),
]
DecoderName = Annotated[
    Literal["greedy", "beam", "grammar"] | None,
    typer.Option(
        "--decoder", help="The search. [default: grammar where there is one, else the model's]"
    ),
]
NoDecline = Annotated[
    bool, typer.Option("--no-decline", help="Give the best guess even where it is probably wrong.")
]
Mouth = Annotated[bool, typer.Option("--mouth", help="The video is already a crop of the mouth.")]
Face = Annotated[
    int | None,
    typer.Option("--face", min=0, metavar="N", help="Only this face, of several. The first is 0."),
]
Fps = Annotated[
    float, typer.Option("--fps", min=1, max=1000, metavar="RATE", help="Of a folder of frames.")
]
Device = Annotated[
    Literal["cpu", "cuda", "tensorrt", "coreml"],
    typer.Option("--device", help="Where the model's network runs."),
]
Threads = Annotated[
    int | None, typer.Option("--threads", min=1, metavar="N", help="Cores to use. [default: all]")
]
Seed = Annotated[int, typer.Option("--seed", min=0, metavar="N", help="Seeds every random choice.")]
Architecture = Annotated[
    str | None,
    typer.Option(
        "--arch",
        metavar="NAME",
        help="The network, such as lipsynclite, conv3d-bilstm or resnet50-lstm. [default: compact]",
    ),
]
Force = Annotated[bool, typer.Option("--force", help="Replace output that already exists.")]
FiguresAsJson = Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")]
Book = Annotated[Path, typer.Argument(metavar="BOOK", help="A phrase book, such as ward.lipbook.")]
Takes = Annotated[
    list[str], typer.Argument(metavar="VIDEO", help="Video files, folders of frames or pictures.")
]
TakeSource = Annotated[
    Path,
    typer.Argument(
        metavar="SOURCE", help="A manifest, a folder with a folder for each phrase, or a book."
    ),
]
Language = Annotated[
    str,
    typer.Option("--language", metavar="TAG", help="A language, such as en or ceb."),
]
Method = Annotated[
    Literal["dtw", "pca-rbf"] | None,
    typer.Option(
        "--method", help="The matcher. Adding takes keeps it. [default: the book's, or dtw]"
    ),
]

Encoder = Annotated[
    str | None,
    typer.Option(
        "--encoder", metavar="MODEL", help="Match phrases by this model's view of the lips."
    ),
]

PLOTS = (".png", ".svg", ".pdf")


def check_output(path: Path | None, option: str, suffixes: tuple[str, ...], force: bool) -> None:
    if path and path.suffix.lower() not in suffixes:
        raise typer.BadParameter(f"the name must end in {', '.join(suffixes)}", param_hint=option)
    if path:
        refuse_overwrite(path, force)


def check_model_output(folder: Path, force: bool) -> None:
    from lipread.reading.config import MODEL_FILES

    for name in MODEL_FILES:
        refuse_overwrite(folder / name, force)


def keep_numpy_to_one_thread() -> None:
    """Before NumPy loads. Our matrices are small, and its threads cost more than they save."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@contextmanager
def train_extra(work: str = "training") -> Iterator[None]:
    """Around imports that a plain install cannot make."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise LipreadError(f"{work} needs {error.name}: {HOW_TO_GET_TRAINING}") from error


def open_encoder(name: str | None, threads: int | None, takes: int = sys.maxsize) -> Model | None:
    from lipread.reading.model import Model

    return None if name is None else Model(name, threads=cores_for_each(takes, threads))


def open_reader(
    model: str | None,
    grammar: Path | None,
    decoder: str | None,
    no_decline: bool,
    device: str,
    threads: int | None = None,
) -> Reader:
    if grammar and decoder in ("greedy", "beam"):
        raise typer.BadParameter(
            f"the {decoder} decoder follows no grammar", param_hint="--grammar"
        )
    from lipread.reading.reader import load_model

    return load_model(
        model,
        grammar=grammar,
        decoder=decoder,
        decline=not no_decline,
        device=device,
        threads=threads,
    )
