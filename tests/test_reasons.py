"""Each unread stretch has a true reason, and names its face."""

import csv
import io
import json
from itertools import pairwise

import numpy as np
import pytest
from helpers import SENTENCE, mouthed, rgb_frames
from hypothesis import given
from hypothesis import strategies as st

from lipread import Segment, Transcript, Unread, Word
from lipread.face.sighting import Sighting
from lipread.face.utterances import NO_FACE, NO_FRAMES, TOO_DARK, Gap, find_utterances
from lipread.reading.formats import Printer, render
from lipread.reading.transcript import (
    MOUTH_COVERED,
    NO_MOUTH,
    OUTSIDE_GRAMMAR,
    UNSURE,
    WHOLE_FACE,
)


@st.composite
def timelines(draw):
    """Parts in order of time: words and unread stretches of two faces, which may overlap."""
    parts = []
    for face in (0, 1):
        end, reasons = 0, st.sampled_from([None, UNSURE, TOO_DARK])
        steps = st.tuples(st.integers(0, 3), st.integers(1, 20), reasons)
        for pause, length, reason in draw(st.lists(steps, max_size=6)):
            start, end = end + pause / 4, end + (pause + length) / 4
            said = Segment.of([Word("bin", start, end, 1)], face)
            parts.append(Unread(start, end, reason, face) if reason else said)
    return sorted(parts, key=lambda part: part.start)


@given(timelines())
def test_joining_keeps_each_moments_reason_and_face(parts):
    transcript = Transcript.of(parts, None, 40)
    for part in (part for part in parts if isinstance(part, Unread)):
        assert [
            gap.reason
            for gap in transcript.parts
            if isinstance(gap, Unread) and gap.face == part.face
            if gap.start < part.end and part.start < gap.end
        ] == [part.reason]


@given(timelines(), st.sampled_from(["txt", "srt", "tsv"]))
def test_printing_loses_no_word_and_no_faces_gap(parts, format):
    transcript, printer = Transcript.of(parts, None, 40), Printer(format)
    text = "".join(printer.add([part], True) for part in parts) + printer.finish(transcript)
    assert text.count("bin") == len(transcript.words)
    for face in {gap.face for gap in transcript.unread if transcript.segments}:
        marks = [line for line in text.splitlines() if "[unread]" in line]
        assert any(f"[face {face}]" in line or line.endswith(f"\t{face}") for line in marks)


@given(st.lists(st.tuples(st.sampled_from([UNSURE, TOO_DARK, MOUTH_COVERED]), st.integers(1, 9))))
def test_the_headline_is_the_reason_that_covers_most(stretches):
    ends = np.cumsum([seconds for _, seconds in stretches]).tolist()
    gaps = [Unread(end - s, end, why, 0) for (why, s), end in zip(stretches, ends, strict=True)]
    totals = {why: sum(s for each, s in stretches if each == why) for why, _ in stretches}
    failure = Transcript.of(gaps, None, 100).failure
    assert totals.get(failure) == max(totals.values(), default=None)


def test_time_before_the_picture_does_not_count_as_a_silent_face():
    assert Transcript.of([Unread(10, 13, NO_FACE)], None, 14, start=10).failure == NO_FACE
    assert Transcript.of([Unread(10, 13, NO_FACE)], None, 14).failure is None


@given(st.lists(st.tuples(st.sampled_from([NO_FACE, TOO_DARK, NO_FRAMES]), st.integers(1, 40))))
def test_a_gap_is_tiled_by_its_causes(spells):
    face = mouthed("bin")[0, :48, :48]
    causes = [None, *(cause for cause, frames in spells for _ in range(frames)), None]
    moments = [
        [Sighting(index / 25, None if cause else face, in_the_dark=cause == TOO_DARK)]
        for index, cause in enumerate(causes)
        if cause != NO_FRAMES
    ]
    gaps = [part for part in find_utterances(moments) if isinstance(part, Gap)]
    assert bool(gaps) == (len(causes) - 2 > 5)
    assert all(a.start < a.end == b.start and a.reason != b.reason for a, b in pairwise(gaps))
    assert sum(gap.end - gap.start for gap in gaps) == pytest.approx(
        bool(gaps) * (len(causes) - 2) / 25
    )
    starts = np.cumsum([1, *(frames for _, frames in spells)])
    for (cause, frames), start in zip(spells, starts, strict=False):
        if frames >= 15:
            middle = (start + frames / 2) / 25
            assert [gap.reason for gap in gaps if gap.start <= middle < gap.end] == [cause]


def test_a_title_and_free_speech_keep_their_own_reasons_and_faces(run, data):
    video = data / "faults" / "title-then-speech.mp4"
    record = json.loads(run("transcribe", video, "--output-format", "json")[1])
    assert [
        (round(g["start"]), round(g["end"]), g["reason"], g["face"]) for g in record["unread"]
    ] == [
        (0, 1, NO_FACE, None),
        (1, 9, OUTSIDE_GRAMMAR, 0),
    ]
    assert record["text"] == "[unread] bin blue at l nine again"
    _, out, err = run("transcribe", video, "--output-format", "tsv")
    rows = [
        (row["word"], row["face"]) for row in csv.DictReader(io.StringIO(out), dialect="excel-tab")
    ]
    assert rows[:3] == [("[unread]", ""), ("[unread]", "0"), ("bin", "1")]
    assert f"1.00 s is unread: {NO_FACE}" in err
    assert f" s of face 0 is unread: {OUTSIDE_GRAMMAR}" in err


def test_a_short_cover_is_not_the_headline_of_a_long_talk(reader, data):
    frames = rgb_frames(data / "faults" / "title-then-speech.mp4")[30:220]
    frames[:15] //= 60
    transcript = reader.transcribe(frames)
    assert (transcript.unread[0].reason, transcript.failure) == (TOO_DARK, OUTSIDE_GRAMMAR)
    assert render(transcript, "srt") == ""


@pytest.mark.parametrize("name", ["faults/base.mp4", "talks/01.mp4", "crema/1003_IEO_SAD_LO.mp4"])
def test_a_whole_face_is_not_taken_for_a_mouth_crop(reader, data, name):
    transcript = reader.transcribe(data / name, mouth=True)
    assert {gap.reason for gap in transcript.unread} == {transcript.failure} == {WHOLE_FACE}


def test_a_test_pattern_is_not_taken_for_a_covered_mouth(reader):
    bars = np.array([[(r, g, b) for g in (190, 0) for r in (190, 0) for b in (190, 0)]], np.uint8)
    frames = [bars.repeat(96, axis=0).repeat(12, axis=1)] * 50
    assert reader.transcribe(frames, mouth=True).failure == NO_MOUTH


def test_a_cover_on_a_crop_that_gave_words_is_a_cover(reader, run, clip, tmp_path):
    run("crop", clip, "--out", tmp_path / "mouth.npz")
    frames = np.load(tmp_path / "mouth.npz")["frames"]
    hidden = frames.copy()
    hidden[:, 8:40, 4:44] = 60
    transcript = reader.transcribe(np.concatenate([frames, hidden]), mouth=True)
    assert (transcript.segments[0].text, transcript.unread[-1].reason) == (SENTENCE, MOUTH_COVERED)
