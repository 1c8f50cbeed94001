import json
import shutil
import subprocess
import sys

import cv2
import numpy as np
import pytest
from helpers import SENTENCE, copy_streams, rgb_frames, write_video

from lipread.video.encode import write_frames


def test_transcribe_prints_the_sentence_and_nothing_else(run, clip):
    assert run("transcribe", clip) == (0, f"{SENTENCE}\n", "")


def test_each_bad_input_gets_one_line_and_the_rest_are_read(run, data, clip, tmp_path):
    (tmp_path / "notes.txt").write_text("not video\n" * 500)
    (tmp_path / "empty.mp4").touch()
    causes = {
        tmp_path / "missing.mp4": "no such file",
        tmp_path / "notes.txt": "not a video",
        tmp_path / "empty.mp4": "not a video",
        copy_streams(clip, tmp_path / "sound.mka", "audio"): "sound but no video",
        data / "wild" / "browser-no-duration-no-face.webm": "no face",
    }
    code, out, err = run("transcribe", *causes, clip)
    assert (code, out) == (1, f"{clip}: {SENTENCE}\n")
    for line, (path, cause) in zip(err.splitlines(), causes.items(), strict=True):
        assert line.startswith(f"lipread: {path}: ")
        assert cause in line


def test_a_broken_model_gets_one_line(run, model_copy):
    (model_copy / "model.onnx").write_text("damaged")
    for model in (model_copy, "nonesuch"):
        code, out, err = run("transcribe", "any.mp4", "--model", model)
        assert (code, out, err.count("\n")) == (1, "", 1)
        assert str(model) in err


@pytest.mark.parametrize(
    "arguments",
    [
        ["transcribe"],
        ["transcribe", "a", "--output-format", "doc"],
        ["transcribe", "a", "b", "--output-format", "srt"],
        ["transcribe", "a", "--grammar", "g", "--decoder", "beam"],
        ["crop", "a", "--out", "a.jpg"],
        ["adapt", "clips.csv"],
        ["adapt", "clips.csv", "--out", "me", "--prompts", "5"],
    ],
)
def test_a_wrong_call_exits_with_2(run, arguments):
    assert run(*arguments)[:2] == (2, "")


@pytest.mark.parametrize("format", ["txt", "json", "srt", "vtt", "tsv"])
def test_files_hold_what_would_be_printed_and_are_not_overwritten(run, clip, tmp_path, format):
    call = ["transcribe", clip, "--output-format", format]
    output = tmp_path / "out" / f"bbaf2n.{format}"
    assert run(*call, "--output-dir", output.parent) == (0, "", "")
    assert "blue" in output.read_text()
    assert output.read_text() == run(*call)[1]
    output.write_text("mine")
    code, _, err = run(*call, "--output-dir", output.parent)
    assert (code, output.read_text(), "--force" in err) == (1, "mine", True)
    assert run(*call, "--output-dir", output.parent, "--force")[0] == 0
    assert output.read_text() != "mine"


def test_several_inputs_share_one_table_but_not_one_file(run, clip, tmp_path):
    twin = shutil.copy(clip, tmp_path / clip.name)
    assert len(run("transcribe", clip, twin, "--output-format", "tsv")[1].splitlines()) == 1 + 12
    run("transcribe", clip, twin, "--output-dir", tmp_path / "out")
    assert {path.name for path in (tmp_path / "out").iterdir()} == {"bbaf2n.txt", "bbaf2n-2.txt"}


def test_silence_succeeds_and_unreadable_speech_fails(run, clip, tmp_path):
    frames = rgb_frames(clip)
    assert run("transcribe", write_video(tmp_path / "still.mp4", [frames[0]] * 50)) == (0, "", "")
    backwards = write_video(tmp_path / "backwards.mp4", frames[::-1])
    code, out, err = run("transcribe", backwards, "--output-format", "json")
    assert (code, json.loads(out)["text"], "51 words" in err) == (1, "", True)
    assert "lipread train" in err
    assert run("transcribe", backwards, "--output-format", "srt", "--output-dir", tmp_path)[0] == 1
    assert not list(tmp_path.glob("*.srt"))


def test_crop_writes_every_format_and_its_video_reads_back(run, clip, tmp_path):
    for suffix in ("npz", "png", "gif", "mp4"):
        assert run("crop", clip, "--out", tmp_path / f"mouth.{suffix}") == (0, "", "")
    frames = np.load(tmp_path / "mouth.npz")["frames"]
    assert frames.shape == (75, 48, 48)
    sheet = cv2.imread(str(tmp_path / "mouth.png"), cv2.IMREAD_GRAYSCALE)
    assert np.array_equal(sheet[48:96, :48], frames[15])
    for suffix in ("gif", "mp4"):
        assert run("transcribe", tmp_path / f"mouth.{suffix}", "--mouth")[1] == f"{SENTENCE}\n"
    assert run("crop", clip, "--out", tmp_path / "mouth.png")[0] == 1


def test_a_failed_crop_leaves_nothing_behind(run, tmp_path):
    blank = write_video(tmp_path / "blank.mp4", np.zeros((10, 64, 64, 3), np.uint8))
    code, _, err = run("crop", blank, "--out", tmp_path / "mouth.mp4")
    assert (code, "no face" in err, list(tmp_path.iterdir())) == (1, True, [blank])


def test_help_loads_no_heavy_library():
    heavy = {"av", "cv2", "matplotlib", "numpy", "onnxruntime"}
    program = f"import sys, lipread.cli; print({heavy} & {{*sys.modules}})"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"


@pytest.mark.parametrize("group", [[], ["phrases"], ["corpus"], ["cache"]])
def test_no_summary_of_a_command_is_cut_short(run, group):
    code, out, _ = run(*group, "--help")
    assert code == 0
    assert "..." not in out.partition("Commands:")[2]


@pytest.mark.parametrize("name", ["red.gif", "red.png"])
def test_colour_pictures_keep_their_colours(tmp_path, name):
    red = np.full((2, 8, 8, 3), (255, 0, 0), np.uint8)
    write_frames(tmp_path / name, [(np.array([0, 0.04]), red)], 25)
    assert rgb_frames(tmp_path / name)[0, 4, 4] == pytest.approx([255, 0, 0], abs=40)
