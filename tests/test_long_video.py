import io
import os
import signal
import subprocess
import sys
import time
import tracemalloc
from functools import partial
from itertools import chain, repeat

import av
import cv2
import long_video
import numpy as np
import pytest
from helpers import SENTENCE, mouthed, rgb_frames, write_video
from hypothesis import given
from hypothesis import strategies as st
from recordings import scored

import lipread
from lipread import Segment, Unread, Word
from lipread.corpus.manifest import read_manifest
from lipread.corpus.scoring import pool
from lipread.errors import VideoError
from lipread.face.footage import Footage
from lipread.parallel import own_cores, stream_each
from lipread.reading.formats import render
from lipread.reading.turns import Turns

OTHER = "bin blue at e nine now"


@pytest.fixture(scope="module")
def talkers(clip, grid):
    """Frames of two people, who say SENTENCE and OTHER."""
    return rgb_frames(clip), rgb_frames(grid / "s4" / "bbae9n.mp4")


def still(frames):
    return np.repeat(frames[-1:], len(frames), axis=0)


def beside(*people):
    return np.concatenate(people, axis=2)


def said(transcript):
    return [(segment.face, segment.text) for segment in transcript.segments]


@pytest.mark.parametrize(
    "edit", ["with_pauses", "end_to_end", "with_the_silence_cut_out", "across_cuts"]
)
def test_joined_clips_read_like_single_ones(reader, grid, tmp_path, edit):
    clips = read_manifest(grid / "test.jsonl")[::18]
    video, starts = long_video.film(getattr(long_video, edit), clips, tmp_path / "v")
    transcript = reader.transcribe(video)
    figures = long_video.compare(transcript, clips, starts)
    assert figures["wer"] <= pool(scored(reader, clip, clip.video) for clip in clips).wer + 0.04
    assert figures["lag"] <= 0.08
    assert set(figures["faces"]) == {("s1", 0)}
    with av.open(io.BytesIO(render(transcript, "srt").encode())) as subtitles:
        cues = [(p.pts, p.pts + p.duration) for p in subtitles.demux() if p.size]
    assert len(cues) >= len(clips)
    assert list(chain(*cues)) == sorted(chain(*cues))


def test_whoever_speaks_is_read_and_named(reader, talkers, run, tmp_path):
    left, right = talkers
    frames = np.concatenate([beside(still(left), right), beside(left, still(right))])
    transcript = reader.transcribe(frames)
    assert (said(transcript), transcript.unread) == ([(1, OTHER), (0, SENTENCE)], [])
    video = write_video(tmp_path / "v.mp4", frames)
    assert run("transcribe", video) == (0, f"[face 1] {OTHER}\n[face 0] {SENTENCE}\n", "")
    assert run("transcribe", video, "--face", 0) == (0, f"{SENTENCE}\n", "")
    code, out, err = run("transcribe", video, "--face", 2)
    assert (code, out, "faces 0 to 1" in err) == (1, "", True)


def test_two_who_speak_at_once_are_both_read(reader, talkers):
    assert sorted(said(reader.transcribe(beside(*talkers)))) == [(0, SENTENCE), (1, OTHER)]


def test_a_listener_whose_lips_move_is_not_reported(reader, talkers):
    backwards = talkers[0][(62 - np.arange(75)).clip(20, 55)]
    assert reader.transcribe(backwards).failure
    transcript = reader.transcribe(beside(backwards, talkers[1]))
    assert (said(transcript), transcript.unread) == ([(1, OTHER)], [])


def test_numbers_follow_people_across_cuts_and_absences(reader, talkers):
    first, second = talkers
    nobody = np.zeros_like(first)
    shots = [(first, nobody), (second, nobody), (nobody, nobody), (still(second), first)]
    transcript = reader.transcribe(chain.from_iterable(beside(*shot) for shot in shots))
    assert said(transcript) == [(0, SENTENCE), (1, OTHER), (0, SENTENCE)]


def test_faces_may_cross(reader, talkers):
    def scene(index):
        picture = np.zeros((288, 900, 3), np.uint8)
        for frames, left in zip(talkers, (60 + 6 * index, 600 - 6 * index), strict=True):
            picture[:, left : left + 200] = frames[-1][:, 70:270]
        return picture

    numbers = [
        (seen.time, seen.face, seen.place.real)
        for seen in Footage(map(scene, range(90)), face=1).sightings()
    ]
    assert {face for _, face, _ in numbers} == {1}
    assert numbers[-1][2] < 250 < 650 < numbers[0][2]


def test_a_small_face_that_arrives_later_is_found(reader, talkers):
    room = np.full((1080, 1920, 3), 128, np.uint8)
    room[:576, :720] = cv2.resize(talkers[1][-1], (720, 576))

    def with_newcomer(frame):
        room[-217:, -272:] = cv2.resize(frame, (272, 217))
        return room

    frames = chain(repeat(room, 40), map(with_newcomer, talkers[0]))
    assert said(reader.transcribe(frames)) == [(1, SENTENCE)]


def test_a_phrase_book_reads_the_one_who_speaks(book):
    opened, speaker = lipread.PhraseBook(book), mouthed("place blue soon", 3)
    assert opened.read(beside(still(speaker), speaker)).text == "Daghang salamat"
    with pytest.raises(VideoError, match="faces 0 and 1 both speak"):
        opened.read(beside(speaker[::-1], speaker))
    assert opened.read(beside(speaker[::-1], speaker), face=1).text == "Daghang salamat"
    far = np.zeros_like(speaker)
    far[:, :140, :140] = [cv2.resize(frame, (140, 140)) for frame in speaker]
    assert opened.read(beside(still(speaker), far)).reason == "the lips do not move"
    leaving = speaker.copy()
    leaving[len(speaker) // 2 :] = 0
    with pytest.raises(VideoError, match="in mid-phrase"):
        opened.read(beside(still(speaker), leaving))


@given(st.lists(st.tuples(st.integers(0, 50), st.integers(1, 20), st.booleans()), max_size=12))
def test_turns_come_in_order_and_lose_only_drowned_stretches(utterances):
    parts = [
        Segment.of([Word(str(n), start, start + length, 1)])
        if read
        else Unread(start, start + length, str(n))
        for n, (start, length, read) in enumerate(utterances)
    ]
    parts.sort(key=lambda part: part.end)
    turns, given_out = Turns(), []
    for index, part in enumerate(parts):
        given_out += turns.add([part], min((p.start for p in parts[index + 1 :]), default=np.inf))
    assert [part.start for part in given_out] == sorted(part.start for part in given_out)
    spoken = [part for part in parts if isinstance(part, Segment)]
    for lost in (part for part in parts if part not in given_out):
        assert isinstance(lost, Unread)
        assert any(part.start < lost.end and lost.start < part.end for part in spoken)


def test_memory_does_not_grow_with_length():
    def peak(repeats):
        tracemalloc.start()
        for _ in Footage(chain.from_iterable(repeat(mouthed(SENTENCE), repeats))).utterances():
            pass
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    peak(1)
    assert peak(50) < 1.2 * peak(16)


def test_progress_runs_up_to_the_whole(reader, clip):
    shares = []
    reader.transcribe(clip, progress=shares.append)
    assert shares == sorted(shares)
    assert shares[0] < shares[-1] == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize(("items", "cores"), [(1, 4), (2, 2), (9, 1)])
def test_work_shares_the_cores_and_an_error_ends_only_its_item(items, cores):
    def work(item):
        yield item, own_cores()
        raise lipread.LipreadError(item)

    for item, (result, error) in enumerate(stream_each(work, range(items), threads=4)):
        assert (result, error.args) == ((item, cores), (item,))


@pytest.mark.skipif(os.name != "posix", reason="needs a named pipe")
@pytest.mark.parametrize("to_file", [False, True])
def test_results_come_before_the_end_and_ctrl_c_leaves_nothing(tmp_path, to_file):
    rest = [mouthed(SENTENCE)[-1]] * 50
    content = write_video(tmp_path / "v.mkv", [*mouthed(SENTENCE), *rest] * 8).read_bytes()
    os.mkfifo(pipe := tmp_path / "pipe")
    command = [sys.executable, "-m", "lipread", "transcribe", pipe, "--output-format", "srt"]
    command += ["--output-dir", tmp_path / "out"] * to_file
    hear_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # background jobs ignore it
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with (
        subprocess.Popen(command, **pipes, text=True, preexec_fn=hear_ctrl_c) as child,
        pipe.open("wb", buffering=0) as camera,
    ):
        camera.write(content)
        if not to_file:
            assert [child.stdout.readline() for _ in range(3)][-1] == f"{SENTENCE}\n"
        time.sleep(1.5)  # until it waits for more
        child.send_signal(signal.SIGINT)
        assert child.wait(20) == 130
        assert child.stderr.read() == ""
    assert not (tmp_path / "out").exists()


def test_long_free_speech_gives_no_words(reader, data):
    frames = [cv2.resize(f, (256, 256)) for f in rgb_frames(data / "wild" / "free-speech-a.mp4")]
    transcript = reader.transcribe(frames + frames[::-1] + frames[37:] + frames[150::-1])
    assert (transcript.words, bool(transcript.failure)) == ([], True)
