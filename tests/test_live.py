import json
import os
import time
from threading import Thread
from types import SimpleNamespace

import av
import cv2
import numpy as np
import pytest
import unreadable
from helpers import SENTENCE, mouthed, rgb_frames, write_video
from hypothesis import given
from hypothesis import strategies as st
from serving import amid_stillness

import lipread
from lipread.errors import CameraError
from lipread.face.activity import MOVING
from lipread.face.sighting import Sighting
from lipread.face.utterances import MouthTrack
from lipread.live import feed as feeds
from lipread.live.events import Reading, Rested, View
from lipread.live.feed import Feed
from lipread.live.listeners import CUT_OFF, TOO_LONG, PhraseListener, SentenceListener
from lipread.live.watch import Watch
from lipread.video.source import read_frames


@pytest.fixture(scope="module")
def frames(clip):
    return rgb_frames(clip)


@pytest.fixture
def sentences(reader):
    return Watch(SentenceListener(reader))


def watched(watch, frames, fps=25, before_frame=lambda time: None):
    """Each event, with the time of the frame that brought it."""
    told, now = [], [0.0]

    def camera():
        for frame in read_frames(frames, fps):
            before_frame(frame.time)
            now[0] = frame.time
            yield frame

    watch.run(camera(), lambda event: told.append((now[0], event)))
    return told


def finals(told):
    return [event for _, event in told if isinstance(event, Reading) and event.final]


def test_text_comes_at_the_first_lull_and_is_then_confirmed(sentences, frames):
    told = watched(sentences, amid_stillness(frames, 1, 1.5) * 2)
    first, second = finals(told)
    assert (first.text, second.text, first.language) == (SENTENCE, SENTENCE, "en")
    assert second.words[0].start - first.words[0].start == pytest.approx(5.5, abs=0.1)
    shown, early = next(pair for pair in told if getattr(pair[1], "text", "") == SENTENCE)
    assert not early.final
    assert any(event.moving for time, event in told if isinstance(event, View) and time < shown)
    assert shown < first.end + 0.05  # which is a margin of 0.4 s after the lips stop


def test_a_still_face_says_nothing_and_its_mouth_is_boxed(sentences, frames):
    told = [event for _, event in watched(sentences, [frames[0]] * 40)]
    assert {(type(event), event.advice, event.moving) for event in told} == {(View, "", False)}
    left, top, width, height = told[-1].box
    assert (left + width / 2, top + height / 2) == pytest.approx((0.44, 0.75), abs=0.04)


def far_away(frame):
    small = cv2.resize(frame, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
    return cv2.copyMakeBorder(small, 50, 50, 50, 50, cv2.BORDER_REPLICATE)


def turned_away(frame):
    (picture,) = unreadable.turned([av.VideoFrame.from_ndarray(frame)], 45)
    return picture.to_ndarray(format="rgb24")


def covered(frame):
    return cv2.rectangle(frame.copy(), (125, 195), (195, 240), (150, 110, 95), -1)


@pytest.mark.parametrize(
    ("alter", "fps", "advice"),
    [
        (far_away, 25, "Come closer"),
        (lambda frame: frame // 30, 25, "Add more light"),
        (lambda frame: np.full_like(frame, 128), 25, "Show your whole face"),
        (lambda frame: frame[:225], 25, "Move to the middle"),
        (turned_away, 25, "Face the camera"),
        (covered, 25, "Uncover your mouth"),
        (lambda frame: frame, 6, "jerky"),
    ],
)
def test_what_keeps_a_mouth_from_being_read_is_put_plainly(sentences, frames, alter, fps, advice):
    told = watched(sentences, [alter(frames[0])] * 25, fps)
    assert advice in [event for _, event in told if isinstance(event, View)][-1].advice
    assert not any(reading.text for reading in finals(told))


def test_only_what_is_said_while_listening_is_read(sentences, frames):
    def press(time):
        if time in (0, 7):
            sentences.rest(time)
        elif time == 4.6:
            sentences.listen()

    told = watched(sentences, amid_stillness(frames, 0.6, 0.4) * 3, before_frame=press)
    events = [e for _, e in told if isinstance(e, Rested) or getattr(e, "final", False)]
    assert [getattr(event, "text", "rested") for event in events] == ["rested", SENTENCE, "rested"]


def test_the_nearest_face_is_read(sentences, frames, grid):
    behind = [cv2.resize(f, None, fx=0.6, fy=0.6) for f in rgb_frames(grid / "s1" / "bbaf3s.mp4")]
    behind = [np.pad(f, ((0, 288 - len(f)), (0, 0), (0, 0)), "edge") for f in behind]
    both = [np.hstack(pair) for pair in zip(behind, frames, strict=True)]
    assert [r.text for r in finals(watched(sentences, amid_stillness(both, 0.5, 1)))] == [SENTENCE]


def test_a_book_gives_its_phrases_and_neither_strangers_nor_parts(book):
    def read(frames):
        (reading,) = finals(watched(Watch(PhraseListener(lipread.PhraseBook(book))), frames))
        return reading

    known = read(amid_stillness(mouthed("five white again", 3), 0.5, 1))
    assert (known.text, known.language, len(known.candidates)) == ("Palihug", "ceb", 3)
    stranger = read(amid_stillness(mouthed("lay green with m", 3), 0.5, 1))
    assert (stranger.text, stranger.certain, bool(stranger.reason)) == ("", False, True)
    assert read(amid_stillness(mouthed("five white again", 3)[:40], 0.5, 0)).reason == CUT_OFF


def test_halves_of_a_phrase_never_pass_for_other_phrases(book, frames):
    first, second = (mouthed(words, 3)[10:-10] for words in ("place blue soon", "zero one please"))
    hidden = [np.zeros_like(first[0])] * 7

    def read(*parts):
        frames = [frame for part in parts for frame in part]
        told = watched(Watch(PhraseListener(lipread.PhraseBook(book))), frames)
        return [reading.text or reading.reason for reading in finals(told)]

    start, end = amid_stillness(first, 0.5, 0.1), amid_stillness(second, 0, 1.5)
    assert read(start, first[[-1] * 40], end) == ["Daghang salamat", "水をください"]
    assert read(start, hidden, end) == [CUT_OFF, CUT_OFF]
    assert read(start, [cv2.resize(frames[0], first[0].shape[1::-1])] * 40) == [CUT_OFF]
    assert len(read(start, end)) == 1  # though a sentence would have ended there


@given(st.lists(st.sampled_from([0, 1, 2, 15, 40]), min_size=1, max_size=40))
def test_a_slow_reader_is_never_far_behind_and_misses_no_stretch_needlessly(delays):
    """Each delay is the number of pictures, at 25 a second, that come while one is read."""
    feed, clock, read = Feed(), [0.0], []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(feeds, "time", SimpleNamespace(monotonic=lambda: clock[0]))
        feed.put(0.0)
        for picture, delay in zip(feed, delays, strict=False):
            read.append((picture, clock[0] - picture))
            for _ in range(max(delay, picture == clock[0])):
                clock[0] += 0.04
                feed.put(clock[0])
            if len(read) == len(delays):
                break
    times, waits = np.transpose(read)
    assert waits.max() <= 1
    assert (np.diff(times) > 0).all()
    assert all(
        step < 0.11 or wait > 0.95 for step, wait in zip(np.diff(times), waits[1:], strict=True)
    )


def test_a_camera_that_fails_is_read_to_its_end_first():
    def camera():
        yield 1
        raise CameraError("unplugged")

    with Feed().filled_from(camera()) as feed:
        pictures = iter(feed)
        assert next(pictures) == 1
        with pytest.raises(CameraError, match="unplugged"):
            next(pictures)


@pytest.fixture
def webcam(monkeypatch):
    """Stands in for OpenCV's camera. Put pictures in the list."""
    pictures = []

    class Capture:
        def __init__(self, *device):
            self.set = self.release = lambda *_: None
            self.isOpened = lambda: device[0] == 0
            self.retrieve = lambda: (True, pictures.pop(0)[..., ::-1].copy())
            self.times = iter(time.perf_counter() + np.arange(1000) / 25)

        def grab(self):
            time.sleep(max(next(self.times) - time.perf_counter(), 0))
            return bool(pictures)

    monkeypatch.setattr(cv2, "VideoCapture", Capture)
    return pictures


def test_the_command_prints_a_line_for_each_utterance(run, webcam, frames):
    webcam += amid_stillness(frames, 0.3, 0.6)
    code, out, err = run("live")
    assert (code, out) == (1, f"{SENTENCE}\n")
    assert "the mouth is in view" in err
    assert "camera 0: it stopped sending pictures" in err


def test_the_command_reads_a_book_as_json(run, book, tmp_path):
    video = write_video(tmp_path / "a.mp4", amid_stillness(mouthed("zero one please", 3), 0.3, 0.5))
    code, out, _ = run("live", "--camera", video, "--book", book, "--output-format", "json")
    assert (code, json.loads(out)["text"], json.loads(out)["language"]) == (0, "水をください", "ja")


def test_the_command_gives_up_on_a_camera_that_sends_nothing(run, webcam, tmp_path, monkeypatch):
    monkeypatch.setattr(feeds, "PATIENCE", 0.3)
    os.mkfifo(pipe := tmp_path / "pipe")
    for camera, cause in {
        "0": "it sends no pictures",
        "1": "not plugged in",
        "99999999999999": "numbered from 0",
        tmp_path / "missing": "no such file",
        pipe: "sent no picture for 0.3 s",
    }.items():
        code, out, err = run("live", "--camera", camera)
        assert (code, out, cause in err) == (1, "", True), err
    Thread(target=pipe.write_bytes, args=[b""], daemon=True).start()


def test_lips_that_stop_at_the_longest_utterance_give_no_phrase(data, book):
    watch = Watch(PhraseListener(lipread.PhraseBook(book)))
    readings = finals(watched(watch, data / "faults" / "moves-for-19-s.mp4"))
    assert (readings[0].reason, [each.text for each in readings if each.text]) == (TOO_LONG, [])


@given(st.lists(st.floats(0, 3), min_size=2, max_size=30), st.booleans(), st.booleans())
def test_any_activity_gives_a_phrase_listener_no_text_and_no_error(activity, goes_on, is_broken):
    patch = mouthed("bin")[0, :48, :48]
    sightings = [Sighting(index / 25, patch) for index in range(len(activity))]
    levels = [level * MOVING for level in activity]
    track = MouthTrack(sightings, levels, goes_on=goes_on, is_broken=is_broken)
    reading = PhraseListener(None)(track)
    assert reading is None or (reading.text, bool(reading.reason)) == ("", True)
