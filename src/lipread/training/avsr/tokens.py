"""Read the authors' list of word pieces: a piece and its number on each line."""

from pathlib import Path

from lipread.errors import ModelError
from lipread.files import read_text
from lipread.reading.alphabet import SPACE
from lipread.reading.pieces import UNKNOWN

MAX_BYTES = 10_000_000

_WORD_START = "\u2581"
_EXPECTED = "give the list of tokens, such as unigram5000_units.txt"


def read_tokens(path: Path) -> list[str]:
    """The pieces after <unk>, as a model's config has them."""
    if path.is_file() and path.stat().st_size > MAX_BYTES:
        raise ModelError(f"{path}: too large: {_EXPECTED}")
    if path.suffix == ".model":
        raise ModelError(f"{path}: a SentencePiece model: {_EXPECTED}")
    pieces: dict[int, str] = {}
    for number, line in enumerate(read_text(path, ModelError).splitlines(), 1):
        match line.split():
            case []:
                pass
            case [piece, id] if id.isdecimal() and len(id) < 10 and int(id) not in pieces:
                pieces[int(id)] = piece.lower().replace(_WORD_START, SPACE)
            case _:
                raise ModelError(
                    f"{path}: line {number} is not a piece and a new number: {_EXPECTED}"
                )
    numbers = range(UNKNOWN, UNKNOWN + len(pieces))
    if pieces.get(UNKNOWN) != "<unk>":
        raise ModelError(f"{path}: it does not start with '<unk> {UNKNOWN}': {_EXPECTED}")
    if missing := [number for number in numbers if number not in pieces]:
        raise ModelError(f"{path}: it has no token {missing[0]}")
    if not any(piece.startswith(SPACE) for piece in pieces.values()):
        raise ModelError(f"{path}: no piece starts a word with {_WORD_START}: download it again")
    return [pieces[number] for number in numbers[1:]]
