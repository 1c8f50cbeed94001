"""The model card: what a model can read, what it learned from, and how well."""

import textwrap
from typing import TYPE_CHECKING

from lipread.corpus.evaluation import Evaluation
from lipread.reading.config import GRAMMAR_FILE, ModelConfig, TrainingData
from lipread.training.journal import CURVES_FILE, LOG_FILE, Epoch

if TYPE_CHECKING:
    from lipread.training.course import Course

_MOST_LISTED = 300


def write_card(
    course: Course,
    config: ModelConfig,
    history: list[Epoch],
    best: Epoch,
    test: Evaluation | None,
) -> str:
    network, recipe = course.network, course.recipe
    parameters = sum(parameter.numel() for parameter in network.parameters())
    width = f" at width {config.width:g}" * (config.width != 1)
    opening = [
        *_scope(config),
        f"It is the `{config.architecture}` network{width}, with {parameters:,} parameters, "
        f"trained for {len(history)} epochs with seed {course.settings.seed} on "
        f"{_data(config.trained_on[-1])}.",
    ]
    if earlier := "; ".join(map(_data, config.trained_on[:-1])):
        opening.append(f"It started from a model that had learned from {earlier}.")
    elif backbone := course.settings.backbone or network.pretrained:
        source = backbone if backbone == network.pretrained else "a model chosen by --backbone"
        opening.append(f"Its frozen backbone is {source}, whose terms apply to it too.")
    minutes = sum(epoch.seconds for epoch in history) / 60
    training = [
        f"Training took {minutes:.1f} minutes, last on {course.hardware}, with {recipe.units} as "
        f"units, batches of {recipe.batch_size}, a learning rate of up to {recipe.rate:g} and "
        f"{'' if recipe.augment else 'no '}augmentation. `{LOG_FILE}` has every epoch.",
        f"The weights are those of epoch {best.epoch}, which had a word error rate of "
        f"{best.dev_wer:.1%} and a character error rate of {best.dev_cer:.1%} {course.scored_on}. "
        + ("Those clips chose the epoch, so they flatter it." if course.dev else _NOT_NEW),
    ]
    if test:
        rates = test.pooled
        training.append(
            f"On {rates.clips} test clips, read from video with default settings, the word error "
            f"rate is {rates.wer:.1%} and the character error rate {rates.cer:.1%}."
            + "".join(
                f" {name.title()} are {m.accuracy:.1%} right." for name, m in test.matrices.items()
            )
        )
    parts = ["# Model card", *map(_wrapped, opening), "## Training", *map(_wrapped, training)]
    parts += [f"![Loss, errors and learning rate by epoch]({CURVES_FILE})", course.notes]
    if course.base_card:
        parts += ["## The model that it started from", _quoted(course.base_card)]
    return "\n\n".join(filter(None, parts)).strip() + "\n"


def write_personal_card(base_card: str, clips: int, check: str) -> str:
    """The first card goes along, since it holds the credits."""
    paragraph = (
        f"This lipread model was tuned to one person on {clips} clips. {check} It may read other "
        "people less well than the model that it started from, whose card follows."
    )
    return f"# Model card\n\n{_wrapped(paragraph)}\n\n{_quoted(base_card)}"


_NOT_NEW = "That says nothing of new clips."


def _scope(config: ModelConfig) -> list[str]:
    order = (
        f"in the sentences that `{GRAMMAR_FILE}` allows" if config.has_grammar else "in any order"
    )
    if config.phrases:
        listed = [f"{text} ({tag})" if tag else text for text, tag in config.phrases.items()]
        reads = f"reads each utterance as one of these {len(listed)} phrases:"
    elif config.ctc and config.ctc.spells:
        listed = [symbol for symbol in config.ctc.symbols if symbol.strip()]
        reads = f"learned from {len(config.words)} words, and spells, {order}, with these:"
    else:
        listed = list(config.words)
        reads = f"reads these {len(listed)} words, {order}, and no others:"
    more = [f"and {len(listed) - _MOST_LISTED} more"] * (len(listed) > _MOST_LISTED)
    return [f"This lipread model {reads}", ", ".join(listed[:_MOST_LISTED] + more)]


def _data(data: TrainingData) -> str:
    labelled = f", {data.model_labelled} of them model-labelled" * bool(data.model_labelled)
    talkers = ", ".join(data.talkers) or "not named"
    return f"{data.clips} clips of {data.corpus}{labelled} (talkers: {talkers})"


def _wrapped(paragraph: str) -> str:
    return textwrap.fill(paragraph.replace("<", "&lt;").replace("[", "\\["), 100)


def _quoted(card: str) -> str:
    return textwrap.indent(card, "> ", predicate=bool)
