"""The one spelling of text that training, grammars and scoring share."""

import unicodedata

JOINERS = "\u200c\u200d"  # invisible, but Persian and Indic words need them

_INSIDE_WORDS = "'" + JOINERS


def words_of(text: str) -> list[str]:
    """Lower-case words in any script, without punctuation, symbols or invisible characters."""
    text = unicodedata.normalize("NFKC", text).lower().replace("\u2019", "'")
    tokens = unicodedata.normalize("NFKC", "".join(map(_plain, text))).split()
    return [word for token in tokens if (word := token.strip(_INSIDE_WORDS))]


def _plain(character: str) -> str:
    category = unicodedata.category(character)
    if character in _INSIDE_WORDS or category[0] in "LMN":
        return character
    return "" if category == "Cf" and character != "\u200b" else " "
