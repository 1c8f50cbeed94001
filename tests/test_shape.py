import csv
import io

import cv2
import numpy as np
import pytest
from helpers import mouthed, write_video

from lipread.corpus.alignment import read_word_times
from lipread.face.footage import Footage
from lipread.face.shape import COLUMNS, measure_lips


def table(text):
    rows = list(csv.DictReader(io.StringIO(text)))
    return {name: np.array([float(row[name] or "nan") for row in rows]) for name in rows[0]}


def test_a_drawn_mouth_measures_as_drawn():
    turn = -np.exp(-2j * np.pi * np.arange(20) / 20)
    lips = np.hstack([28 * turn.real + 14j * turn.imag, 21 * turn.real + 7j * turn.imag])
    patch = np.full((112, 112, 3), (170, 80, 80), np.uint8)
    found = []
    for inside in [(20, 10, 10), (150, 60, 70), (220, 215, 200)]:
        cv2.ellipse(patch, (56, 56), (21, 7), 0, 0, 360, inside, -1)
        found.append(dict(zip(COLUMNS, measure_lips([patch], lips[None])[0], strict=True)))
    assert list(found[0].values())[:4] == pytest.approx([1, 0.5, 0.75, 0.25])
    assert (found[0]["left_corner_x"], found[0]["outer_5_y"]) == pytest.approx((-0.5, 0.25))
    assert [row["teeth"] for row in found] == pytest.approx([0, 0, 3 / 8], abs=0.03)


def test_real_lips_close_for_b_round_for_blue_and_open_for_now(run, grid, clip):
    code, out, _ = run("shape", clip)
    columns = table(out)
    words = ["bin", "blue", "at", "f", "two", "now"]
    times = read_word_times(grid / "alignments" / "s1" / "bbaf2n.align", words)
    during = {
        word: (columns["time"] >= start) & (columns["time"] < end)
        for word, (start, end) in zip(words, times, strict=True)
    }
    assert (code, len(columns["time"])) == (0, 75)
    assert columns["inner_height"][during["bin"]].min() < 0.02
    assert columns["inner_height"][during["now"]].max() > 0.12
    assert (
        columns["outer_width"][during["blue"]].min()
        < 0.9 * columns["outer_width"][during["now"]].max()
    )


def test_exact_lips_leave_the_patches_alone():
    frames = mouthed("bin blue")
    for quick, exact in zip(
        *(Footage(frames, exact_lips=e).sightings() for e in (False, True)), strict=True
    ):
        assert np.array_equal(quick.patch, exact.patch)


def test_frames_without_a_face_get_empty_rows_and_each_format_is_written(run, tmp_path):
    frames = mouthed("five").copy()
    frames[:3] = 0
    video = write_video(tmp_path / "five.mp4", frames)
    out = run("shape", video)[1]
    assert np.isnan(table(out)["teeth"]).tolist() == [True] * 3 + [False] * (len(frames) - 3)
    for suffix, start in {"csv": out.encode(), "png": b"\x89PNG", "svg": b"<?xml"}.items():
        assert run("shape", video, "--out", tmp_path / f"x.{suffix}") == (0, "", "")
        assert (tmp_path / f"x.{suffix}").read_bytes().startswith(start)


def test_no_face_gives_only_an_error(run, tmp_path):
    code, out, err = run("shape", write_video(tmp_path / "a.mp4", np.zeros((5, 64, 64, 3), "u1")))
    assert (code, out, "no face" in err) == (1, "", True)


def test_a_truncated_file_gives_what_it_holds_and_says_so(run, tmp_path):
    video = write_video(tmp_path / "v.mkv", np.tile(mouthed("bin blue now"), (2, 1, 1, 1)))
    video.write_bytes(video.read_bytes()[: video.stat().st_size * 3 // 4])
    for suffix in ("csv", "png"):
        code, _, err = run("shape", video, "--out", tmp_path / f"x.{suffix}")
        assert (code, "cut short" in err) == (0, True)
    assert len(table((tmp_path / "x.csv").read_text())["time"]) > 20
    assert (tmp_path / "x.png").read_bytes().startswith(b"\x89PNG")
