"""These need no real video, so they cover video to text on any machine."""

import numpy as np
import pytest
from helpers import SENTENCE, rgb_frames

from lipread.synthesis.talker import BUNDLED_TALKER, Talker
from lipread.synthesis.warp import MeshWarp


def test_the_demo_reads_its_sentence_back_and_calls_it_synthetic(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code, out, err = run("demo")
    said, read = (line.split(":")[1].strip() for line in out.splitlines()[:2])
    assert (code, err, read, len(said.split())) == (0, "", said, 6)
    assert "synthetic" in out
    assert not list(tmp_path.iterdir())


def test_the_demo_shows_what_was_read_and_not_what_was_asked(run):
    code, out, _ = run("demo", "seven seven seven seven")
    assert (code, out.splitlines()[1].split()[-1]) == (1, "[unread]")


def test_synthesised_video_transcribes(run, tmp_path):
    video = tmp_path / "x.mp4"
    assert run("synth", "Bin blue, at F two now!", "--out", video) == (0, "", "")
    assert rgb_frames(video).shape[1:] == (320, 320, 3)
    assert run("transcribe", video) == (0, SENTENCE + "\n", "")
    assert run("synth", "now", "--out", video)[0] == 1


@pytest.mark.parametrize(("text", "cause"), [("bin purple", "'purple'"), ("?", "not 0")])
def test_what_cannot_be_said_is_named_and_leaves_no_file(run, tmp_path, text, cause):
    code, _, err = run("synth", text, "--out", tmp_path / "x.mp4")
    assert (code, cause in err, list(tmp_path.iterdir())) == (1, True, [])


def test_the_face_is_small_and_joins_any_of_the_models_words_smoothly(reader):
    talker, words = Talker.load(), list(reader.model.config.words)
    assert BUNDLED_TALKER.stat().st_size < 3e6
    assert sorted(talker.words) == sorted(words)

    def largest_step(poses):
        return np.linalg.norm(np.diff(poses, axis=0), axis=1).max()

    shuffled = " ".join(np.random.default_rng(0).permutation(words * 3))
    assert largest_step(talker.poses(shuffled)) < 1.3 * max(
        map(largest_step, talker.words.values())
    )


def test_a_warp_moves_the_picture_with_its_points():
    face = Talker.load().face
    warp = MeshWarp(face.reference, face.triangles, face.picture.shape)
    assert np.array_equal(warp(face.picture, face.reference), face.picture)
    assert np.array_equal(
        warp(face.picture, face.reference + 3 + 2j)[:-2, :-3], face.picture[2:, 3:]
    )
