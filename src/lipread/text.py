"""The one spelling of text that training, grammars and scoring share."""

import unicodedata


def words_of(text: str) -> list[str]:
    """Lower-case words in any script, with no punctuation or symbols but inner apostrophes."""
    text = unicodedata.normalize("NFKC", text).lower().replace("\u2019", "'")
    kept = (c if c == "'" or unicodedata.category(c)[0] not in "PS" else " " for c in text)
    return [word for token in "".join(kept).split() if (word := token.strip("'"))]
