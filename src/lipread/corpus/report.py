"""An evaluation as a table of text, or as one HTML page that needs no other file."""

import base64
from collections.abc import Iterable

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from lipread.corpus.evaluation import Evaluation
from lipread.corpus.manifest import Clip
from lipread.corpus.scoring import count_confusions
from lipread.errors import VideoError
from lipread.face.crop import CropSpec, crop_utterances
from lipread.video.encode import contact_sheet

_WORST_CLIPS = 10
_CONFUSIONS = 24
_STRIP_FRAMES = 16


def render_table(evaluation: Evaluation) -> str:
    rows = evaluation.rows()
    width = max(len("Talkers"), *(len(name) for name, _ in rows))
    lines = [f"{'Talkers':{width}}  Clips     WER      95% interval     CER      95% interval"]
    for name, rates in rows:
        wer = f"{rates.wer:6.1%}  {_interval(rates.wer_interval):>16}"
        cer = f"{rates.cer:6.1%}  {_interval(rates.cer_interval):>16}"
        lines.append(f"{name:{width}}  {rates.clips:5}  {wer}  {cer}")
    lines.append(
        f"{evaluation.declined} declined, {evaluation.failed} unusable: their words count as missed"
    )
    if evaluation.reliability:
        lines.append(f"Calibration error of word probabilities: {evaluation.reliability.error:.3f}")
    if evaluation.model_labelled:
        lines.append(
            f"{evaluation.model_labelled} clips are model-labelled: their text may be wrong"
        )
    for name, matrix in evaluation.matrices.items():
        lines += ["", f"{name.title()} right: {matrix.accuracy:.1%}"]
        lines.append(matrix.as_table(matrix.caption(name)))
    return "\n".join(lines)


def render_report(evaluation: Evaluation, crop: CropSpec, title: str) -> str:
    results = evaluation.results
    wrong = [result for result in results if result.score.word_errors]
    worst = sorted(wrong, key=lambda result: (-result.score.wer, -result.score.cer))[:_WORST_CLIPS]
    pages = Environment(
        loader=PackageLoader("lipread.corpus", "."), autoescape=True, undefined=StrictUndefined
    )
    pages.filters["percent"] = "{:.1%}".format
    pages.filters["interval"] = _interval
    return pages.get_template("report.html").render(
        title=title,
        evaluation=evaluation,
        histograms={
            "Word error rate": _histogram(result.score.wer for result in results),
            "Character error rate": _histogram(result.score.cer for result in results),
        },
        confusions=count_confusions(result.score for result in results).most_common(_CONFUSIONS),
        worst=[(result, _strip(result.clip, crop)) for result in worst],
    )


def _interval(bounds: tuple[float, float] | None) -> str:
    return "{:.1%} to {:.1%}".format(*bounds) if bounds else "too few clips"


def _histogram(rates: Iterable[float]) -> list[tuple[str, int]]:
    """Clips with no error, then up to each tenth. The last bar takes rates above 100% too."""
    tenths = np.ceil(np.round(np.fromiter(rates, float) * 10, 6)).clip(max=10).astype(int)
    labels = ["0", *(f"≤{percent}" for percent in range(10, 100, 10)), ">90"]
    return list(zip(labels, np.bincount(tenths, minlength=11).tolist(), strict=True))


def _strip(clip: Clip, crop: CropSpec) -> str | None:
    """Evenly spaced crops of the clip's utterances, as a base64 PNG."""
    try:
        frames = [
            frame for crops in crop_utterances(clip.footage(), crop) for frame in crops.frames
        ]
    except VideoError:
        return None
    if not frames:
        return None
    picks = np.linspace(0, len(frames) - 1, _STRIP_FRAMES).round().astype(int)
    return base64.b64encode(contact_sheet(np.stack(frames)[picks], _STRIP_FRAMES)).decode()
