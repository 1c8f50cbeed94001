"""Two clips of each case that benchmarks/recordings.py measures on many."""

import io
import json
import os
import shutil
import subprocess
import sys

import av
import cv2
import numpy as np
import pytest
import unreadable
from filming import Recording, pictures_of
from helpers import SENTENCE, mouthed, rgb_frames, write_video
from recordings import CASES

import lipread
from lipread.corpus.manifest import read_manifest
from lipread.corpus.scoring import score
from lipread.errors import TooLargeError, VideoError
from lipread.face.limits import TOO_SLOW, TOO_SMALL, TURNED_AWAY
from lipread.face.utterances import TOO_DARK
from lipread.reading.transcript import MOUTH_COVERED
from lipread.video.source import read_frames


@pytest.fixture(scope="module")
def two_clips(grid):
    return read_manifest(grid / "test.jsonl")[::130]


@pytest.mark.parametrize("case", CASES)
def test_a_recording_reads_like_the_clean_clip(reader, two_clips, tmp_path, case):
    extra_errors = 0
    for clip in two_clips:
        video = CASES[case].write(pictures_of(clip.video), tmp_path / clip.video.stem)
        altered, clean = reader.transcribe(video), reader.transcribe(clip.video)
        assert {segment.face for segment in altered.segments} == {0}
        assert not any("cut short" in gap.reason for gap in altered.unread)
        for sign, transcript in ((1, altered), (-1, clean)):
            read = " ".join(word.word for word in transcript.words)
            extra_errors += sign * score(" ".join(clip.words), read).word_errors
    assert extra_errors <= 1


@pytest.mark.parametrize(
    ("case", "reason"),
    [
        ("face 30 px wide", TOO_SMALL),
        ("8 fps", TOO_SLOW),
        ("5% as bright", TOO_DARK),
        ("turned 45 degrees", TURNED_AWAY),
    ],
)
def test_a_poor_picture_is_unread_with_its_reason(reader, two_clips, tmp_path, case, reason):
    for clip in two_clips:
        transcript = reader.transcribe(unreadable.film(case, clip, tmp_path / "v"))
        assert (transcript.words, transcript.failure) == ([], reason)


def test_only_the_poor_stretch_is_unread(reader, clip):
    frames = rgb_frames(clip)
    for darkness in (20, 60):  # at 60, no face can be found
        transcript = reader.transcribe(np.concatenate([frames, frames // darkness, frames]))
        assert transcript.text == f"{SENTENCE} [unread] {SENTENCE}"
        assert TOO_DARK in {gap.reason for gap in transcript.unread}


def test_a_hidden_mouth_is_not_taken_for_a_silent_one(reader, clip):
    frames = rgb_frames(clip)
    frames[:, 195:245, 115:205] = 200, 60, 60
    assert reader.transcribe(frames).failure == MOUTH_COVERED


def test_a_clock_that_starts_anew_or_slips_loses_no_frame(clip, tmp_path):
    part = Recording(suffix=".ts").write(pictures_of(clip)[:20], tmp_path / "part").read_bytes()
    times = [frame.time for frame in read_frames(io.BytesIO(part * 3))]
    assert times == pytest.approx(np.arange(60) / 25)
    with av.open(io.BytesIO(part)) as source, av.open(tmp_path / "slip.ts", "w") as output:
        stream = output.add_stream_from_template(source.streams.video[0])
        for index, packet in enumerate(packet for packet in source.demux() if packet.size):
            packet.stream, packet.pts = stream, packet.pts + 9_000_000 * (index == 10)
            output.mux(packet)
    times = [frame.time for frame in read_frames(tmp_path / "slip.ts")]
    assert times == pytest.approx(np.arange(20) / 25)


def test_limits_belong_to_each_reader(reader, book):
    frames = mouthed("place blue soon", 3)[::3]
    assert reader.transcribe(frames, fps=25 / 3).failure == TOO_SLOW
    match = lipread.PhraseBook(book).read(frames, fps=25 / 3)
    assert match.candidates[0].text == "Daghang salamat"
    with pytest.raises(VideoError, match=TOO_DARK):
        lipread.PhraseBook(book).read(mouthed("place blue soon", 3) // 18)


def test_one_picture_is_not_taken_for_silence(reader):
    assert "one picture" in reader.transcribe(mouthed("bin")[:1]).failure


def test_the_corpus_own_odd_files_are_read(reader, grid):
    said = {
        "lrarzn": "lay red at r zero now",
        "sgib8n": "set green in b eight now",
        "srwi5a": "set red with i five again",
    }
    for name, text in said.items():
        transcript = reader.transcribe(grid / "original" / f"{name}.mpg")
        assert score(text, " ".join(word.word for word in transcript.words)).word_errors <= 1


@pytest.mark.parametrize(
    "recording",
    [
        Recording(suffix=".avi", codec="mpeg4"),
        Recording(suffix=".flv", codec="flv"),
        Recording(suffix=".mpg", codec="mpeg1video"),
        Recording(suffix=".ts"),
        Recording(suffix=".wmv", codec="wmv2"),
        Recording(muxer_options={"movflags": "frag_every_frame+empty_moov"}),
        CASES["browser's webm, no duration"],
    ],
    ids=lambda recording: recording.suffix,
)
def test_a_truncated_file_gives_what_it_holds_and_says_so(reader, clip, tmp_path, recording):
    content = recording.write(pictures_of(clip) * 2, tmp_path / "v").read_bytes()
    assert reader.transcribe(io.BytesIO(content)).unread == []
    transcript = reader.transcribe(io.BytesIO(content[: len(content) * 3 // 5]))
    assert transcript.segments[0].text == SENTENCE
    assert "cut short" in transcript.unread[-1].reason


def test_b_frames_in_an_avi_keep_their_order(clip, tmp_path):
    video = Recording(suffix=".avi").write(pictures_of(clip), tmp_path / "v")
    assert [frame.time for frame in read_frames(video)] == pytest.approx(np.arange(75) / 25)


def test_frames_stamped_one_tick_apart_take_the_given_rate(clip, tmp_path):
    video = Recording("settb=1/90000 setpts=N", rate=90_000).write(
        pictures_of(clip), tmp_path / "v"
    )
    assert [frame.time for frame in read_frames(video, 30)] == pytest.approx(np.arange(75) / 30)


def test_a_folder_takes_a_rate_and_outlasts_one_bad_image(run, tmp_path):
    frames = mouthed(SENTENCE).repeat(2, axis=0)
    for number, frame in enumerate(frames, 1):
        cv2.imwrite(str(tmp_path / f"{number}.jpg"), frame[..., ::-1])
    (tmp_path / "10.jpg").write_bytes(b"")
    code, out, _ = run("transcribe", tmp_path, "--fps", 50, "--output-format", "json")
    assert (code, json.loads(out)["text"]) == (0, SENTENCE)
    assert json.loads(out)["duration"] == pytest.approx(len(frames) / 50)
    for number in range(11, 15):
        (tmp_path / f"{number}.jpg").write_bytes(b"")
    assert "14.jpg: not a video" in run("transcribe", tmp_path)[2]


def test_frames_past_the_limit_are_refused(tmp_path):
    wide = np.zeros((1, 16, 8200, 3), np.uint8)
    for source in (wide, write_video(tmp_path / "v.mp4", wide)):
        with pytest.raises(TooLargeError, match=r"8200x16.*8192"):
            list(read_frames(source))
    cv2.imwrite(str(tmp_path / "huge.png"), np.zeros((9000, 9000), np.uint8))
    with pytest.raises(VideoError, match="larger than 8192"):
        list(read_frames(tmp_path / "huge.png"))


@pytest.mark.skipif(os.name != "posix", reason="colons and permissions differ on Windows")
def test_odd_names_are_read_in_an_ascii_locale_from_a_read_only_folder(tmp_path):
    video, folder = write_video(tmp_path / "v.mp4", mouthed(SENTENCE)), tmp_path / "videos"
    folder.mkdir()
    names = ["a b.mp4", "café 水.mp4", "10:30.mp4", "-o.mp4", "http:x.mp4", "100%d.mp4"]
    for name in names:
        shutil.copy(video, folder / name)
    folder.chmod(0o555)
    out = subprocess.check_output(
        [sys.executable, "-m", "lipread", "transcribe", *names],
        cwd=folder,
        env={"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"},
    )
    assert out.decode().replace("./", "").splitlines() == [f"{n}: {SENTENCE}" for n in names]
    assert sorted(os.listdir(folder)) == sorted(names)
