"""One person keeps one number, and the next person across a cut gets another."""

from itertools import pairwise

import numpy as np
import pytest
from face_numbers import count_faces, shot_of
from helpers import mouthed
from hypothesis import given, settings
from hypothesis import strategies as st

from lipread.face.footage import Footage


@pytest.fixture(scope="module")
def talks(data):
    return sorted(data.glob("talks/*.mp4"))


@pytest.mark.parametrize(
    "name", ["wild/free-speech-a.mp4", "faults/dark-glasses.mp4", "faults/one-man.mp4"]
)
def test_one_persons_subtitles_have_no_face_labels(run, data, name):
    code, out, _ = run("transcribe", data / name, "--no-decline", "--output-format", "srt")
    assert (code, "-->" in out, "[face" in out) == (0, True, False)


def test_no_talk_splits_its_talker(talks):
    assert [count_faces(video) for video in talks] == [1] * 23


def test_a_cut_to_another_talk_brings_a_new_number(talks):
    shots = [shot_of(video, 224, 224)[:12] for video in talks]
    assert [count_faces(np.concatenate(pair)) for pair in pairwise(shots)] == [2] * 22


def test_a_cut_is_found_where_the_next_face_is_in_the_same_place(data):
    seen = Footage(data / "faults" / "title-then-speech.mp4", start=8, end=10).sightings()
    assert [sighting.face for sighting in seen] == [0] * 25 + [1] * 25


@settings(max_examples=12)
@given(st.integers(10, 20), st.integers(1, 8), st.integers(0, 255), st.integers(-30, 30))
def test_blank_frames_and_a_jolt_keep_the_number(at, length, level, jolt):
    frames = mouthed("bin blue now").copy()
    frames[at:] = np.roll(frames[at:], jolt, axis=2)
    frames[at : at + length] = level
    assert count_faces(frames) == 1
