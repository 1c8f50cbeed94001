"""The model card: what a model can read, and what it learned from."""

import textwrap

from lipread.reading.config import GRAMMAR_FILE, ModelConfig


def write_card(config: ModelConfig, parameters: int, epochs: int, seed: int, notes: str) -> str:
    order = (
        f"in the sentences that `{GRAMMAR_FILE}` allows" if config.has_grammar else "in any order"
    )
    data = "; ".join(
        f"{data.clips} clips of {data.corpus} (talkers: {', '.join(data.talkers) or 'not named'})"
        for data in config.trained_on
    )
    paragraphs = [
        f"This lipread model reads these {len(config.words)} words, {order}, and no others:",
        ", ".join(config.words),
        f"It is the `{config.architecture}` network, with {parameters:,} parameters, trained for "
        f"{epochs} epochs with seed {seed} on {data}.",
    ]
    wrapped = [textwrap.fill(paragraph, 100) for paragraph in paragraphs]
    return "\n\n".join(["# Model card", *wrapped, notes]).strip() + "\n"


def write_personal_card(base_card: str, clips: int, check: str) -> str:
    """The first card goes along, since it holds the credits."""
    paragraph = (
        f"This lipread model was tuned to one person on {clips} clips. {check} It may read other "
        "people less well than the model that it started from, whose card follows."
    )
    quoted = textwrap.indent(base_card, "> ", predicate=bool)
    return f"# Model card\n\n{textwrap.fill(paragraph, 100)}\n\n{quoted}"
