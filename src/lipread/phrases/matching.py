"""What every matcher gives, and how that becomes probabilities."""

from collections.abc import Sequence
from typing import ClassVar, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from lipread.phrases.phrase import Phrase
from lipread.phrases.take import Take
from lipread.video.frame import Floats

Labels = NDArray[np.int64]  # each take's phrase, numbered from 0


class Comparison(NamedTuple):
    """A query against the likeliest phrases, best first."""

    phrases: Labels
    costs: Floats  # 0 for a perfect match, and about 1 for none
    gaps: Floats  # behind the best, in proportion to the log of the odds against
    evidence: tuple[float, ...]  # of whether the best one was said, on scales that suit any book


class Confidence(NamedTuple):
    """Fitted by benchmarks/phrase_calibration.py."""

    offset: float
    weights: tuple[float, ...]  # of the evidence
    temperature: float

    def presence(self, comparison: Comparison) -> float:
        """The probability that the query is in the book at all."""
        logit = self.offset + np.dot(self.weights, comparison.evidence)
        return float(np.tanh(logit / 2) + 1) / 2

    def shares(self, comparison: Comparison) -> Floats:
        """Each phrase's probability, if it is."""
        odds = np.exp(-comparison.gaps / self.temperature)
        return np.asarray(odds / odds.sum())


class Matcher(Protocol):
    confidence: Confidence
    needs_exact_lips: ClassVar[bool]
    takes_pictures: ClassVar[bool]

    @staticmethod
    def recipe() -> str:
        """Changes whenever `describe` would give something else, so stored results are redone."""

    @staticmethod
    def describe(speech: Take) -> Floats:
        """A row for each frame, which depends on the take alone."""

    def __init__(self, descriptions: Sequence[Floats], labels: Labels) -> None: ...

    def compare(self, description: Floats) -> Comparison: ...


def numbered(said: Sequence[Phrase]) -> tuple[list[Phrase], Labels]:
    """The distinct phrases, and each take's place among them."""
    numbers = {phrase: number for number, phrase in enumerate(dict.fromkeys(said))}
    return list(numbers), np.array([numbers[phrase] for phrase in said])


def unit(rows: Floats) -> Floats:
    return np.asarray(rows / np.sqrt(np.einsum("...i,...i", rows, rows) + 1e-12)[..., None])


def whitening(rows: Floats, floor: float, power: float = 0.5) -> Floats:
    """Principal axes, strongest first, scaled so that the weak ones count for more.

    Axes with less than `floor` of the strongest's variance are mostly noise, and gain no more.
    """
    variances, axes = np.linalg.eigh(rows.T @ rows)
    strongest = variances[-1] + 1e-12
    return np.ascontiguousarray((axes / (variances / strongest + floor) ** power)[:, ::-1])
