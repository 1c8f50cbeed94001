from itertools import pairwise

import av
import numpy as np
import pytest
from helpers import copy_streams

from lipread.corpus.manifest import read_manifest
from lipread.corpus.recipes import speech
from lipread.errors import VideoError
from lipread.video.sound import SoundTrack


class Stopwatch:
    """Hears only how long the sound is."""

    name = "stopwatch"

    def __call__(self, samples):
        return speech.Heard(f"{len(samples) / speech.RATE:.2f}", "en")


def dubbed(pictures, sound, target, delay=0.0):
    with av.open(pictures) as seen, av.open(sound) as heard, av.open(target, "w") as writing:
        streams = seen.streams.video[0], heard.streams.audio[0]
        copies = [writing.add_stream_from_template(stream) for stream in streams]
        for source, stream, copy, late in zip(
            (seen, heard), streams, copies, (0, delay), strict=True
        ):
            for packet in source.demux(stream):
                if packet.dts is not None:
                    ticks = round(late / packet.time_base)
                    packet.pts, packet.dts, packet.stream = (
                        packet.pts + ticks,
                        packet.dts + ticks,
                        copy,
                    )
                    writing.mux(packet)
    return target


def test_whisper_labels_free_speech_and_the_rows_say_so(run, data, clip, tmp_path):
    talk, out = data / "wild" / "free-speech-a.mp4", tmp_path / "clips.jsonl"
    mute = copy_streams(clip, tmp_path / "mute.mp4", "video")
    command = ["corpus", "speech", talk, mute, "--out", out, "--whisper", "hf:openai/whisper-tiny"]
    code, _, err = run(*command)
    assert (code, "mute.mp4: it has no sound track" in err) == (1, True)
    (row,) = read_manifest(out)
    assert (row.video, row.language, row.labelled_by) == (talk, "en", "openai/whisper-tiny")
    assert row.end - row.start > 4
    assert "wages for most" in row.text
    assert "model-labelled" in run("evaluate", out)[1]
    assert "knows no 'ceb'" in run(*command, "--force", "--language", "ceb")[2]


def test_long_speech_is_cut_and_each_row_gets_its_own_sound(data, monkeypatch):
    monkeypatch.setattr(speech, "MAX_SECONDS", 5)
    clips = speech.label(data / "wild" / "free-speech-c.mp4", Stopwatch()).clips
    assert len(clips) > 1
    assert all(a.end <= b.start for a, b in pairwise(clips))
    for clip in clips:
        assert float(clip.text) == pytest.approx(clip.end - clip.start, abs=0.02)
        assert float(clip.text) <= 5


def test_a_voice_over_labels_nothing(data, tmp_path):
    pictures, sound = (data / "wild" / f"free-speech-{name}.mp4" for name in "ab")
    with pytest.raises(VideoError, match=speech.OUT_OF_STEP):
        speech.label(dubbed(pictures, sound, tmp_path / "dubbed.mkv"), Stopwatch())


def test_sound_that_starts_late_keeps_its_time(clip, tmp_path):
    def loudest(video):
        with SoundTrack(video, 16_000) as sound:
            assert not sound.between(50, 51).any()
            return np.abs(sound.between(-1, 6)).argmax() / 16_000

    late = dubbed(clip, clip, tmp_path / "late.mkv", delay=1.5)
    assert loudest(late) - loudest(clip) == pytest.approx(1.5, abs=0.04)
