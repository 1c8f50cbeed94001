from dataclasses import replace

import cv2
import numpy as np
import pytest
from helpers import rgb_frames
from hypothesis import given
from hypothesis import strategies as st

from lipread.face import mesh
from lipread.face.crop import LIPS_AND_CHIN, crop_utterances, cut_crops
from lipread.face.footage import Footage
from lipread.face.sighting import Sighting
from lipread.face.utterances import (
    MAX_UTTERANCE,
    NO_FACE,
    NO_FRAMES,
    Gap,
    MouthTrack,
    find_utterances,
)

NOISE = np.random.default_rng(0).integers(0, 256, (8, 12, 12, 3), np.uint8)


def sightings(script, fps=25):
    """One letter a frame: m moves, s is still, x has no face, - has no frame."""
    for index, letter in enumerate(script):
        if letter != "-":
            patch = {"m": NOISE[1 + index % 7], "s": NOISE[0], "x": None}[letter]
            yield [Sighting(index / fps, patch)]


def crops_of(frames):
    return np.concatenate([c.frames for c in crop_utterances(Footage(frames), LIPS_AND_CHIN, 0)])


def test_the_mesh_runs_on_a_fraction_of_the_frames(clip, monkeypatch):
    fits, fit = [], mesh._fit
    monkeypatch.setattr(mesh, "_fit", lambda *arguments: fits.append(1) or fit(*arguments))
    assert sum(seen.patch is not None for seen in Footage(clip).sightings()) == 75
    assert len(fits) <= 15


def test_the_crop_holds_still_under_a_shaking_tilted_camera(clip):
    frames = rgb_frames(clip)
    shaken = []
    for index, frame in enumerate(frames):
        matrix = cv2.getRotationMatrix2D((320, 320), 15 + 3 * np.sin(index / 2), 1.6)
        matrix[:, 2] += matrix[:, :2] @ (140 + 9 * np.sin(index), 140 + 6 * np.cos(index * 1.3))
        shaken.append(cv2.warpAffine(frame, matrix, (640, 640)))
    steady = crops_of(frames).astype(float)
    a_little_off = np.abs(steady - np.roll(steady, 2, axis=1)).mean()
    assert np.abs(crops_of(shaken) - steady).mean() < 0.7 * a_little_off


def test_frames_without_the_face_are_found_between_mesh_runs(clip):
    frames = rgb_frames(clip)
    frames[[31, 32]] = 0
    assert [i for i, seen in enumerate(Footage(frames).sightings()) if seen.patch is None] == [
        31,
        32,
    ]


@pytest.mark.parametrize(("letter", "reason"), [("x", NO_FACE), ("-", NO_FRAMES)])
def test_gaps_are_bridged_up_to_a_fifth_of_a_second(letter, reason):
    (bridged,) = find_utterances(sightings("m" * 20 + letter * 5 + "m" * 20))
    assert len(cut_crops(bridged, LIPS_AND_CHIN).frames) == 45
    _, gap, _ = find_utterances(sightings("m" * 20 + letter * 6 + "m" * 20))
    assert (gap.start, gap.end, gap.reason) == (pytest.approx(0.8), pytest.approx(1.04), reason)


def test_a_pause_ends_an_utterance_before_the_stream_does():
    stream = sightings("s" * 50 + "m" * 30 + "s" * 500 + "m" * 30)
    first = next(find_utterances(stream))
    assert first.times[0] == pytest.approx(1.6, abs=0.05)
    assert first.times[-1] == pytest.approx(3.6, abs=0.1)
    assert next(stream)[0].time < 4.2


def test_endless_speech_is_cut_where_it_is_quietest():
    first, second = find_utterances(sightings("m" * 400 + "s" * 14 + "m" * 300))
    assert 16 < first.times[-1] < second.times[0] < 16.6


@given(
    st.lists(st.tuples(st.sampled_from("msx-"), st.sampled_from([1, 3, 6, 30, 300])), max_size=8),
    st.sampled_from([15, 25, 60]),
)
def test_parts_are_ordered_bounded_and_lose_no_speech(runs, fps):
    script = "".join(letter * count for letter, count in runs)
    parts = list(find_utterances(sightings(script, fps)))
    tracks = [part for part in parts if isinstance(part, MouthTrack)]
    edges = [t for p in parts for t in ((p.start, p.end) if isinstance(p, Gap) else p.times)]
    assert edges == sorted(edges)
    assert all(np.ptp(track.times) <= MAX_UTTERANCE for track in tracks)
    assert all(np.diff(track.times).max(initial=0) < 0.28 for track in tracks)
    kept = {round(time * fps) for track in tracks for time in track.times}
    assert kept >= {i for i in range(len(script)) if script[max(i - 6, 0) : i + 1] == "m" * 7}


@given(st.lists(st.floats(0.01, 0.2), min_size=1, max_size=12))
def test_resampling_follows_the_timestamps(intervals):
    times = np.cumsum([0, *intervals])
    ramp = [Sighting(t, np.full((9, 9, 3), round(t * 100), np.uint8)) for t in times]
    ticks, frames = cut_crops(MouthTrack(ramp, []), LIPS_AND_CHIN)
    assert np.diff(ticks) == pytest.approx(0.04)
    assert frames.mean(axis=(1, 2)) == pytest.approx(ticks.clip(max=times[-1]) * 100, abs=1.1)


@pytest.mark.parametrize(("face", "gap"), [(0, 0.5), (1, 0.5), (1, 0)])
def test_both_halves_of_a_broken_utterance_say_so_whoever_resumes(clip, face, gap):
    seen = list(Footage(clip).sightings())
    later = [replace(each, face=face, time=each.time + gap) for each in seen[38:]]
    later += [replace(later[-1], time=later[-1].time + at / 25) for at in range(1, 50)]
    later += [replace(each, face=face, time=each.time + 5 + gap) for each in seen]
    parts = find_utterances(([each] for each in seen[:38] + later), pause=1.2)
    assert [part.is_broken for part in parts if isinstance(part, MouthTrack)] == [True, True, False]
