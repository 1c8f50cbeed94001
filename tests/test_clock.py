"""Times in and out follow the clock that a player shows, on the tracks that it plays."""

import csv
import io
from fractions import Fraction

import av
import numpy as np
import pytest
from av.stream import Disposition
from helpers import mouthed, write_manifest, write_video
from hypothesis import given, settings
from hypothesis import strategies as st

import lipread
from lipread.corpus import pack
from lipread.corpus.cache import decompress
from lipread.corpus.manifest import read_manifest
from lipread.errors import CorpusError
from lipread.face.crop import LIPS_AND_CHIN
from lipread.face.footage import FRONT_END_VERSION
from lipread.video.encode import write_frames, write_preview
from lipread.video.sound import SoundTrack
from lipread.video.source import read_frames

SAID = ["lay green at z nine again", "place white with k seven again"]
RATE = 32_000


@pytest.fixture(scope="module")
def faults(data):
    return data / "faults"


def write_clapper(path, picture_from, sound_from, clap, codecs=("libx264", "aac"), decoy=False):
    """Write a file with one white frame and one beep, both stamped `clap` seconds.

    A `decoy` puts a silent sound track before the default one.
    """
    with av.open(path, "w") as container:
        video = container.add_stream(codecs[0], 25, width=32, height=32, gop_size=25)
        sounds = [container.add_stream(codecs[1], RATE, layout="mono") for _ in range(1 + decoy)]
        sounds[-1].disposition = Disposition.default
        packets = []
        for tick in range(round(picture_from * 25), round(clap * 25) + 25):
            level = 255 * (tick == round(clap * 25))
            frame = av.VideoFrame.from_ndarray(np.full((32, 32), level, np.uint8), "gray")
            frame.pts, frame.time_base = tick, Fraction(1, 25)
            packets += video.encode(frame)
        times = np.arange(round(sound_from * RATE), round((clap + 1) * RATE)) / RATE
        beep = 20_000 * np.sin(5000 * times) * ((times >= clap) & (times < clap + 0.1))
        for stream in sounds:
            samples = (beep * (stream is sounds[-1])).astype(np.int16)
            sound = av.AudioFrame.from_ndarray(samples[None], "s16", "mono")
            sound.rate, sound.time_base = RATE, Fraction(1, RATE)
            sound.pts = round(sound_from * RATE)
            packets += [*stream.encode(sound), *stream.encode()]
        container.mux(sorted([*packets, *video.encode()], key=lambda p: p.dts * p.time_base))
    return path


def flash_time(video, skip_to=0.0):
    return max(read_frames(video, skip_to=skip_to), key=lambda frame: frame.planes[0].max()).time


def beep_time(video, near):
    with SoundTrack(video, RATE) as sound:
        return near - 1 + np.flatnonzero(abs(sound.between(near - 1, near + 1)) > 0.2)[0] / RATE


@pytest.mark.parametrize(
    ("suffix", "codecs", "picture_from", "sound_from", "clap", "shown"),
    [
        (".mp4", ("libx264", "aac"), 2, 0, 3, 3),
        (".mp4", ("libx264", "aac"), 0, 2, 3, 3),
        (".mp4", ("libx264", "aac"), 1002, 1000, 1003, 1003),
        (".mkv", ("libx264", "pcm_s16le"), 2, 0, 3, 3),
        (".mkv", ("libx264", "pcm_s16le"), 1002, 1000, 1003, 1003),
        (".ts", ("libx264", "mp2"), 1002, 1000, 1003, 3),
        (".ts", ("libx264", "mp2"), 1000, 1002, 1003, 3),
        (".mpg", ("mpeg2video", "mp2"), 12, 10, 13, 3),
        (".flv", ("libx264", "aac"), 2, 0, 3, 3),
        (".avi", ("libx264", "pcm_s16le"), 0, 0, 3, 3),
    ],
)
def test_picture_and_sound_share_a_players_clock(
    tmp_path, suffix, codecs, picture_from, sound_from, clap, shown
):
    video = write_clapper(tmp_path / f"v{suffix}", picture_from, sound_from, clap, codecs)
    assert flash_time(video) == pytest.approx(shown, abs=0.04)  # encoders pad the sound
    assert beep_time(video, shown) == pytest.approx(flash_time(video), abs=0.035)


@pytest.mark.parametrize(
    ("suffix", "codecs", "stamps_from"),
    [
        (".mp4", ("libx264", "aac"), 0),
        (".mkv", ("libx264", "aac"), 0),
        (".flv", ("libx264", "aac"), 100),
        (".mpg", ("mpeg2video", "mp2"), 100),
    ],
)
def test_a_seek_lands_before_the_time_asked_for(tmp_path, suffix, codecs, stamps_from):
    stamps = np.array([12, 0, 30]) + stamps_from
    video = write_clapper(tmp_path / f"v{suffix}", *stamps.tolist(), codecs)
    assert flash_time(video, skip_to=29.5) == flash_time(video) == pytest.approx(30, abs=0.04)
    assert len(list(read_frames(video, skip_to=29.5))) < 15 * 25


def test_the_default_sound_track_is_heard(tmp_path):
    video = write_clapper(tmp_path / "v.mkv", 0, 0, 2, ("libx264", "pcm_s16le"), decoy=True)
    assert beep_time(video, 2) == pytest.approx(2, abs=0.005)


@pytest.mark.parametrize("name", ["default-track-second.mkv", "thumbnail-first.mkv"])
def test_the_default_video_track_is_read(reader, faults, name):
    assert [segment.text for segment in reader.transcribe(faults / name).segments] == SAID


def test_words_and_subtitles_wait_for_a_late_picture(reader, run, faults):
    prompt = reader.transcribe(faults / "base.mp4")
    late = reader.transcribe(faults / "picture-starts-late.mp4")
    assert [w.start for w in late.words] == pytest.approx([w.start + 2 for w in prompt.words])
    assert (late.text, late.unread, late.duration) == (" ".join(SAID), [], 8)
    srt = run("transcribe", faults / "picture-starts-late.mp4", "--output-format", "srt")[1]
    assert srt.startswith("1\n00:00:02,3")


def test_a_copied_cut_keeps_its_times_in_shapes_crops_and_previews(run, faults, tmp_path):
    video = faults / "trimmed-by-copy.mp4"
    assert next(read_frames(video)).time == pytest.approx(1.562, abs=0.001)
    rows = list(csv.DictReader(io.StringIO(run("shape", video)[1])))
    assert float(rows[0]["time"]) == pytest.approx(1.562, abs=0.001)
    for name in ("crop.npz", "crop.mp4"):
        assert run("crop", video, "--out", tmp_path / name)[0] == 0
    assert np.load(tmp_path / "crop.npz")["times"][0] == pytest.approx(1.562, abs=0.001)
    assert next(read_frames(tmp_path / "crop.mp4")).time == pytest.approx(1.56)
    write_preview(tmp_path / "preview.mp4", read_frames(video))
    times = [frame.time for frame in read_frames(tmp_path / "preview.mp4")]
    assert times[:3] == pytest.approx([0, 1.56, 1.6])


def test_a_manifests_part_is_on_the_players_clock(reader, faults, tmp_path):
    row = {"video": str(faults / "picture-starts-late.mp4"), "text": SAID[0], "start": 2, "end": 5}
    (clip,) = read_manifest(write_manifest(tmp_path / "m.jsonl", [row]))
    assert reader.read(clip.footage()).text == SAID[0]
    (cropped,) = pack.crop_clips([clip], LIPS_AND_CHIN)
    assert 2 <= decompress(cropped.compressed).times[0] < 2.3


def test_a_phrase_match_is_on_the_players_clock(book, tmp_path):
    frames = mouthed("place blue soon", 3)
    prompt, late = (
        lipread.PhraseBook(book).read(write_video(tmp_path / "v.mp4", frames, times))
        for times in (np.arange(len(frames)) / 25 + delay for delay in (0, 2))
    )
    assert (late.text, late.start) == ("Daghang salamat", pytest.approx(prompt.start + 2))


def test_packs_open_from_the_first_release_on(clip, tmp_path, monkeypatch):
    row = {"video": str(clip), "text": "bin"}
    clips = read_manifest(write_manifest(tmp_path / "m.jsonl", [row]))
    cropped = list(pack.crop_clips(clips, LIPS_AND_CHIN))

    def packed_by(version):
        with monkeypatch.context() as patch:
            patch.setattr(pack, "FRONT_END_VERSION", version)
            pack.write_pack(tmp_path / "p.lipcrops", cropped, LIPS_AND_CHIN)
        return pack.Sources([tmp_path / "p.lipcrops"], LIPS_AND_CHIN)

    assert list(packed_by(2).crop(1)) == cropped
    with pytest.raises(CorpusError, match="another version"):
        packed_by(FRONT_END_VERSION + 1)


@settings(max_examples=25)
@given(
    st.lists(st.integers(1, 3) | st.integers(1, 1_000_000), min_size=1, max_size=8),
    st.sampled_from([25, 30_000 / 1001]),
)
def test_written_video_keeps_gaps(tmp_path_factory, steps, fps):
    times, video = np.cumsum(steps) / fps, tmp_path_factory.getbasetemp() / "gaps.mp4"
    write_frames(video, [(times, np.zeros((len(times), 8, 8), np.uint8))], fps, origin=0)
    assert [frame.time for frame in read_frames(video)] == pytest.approx(times, abs=0.002)


@pytest.mark.parametrize("suffix", [".mp4", ".gif", ".png", ".npz"])
def test_crop_outlasts_a_jump_of_days(run, faults, tmp_path, suffix):
    out = tmp_path / f"crop{suffix}"
    assert run("crop", faults / "clock-jumps.mkv", "--out", out) == (0, "", "")
    written = np.load(out)["times"] if suffix == ".npz" else [f.time for f in read_frames(out)]
    assert len(written) == (1 if suffix == ".png" else 75)
    if suffix in (".mp4", ".npz"):
        assert written[-1] == pytest.approx(200_002.96)
