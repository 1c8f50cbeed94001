"""Lists of phrases to record, for someone starting a book."""

from lipread.phrases.phrase import Phrase
from lipread.runtime import ASSETS

_FOLDER = ASSETS / "starters"  # NAME.LANGUAGE.txt, with a phrase on each line


def starter_lists() -> dict[str, list[Phrase]]:
    lists = {}
    for path in sorted(_FOLDER.glob("*.txt")):
        name, language = path.stem.split(".")
        lists[name] = [Phrase(text, language) for text in path.read_text("utf-8").splitlines()]
    return lists
