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
