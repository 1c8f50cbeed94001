"""Limits on the bundled model's errors, a little above the figures in docs/results.md."""

import json

import numpy as np
import pytest

from lipread.corpus.alignment import read_word_times
from lipread.corpus.manifest import read_manifest


def test_seen_talker_error_rate(run, grid):
    code, out, _ = run("evaluate", grid / "test.jsonl", "--json")
    figures = json.loads(out)
    assert (code, figures["clips"]) == (0, 255)
    assert figures["wer"] <= 0.065
    assert figures["calibration_error"] <= 0.06


@pytest.mark.parametrize("decoder", ["greedy", "beam"])
def test_error_rate_without_the_grammar(run, grid, decoder):
    _, out, _ = run("evaluate", grid / "test.jsonl", "--json", "--decoder", decoder)
    assert json.loads(out)["wer"] <= 0.09


def test_word_starts_agree_with_the_alignments(reader, grid):
    errors = []
    for clip in read_manifest(grid / "test.jsonl")[::8]:
        words = [word for part in reader.transcribe(clip.video).segments for word in part.words]
        if len(words) == len(clip.words):
            times = read_word_times(clip.alignment, clip.words)
            errors += [
                abs(word.start - start) for word, (start, _) in zip(words, times, strict=True)
            ]
    assert len(errors) > 150
    assert np.median(errors) <= 0.04


def test_untouched_originals(reader, grid):
    assert reader.transcribe(grid / "original" / "bbal9a.mpg").text == "bin blue at l nine again"
    opens_grey = reader.transcribe(grid / "original" / "lrarzn.mpg")
    assert opens_grey.text == "[unread] lay red at r zero now"
    assert [(gap.start, gap.reason) for gap in opens_grey.unread] == [(0, "no face in view")]
    assert reader.transcribe(grid / "original" / "sgib8n.mpg").text == "set green in b eight now"
