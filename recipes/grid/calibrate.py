"""Set a model's calibration and thresholds by how fold models read the talkers they left out."""

from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

import lipread
from lipread.corpus.evaluation import read_clips
from lipread.corpus.manifest import Clip, read_manifest
from lipread.corpus.reliability import fit_calibration
from lipread.face.crop import crop_utterances
from lipread.reading.config import CONFIG_FILE, Calibration, Declining, ModelConfig
from lipread.reading.declining import Candidate

DECLINED = 0.005  # the share of real sentences that each threshold may turn away


class Evidence(NamedTuple):
    words: list[tuple[float, bool]]  # each one's support, and whether it was right
    sentences: list[Candidate]


def calibrate(model: Path, folds: list[Path]) -> None:
    """A fold's own settings come from the other folds, so that its talkers stay a fair test."""
    evidence = {fold: _gather(fold) for fold in folds}
    _fit(model, list(evidence.values()))
    for fold in folds:
        _fit(fold / "model", [evidence[other] for other in folds if other != fold])


def _gather(fold: Path) -> Evidence:
    _configure(fold / "model", Calibration(), Declining())
    clips = read_manifest(fold / "held-out.jsonl")
    words = [
        pair
        for result in read_clips(lipread.load_model(fold / "model", decline=False), clips)
        for pair in zip(result.probabilities, result.score.right, strict=True)
    ]
    reader = lipread.load_model(fold / "model")
    return Evidence(words, [_sentence(reader, clip) for clip in clips])


def _sentence(reader: lipread.Reader, clip: Clip) -> Candidate:
    found = [
        candidate
        for crops in crop_utterances(clip.footage(), reader.model.config.crop)
        for candidate in reader.decoder.candidates(reader.model.log_probs(crops.frames))
    ]
    return max(found, key=lambda candidate: len(candidate.words))


def _fit(model: Path, evidence: list[Evidence]) -> None:
    supports, right = zip(*(word for fold in evidence for word in fold.words), strict=True)
    sentences = [sentence for fold in evidence for sentence in fold.sentences]
    declining = Declining(
        max_misfit=round(float(np.quantile([s.misfit for s in sentences], 1 - DECLINED)), 3),
        min_support=round(float(np.quantile([s.support for s in sentences], DECLINED)), 3),
    )
    _configure(model, fit_calibration(supports, right), declining)


def _configure(model: Path, calibration: Calibration, declining: Declining) -> None:
    config = ModelConfig.load(model)
    config = msgspec.structs.replace(config, calibration=calibration, declining=declining)
    (model / CONFIG_FILE).write_bytes(config.to_json())
