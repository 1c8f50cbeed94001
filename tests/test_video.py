import io
import socket
from fractions import Fraction

import cv2
import numpy as np
import pytest
from helpers import rgb_frames, write_video
from hypothesis import given
from hypothesis import strategies as st

from lipread.errors import VideoError
from lipread.video.frame import Frame, Region
from lipread.video.source import read_frames


def whole(frame):
    return frame.cut(Region(complex(*frame.size) / 2, 1), tuple(map(round, frame.size)))


def smooth_picture(height=48, width=64, seed=0):
    coarse = np.random.default_rng(seed).integers(30, 225, (3, 4, 3), np.uint8)
    return cv2.resize(coarse, (width, height))


@given(st.integers(1, 20), st.integers(1, 20), st.integers(0, 3))
def test_a_turned_frame_is_cut_upright(height, width, turns):
    stored = np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8)
    assert np.array_equal(whole(Frame(0, (stored,), None, turns)), np.rot90(stored, turns))


def test_shrinking_averages_instead_of_aliasing():
    stripes = np.zeros((300, 300, 3), np.uint8)
    stripes[:, ::3] = 255
    cut = Frame(0, (stripes,)).cut(Region(150 + 150j, 6), (20, 20))
    assert np.abs(cut.astype(int) - 85).max() <= 1


def test_planes_give_the_colours_that_ffmpeg_gives(tmp_path):
    video = write_video(tmp_path / "v.mp4", [smooth_picture()])
    ours = whole(next(read_frames(video))).astype(int)
    assert np.abs(ours - rgb_frames(video)[0])[2:-2, 2:-2].mean() < 2.5


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
@pytest.mark.parametrize("flip", [None, "hflip", "vflip"])
@pytest.mark.parametrize("turns", range(4))
def test_each_orientation_is_shown_as_ffmpeg_shows_it(tmp_path, turns, flip, suffix):
    def tag(stream):
        stream.set_display_rotation(90 * turns, hflip=flip == "hflip", vflip=flip == "vflip")

    video = write_video(tmp_path / f"v{suffix}", [smooth_picture()], prepare=tag)
    shown = np.flip(np.rot90(smooth_picture(), turns), {"hflip": 1, "vflip": 0}.get(flip, ()))
    assert np.abs(whole(next(read_frames(video))).astype(int) - shown).mean() < 5


def test_wide_pixels_are_made_square(tmp_path):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    video = write_video(tmp_path / "v.mp4", [smooth_picture(48, 32)], prepare=widen)
    assert np.abs(whole(next(read_frames(video))).astype(int) - smooth_picture()).mean() < 6


def test_times_come_from_timestamps(tmp_path):
    times = [5.0, 5.02, 5.1, 5.5]
    video = write_video(tmp_path / "v.mkv", [smooth_picture()] * 4, times)
    assert [frame.time for frame in read_frames(video)] == pytest.approx(times)


def test_a_tag_that_is_not_utf8_does_not_matter(tmp_path):
    video = write_video(
        tmp_path / "v.mkv", [smooth_picture()], prepare=lambda s: s.metadata.update(title="cafe")
    )
    assert b"cafe" in video.read_bytes()
    assert len(list(read_frames(io.BytesIO(video.read_bytes().replace(b"cafe", b"caf\xe9"))))) == 1


def test_skipping_ahead_keeps_the_clock(tmp_path):
    frames = [np.full((16, 16, 3), index // 5, np.uint8) for index in range(1000)]
    read = list(read_frames(write_video(tmp_path / "v.mp4", frames), skip_to=35))
    assert len(read) < 700
    at_35 = next(frame for frame in read if frame.time >= 34.99)
    assert at_35.time == pytest.approx(35)
    assert whole(at_35).mean() == pytest.approx(35 * 25 / 5, abs=2)


def test_a_folder_is_read_in_numeric_order(tmp_path):
    for number in (10, 2, 1):
        cv2.imwrite(str(tmp_path / f"f{number}.PNG"), np.full((8, 8, 3), number, np.uint8))
    (tmp_path / "notes.txt").write_text("not a frame")
    frames = read_frames(tmp_path, fps=10)
    assert [(frame.time, whole(frame).max()) for frame in frames] == [(0, 1), (0.1, 2), (0.2, 10)]


def test_a_playlist_or_url_opens_nothing_else(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_video(tmp_path / "secret.ts", [smooth_picture()] * 30)
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/a.ts"
        hls = "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{}\n#EXT-X-ENDLIST\n"
        lists = {
            "a.m3u8": hls.format(url),
            "b.m3u8": hls.format("secret.ts"),
            "c.ffconcat": "ffconcat version 1.0\nfile secret.ts\n",
        }
        for name, text in lists.items():
            (tmp_path / name).write_text(text)
        for name in [*lists, url, "file:secret.ts"]:
            with pytest.raises(VideoError):
                list(read_frames(name))
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (np.zeros((5, 32, 32, 3)), "float64"),
        (np.zeros((32, 32, 3), np.uint8), r"\(32, 3\)"),
        (np.zeros((5, 3, 32, 32), np.uint8), r"\(3, 32, 32\)"),
        ([], "no frames"),
        (b"bytes", "not bytes"),
        (io.StringIO("text"), "'rb'"),
        (io.BytesIO(b""), "not a video"),
    ],
)
def test_a_wrong_source_names_its_fault(source, cause):
    with pytest.raises(VideoError, match=cause):
        list(read_frames(source))
