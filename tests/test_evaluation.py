import json

import jiwer
import numpy as np
import pytest
from helpers import SENTENCE, rgb_frames, write_manifest, write_video
from hypothesis import given, settings
from hypothesis import strategies as st

from lipread.corpus.reliability import Reliability, fit_calibration
from lipread.corpus.scoring import pool, score


def sentences(min_size):
    return st.lists(st.sampled_from(["a", "bb", "ccc"]), min_size=min_size, max_size=6).map(
        " ".join
    )


@settings(max_examples=30)
@given(st.lists(st.tuples(sentences(1), sentences(0)), min_size=5, max_size=9))
def test_pooled_rates_are_jiwers_and_lie_in_their_intervals(pairs):
    said, read = map(list, zip(*pairs, strict=True))
    rates = pool(map(score, said, read, strict=True))
    assert (rates.wer, rates.cer) == pytest.approx((jiwer.wer(said, read), jiwer.cer(said, read)))
    assert rates.wer_interval[0] <= rates.wer <= rates.wer_interval[1]


def test_the_interval_has_the_width_that_theory_gives():
    low, high = pool([score("a", "a")] * 320 + [score("a", "b")] * 80).wer_interval
    assert high - low == pytest.approx(2 * 1.96 * (0.2 * 0.8 / 400) ** 0.5, rel=0.1)


def test_confusions_name_both_sides():
    assert score("a b c d", "a x c").confusions == [("b", "x"), ("d", "")]


def test_each_word_read_is_marked_right_or_wrong():
    assert score("a b c d", "a x c d e").right == [True, False, True, True, False]


def test_calibration_error_weighs_each_tenth_by_its_words():
    reliability = Reliability.of([0.25, 0.25, 0.25, 1.0], [True, False, False, True])
    assert [each.words for each in reliability.bins] == [3, 1]
    assert reliability.error == pytest.approx(3 / 4 * (1 / 3 - 0.25))


@settings(max_examples=10)
@given(st.floats(0.5, 3), st.floats(-2, 2))
def test_fitting_finds_the_calibration_that_made_the_data(slope, offset):
    random = np.random.default_rng(0)
    supports = random.uniform(0.01, 0.99, 5000)
    right = random.random(5000) < 1 / (1 + np.exp(-offset) * (1 / supports - 1) ** slope)
    fitted = fit_calibration(supports, right)
    assert (fitted.slope, fitted.offset) == pytest.approx((slope, offset), abs=0.25)
    assert Reliability.of(list(map(fitted, supports)), right).error < 0.03


def test_evaluate_keeps_known_talkers_apart_and_counts_failures(run, clip, tmp_path):
    stranger = "<script>alert(1)</script>"
    manifest = write_manifest(
        tmp_path / "m.jsonl",
        [
            {"video": str(clip), "text": SENTENCE.upper() + ".", "speaker": "S1"},
            {"video": str(clip), "text": SENTENCE.replace("blue", "red"), "speaker": stranger},
            {"video": "missing.mp4", "text": SENTENCE, "speaker": stranger},
        ],
    )
    code, out, err = run("evaluate", manifest, "--json", "--report", tmp_path / "report.html")
    figures = json.loads(out)
    assert (code, "missing.mp4: no such file" in err) == (1, True)
    assert (figures["wer"], figures["clips"], figures["failed"]) == (7 / 18, 3, 1)
    assert (figures["seen"]["wer"], figures["unseen"]["wer"]) == (0, 7 / 12)
    assert [talker["seen"] for talker in figures["talkers"].values()] == [True, False]
    page = (tmp_path / "report.html").read_text()
    assert (page.count("data:image/png"), "<script" in page, "&lt;script" in page) == (
        1,
        False,
        True,
    )
    assert figures["wer_interval"] is None
    assert "38.9%" in page
    assert f"<b>{figures['calibration_error']:.3f}</b>" in page
    assert "<circle" in page
    assert "38.9%" in run("evaluate", manifest)[1]


def test_start_and_end_pick_a_part_of_a_video(run, clip, tmp_path):
    frames = rgb_frames(clip)
    write_video(tmp_path / "thrice.mp4", np.concatenate([frames] * 3))
    row = {"video": "thrice.mp4", "text": SENTENCE, "start": 3, "end": 6}
    assert (
        json.loads(run("evaluate", write_manifest(tmp_path / "m.jsonl", [row]), "--json")[1])["wer"]
        == 0
    )
