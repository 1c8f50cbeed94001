"""The figures for the model card. Nothing is chosen by them."""

import textwrap
from pathlib import Path

import numpy as np

import lipread
from lipread.corpus.evaluation import Evaluation, Result, read_clips
from lipread.corpus.manifest import read_manifest
from lipread.corpus.report import render_report
from lipread.corpus.scoring import pool
from lipread.face.crop import LIPS_AND_CHIN
from lipread.training.adapt import Adaptation


def measure(out: Path, folds: list[Path], grid: Path) -> str:
    """Also writes OUT/unseen.html, the report on the four folds together."""
    seen = _read(out / "model", grid / "test.jsonl")
    held_out = [r for fold in folds for r in _read(fold / "model", fold / "held-out.jsonl")]
    unseen = Evaluation(held_out, set())
    (out / "unseen.html").write_text(render_report(unseen, LIPS_AND_CHIN, "Unseen talkers"))
    without_s4 = out / "s4-s34" / "model"
    tuning = Adaptation(lipread.load_model(without_s4), read_manifest(grid / "adapt.jsonl"), 2)
    if refusal := tuning.run(out / "adapted").refusal:
        raise SystemExit(refusal)
    groups = {
        "Seen talker": seen,
        "Unseen talkers, pooled": held_out,
        'The same, not beginning "bin blue"': [
            r for r in held_out if r.clip.words[:2] != ["bin", "blue"]
        ],
        "Unseen s4, before tuning": _read(without_s4, grid / "adapt-test.jsonl"),
        "The same, tuned from 20 other clips": _read(out / "adapted", grid / "adapt-test.jsonl"),
    }
    rates = [talker.wer for talker in unseen.talkers.values()]
    means = np.random.default_rng(0).choice(rates, (2000, len(rates))).mean(axis=1)
    lines = [
        "| Clips | Count | Word error rate | 95% interval |",
        "|---|---|---|---|",
        *(_pooled(name, results) for name, results in groups.items()),
    ]
    lines.insert(
        3,
        _row(
            "Unseen talkers, mean of eight",
            len(held_out),
            unseen.mean_talker_wer,
            np.percentile(means, [2.5, 97.5]),
        ),
    )
    method = (
        "The seen talker's clips are s1's in the overlapped test list of Ma, Petridis and Pantic "
        "(2022). Unseen talkers were read by four more models, each trained on a shorter schedule "
        "without two of them. The recipe was tuned on one of those pairs, s4 and s34. Declined "
        "words count as errors. Intervals come from resampling clips, or talkers for their mean. "
        f"{unseen.declined} of the unseen talkers' sentences were declined, and the expected "
        f"calibration error of their word probabilities is {unseen.reliability.error:.3f}."
    )
    return "## Figures\n\n" + "\n".join(lines) + f"\n\n{textwrap.fill(method, 100)}\n"


def _read(model: Path, manifest: Path) -> list[Result]:
    return list(read_clips(lipread.load_model(model), read_manifest(manifest)))


def _pooled(name: str, results: list[Result]) -> str:
    rates = pool(result.score for result in results)
    return _row(name, rates.clips, rates.wer, rates.wer_interval)


def _row(name: str, clips: int, wer: float, interval: tuple[float, float]) -> str:
    return f"| {name} | {clips} | {wer:.1%} | {interval[0]:.1%} to {interval[1]:.1%} |"
