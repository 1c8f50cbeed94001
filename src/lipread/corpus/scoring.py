"""Word and character error rates, with confidence intervals."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import jiwer
import numpy as np
from numpy.typing import NDArray

_RESAMPLES = 2000
_MIN_CLIPS_TO_RESAMPLE = 5


@dataclass(frozen=True)
class Score:
    """One clip's errors. A confusion is (said, read), with "" for a missing or an extra word."""

    word_errors: int
    words: int
    character_errors: int
    characters: int
    confusions: list[tuple[str, str]]
    right: list[bool]  # for each word read

    @property
    def wer(self) -> float:
        return self.word_errors / self.words

    @property
    def cer(self) -> float:
        return self.character_errors / self.characters


@dataclass(frozen=True)
class Rates:
    """Errors pooled over words and over characters, with 95% intervals from resampling clips."""

    wer: float
    cer: float
    clips: int
    wer_interval: tuple[float, float] | None
    cer_interval: tuple[float, float] | None


def score(reference: str, hypothesis: str) -> Score:
    words = jiwer.process_words(reference, hypothesis)
    characters = jiwer.process_characters(reference, hypothesis)
    said, read = words.references[0], words.hypotheses[0]
    confusions: list[tuple[str, str]] = []
    right: list[bool] = []
    for chunk in words.alignments[0]:
        right += [chunk.type == "equal"] * (chunk.hyp_end_idx - chunk.hyp_start_idx)
        if chunk.type != "equal":
            lost = said[chunk.ref_start_idx : chunk.ref_end_idx]
            given = read[chunk.hyp_start_idx : chunk.hyp_end_idx]
            confusions += zip(lost or [""] * len(given), given or [""] * len(lost), strict=True)
    character_errors = characters.substitutions + characters.deletions + characters.insertions
    return Score(len(confusions), len(said), character_errors, len(reference), confusions, right)


def error_rates(scores: Iterable[Score]) -> tuple[float, float]:
    """Of words, and of characters."""
    word_errors, character_errors, words, characters = _counts(scores).sum(axis=0).tolist()
    return word_errors / words, character_errors / characters


def pool(scores: Iterable[Score]) -> Rates:
    scores = list(scores)
    counts, (wer, cer) = _counts(scores), error_rates(scores)
    if len(counts) < _MIN_CLIPS_TO_RESAMPLE:
        return Rates(wer, cer, len(counts), None, None)
    random = np.random.default_rng(0)
    draws = np.array([random.choice(counts, len(counts)).sum(axis=0) for _ in range(_RESAMPLES)])
    low, high = np.percentile(draws[:, :2] / draws[:, 2:], [2.5, 97.5], axis=0).tolist()
    return Rates(wer, cer, len(counts), (low[0], high[0]), (low[1], high[1]))


def count_confusions(scores: Iterable[Score]) -> Counter[tuple[str, str]]:
    return Counter(pair for each in scores for pair in each.confusions)


def _counts(scores: Iterable[Score]) -> NDArray[np.int64]:
    return np.array([(s.word_errors, s.character_errors, s.words, s.characters) for s in scores])
