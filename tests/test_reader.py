import io
import json
import subprocess
import sys

import numpy as np
import pytest
from helpers import SENTENCE, copy_streams, rgb_frames, write_video

import lipread
from lipread.errors import GrammarError, ModelError
from lipread.face.utterances import NO_FACE


def test_every_kind_of_source_reads_alike(reader, clip):
    frames = rgb_frames(clip)
    sources = [clip, str(clip), io.BytesIO(clip.read_bytes()), frames, iter(frames), frames[..., 1]]
    assert [reader.transcribe(source).text for source in sources] == [SENTENCE] * len(sources)


def test_neither_name_nor_sound_changes_the_reading(reader, rows, tmp_path):
    for row in rows("test")[::50]:
        disguised = copy_streams(row["video"], tmp_path / "swwz9s.mp4", "video")
        original = reader.transcribe(row["video"])
        assert original.text
        assert reader.transcribe(disguised) == original


@pytest.mark.parametrize("fps", [15, 30, 60])
def test_other_frame_rates_give_the_same_words_at_the_same_times(reader, clip, tmp_path, fps):
    times = np.arange(0, 2.95, 1 / fps)
    frames = rgb_frames(clip)[(times * 25).round().astype(int)]
    expected = [word.start for word in reader.transcribe(clip).segments[0].words]
    video = write_video(tmp_path / "v.mp4", frames, times)
    for transcript in (reader.transcribe(video), reader.transcribe(frames, fps=fps)):
        assert transcript.text == SENTENCE
        starts = [word.start for word in transcript.segments[0].words]
        assert starts == pytest.approx(expected, abs=0.09)


def test_results_stream_before_the_video_ends(reader, clip):
    frames = rgb_frames(clip)
    source = iter([*frames, *[frames[-1]] * 200])
    assert next(reader.stream(source)).text == SENTENCE
    assert len(list(source)) > 170


def test_a_short_gap_is_bridged_and_a_long_one_is_unread(reader, clip):
    frames = rgb_frames(clip)
    frames[16:20] = 0
    bridged = reader.transcribe(frames)
    assert (bridged.text, bridged.unread) == (SENTENCE, [])
    frames[33:45] = 0
    transcript = reader.transcribe(frames)
    assert lipread.Unread(1.32, 1.8, NO_FACE) in transcript.unread
    assert not {"at", "f", "two"} & set(transcript.text.split())


@pytest.mark.parametrize("suffix", ["mkv", "mp4"])
def test_a_truncated_file_gives_what_it_holds_and_says_so(reader, clip, tmp_path, suffix):
    whole = write_video(tmp_path / f"v.{suffix}", np.concatenate([rgb_frames(clip)] * 3))
    assert reader.transcribe(whole).text == " ".join([SENTENCE] * 3)
    content = whole.read_bytes()
    transcript = reader.transcribe(io.BytesIO(content[: len(content) * 2 // 5]))
    assert transcript.text == f"{SENTENCE} [unread]"
    assert "cut short" in transcript.unread[-1].reason


def test_washed_out_video_is_not_taken_for_silence(reader, clip):
    assert reader.transcribe(rgb_frames(clip) // 4 + 150).text == SENTENCE


def test_words_that_the_model_lacks_are_not_taken_for_silence(reader, data):
    assert reader.transcribe(data / "miracl" / "thank-you" / "01.mp4").failure


def test_a_folder_that_shares_the_bundled_name_is_not_passed_over(model_copy, monkeypatch):
    monkeypatch.chdir(model_copy.rename(model_copy.with_name("grid")).parent)
    with pytest.raises(ModelError, match=r"\./grid"):
        lipread.load_model("grid")
    assert lipread.load_model("./grid").model.folder != lipread.load_model().model.folder


def test_a_still_face_says_nothing_even_through_a_noisy_camera(reader, clip):
    still = np.repeat(rgb_frames(clip)[:1], 75, axis=0)
    noisy = (
        (still + np.random.default_rng(0).normal(0, 12, still.shape)).clip(0, 255).astype(np.uint8)
    )
    for frames in (still, noisy):
        assert reader.transcribe(frames) == lipread.Transcript("en", 3.0, [], [])


def test_a_grammar_narrows_the_reading_but_puts_no_word_in_the_mouth(clip):
    def read(grammar):
        return lipread.load_model(grammar=lipread.Grammar.parse(grammar)).transcribe(clip)

    assert read("bin (blue | red) at f (one | two)+ [now]").text == SENTENCE
    assert "seven" not in read("bin blue at f seven now").text
    with pytest.raises(GrammarError, match="'purple'"):
        read("bin purple")


def edit_config(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda f: (f / "config.json").unlink(), "config.json: no such file"),
        (lambda f: (f / "config.json").write_text("{"), "not a lipread model config"),
        (lambda f: (f / "model.onnx").unlink(), "model.onnx: no such file"),
        (lambda f: (f / "model.onnx").write_bytes(b"x"), "checksum"),
        (lambda f: (f / "grammar.txt").unlink(), "grammar.txt: no such file"),
        (lambda f: edit_config(f, format_version=99, crop=0), "needs a newer lipread"),
        (lambda f: edit_config(f, crop={"width": "wide"}), "crop.width"),
        (lambda f: edit_config(f, words={"a": 1}), "does not fit"),
    ],
)
def test_a_broken_model_names_its_fault(model_copy, damage, cause):
    damage(model_copy)
    with pytest.raises((ModelError, GrammarError), match=cause):
        lipread.load_model(model_copy)


def test_the_bundled_model_is_small_and_its_card_is_complete(reader):
    model = reader.model
    assert sum(path.stat().st_size for path in model.folder.iterdir()) < 10e6
    card = " ".join((model.folder / "README.md").read_text().split())
    assert len(model.config.words) == 51
    assert ", ".join(model.config.words) in card
    assert "CC BY 4.0" in card
    assert b"site-packages" not in (model.folder / "model.onnx").read_bytes()


def test_reading_needs_no_torch_and_turns_telemetry_off(clip):
    program = (
        "import os, sys; sys.modules['torch'] = None; import lipread\n"
        "text = lipread.load_model().transcribe(sys.argv[1]).text\n"
        "print(text, os.environ['ORT_DISABLE_TELEMETRY'])"
    )
    environment = {"ORT_DISABLE_TELEMETRY": "0"}
    output = subprocess.check_output(
        [sys.executable, "-c", program, clip], text=True, env=environment
    )
    assert output == f"{SENTENCE} 1\n"


def test_only_a_name_that_starts_with_hf_is_downloaded(reader, clip, monkeypatch):
    asked = []

    def download(name, allow_patterns):
        asked.append(name)
        if name != "owner/model":
            raise OSError("404 Client Error\nRepository Not Found")
        return reader.model.folder

    monkeypatch.setattr("huggingface_hub.snapshot_download", download)
    assert lipread.load_model("hf:owner/model").transcribe(clip).text == SENTENCE
    for name, cause in {
        "hf:owner/other": "cannot be downloaded: 404",
        "a/b": "not a model",
    }.items():
        with pytest.raises(lipread.LipreadError, match=cause):
            lipread.load_model(name)
    assert asked == ["owner/model", "owner/other"]
