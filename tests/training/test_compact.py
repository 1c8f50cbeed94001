import json
import subprocess
import sys

import numpy as np
import pytest
import safetensors.torch
import torch
from helpers import outputs, spoken, write_manifest
from hypothesis import given, settings
from hypothesis import strategies as st

from lipread.errors import ModelError
from lipread.reading.lexicon import Lexicon
from lipread.reading.search import Span
from lipread.training.export import check_export
from lipread.training.lessons.examples import NOT_A_WORD, Examples
from lipread.training.lessons.labels import LabelledClip, count_parts
from lipread.training.networks import _views as views
from lipread.training.networks.compact import CompactNetwork

CYRILLIC = str.maketrans("abcdefghijklmnopqrstuvwxyz", "абцдефгхийклмнопщрстувшжыз")


def test_training_learns_another_script_from_a_pack_without_alignments_or_pyav(run, rows, tmp_path):
    clips = [{"video": r["video"], "text": r["text"].translate(CYRILLIC)} for r in rows("dev")[::6]]
    manifest, pack, model = tmp_path / "m.jsonl", tmp_path / "m.lipcrops", tmp_path / "model"
    assert run("cache", "pack", write_manifest(manifest, clips), "--out", pack)[0] == 0
    assert run("cache", "clear")[0] == 0
    without_pyav = "import sys; sys.modules['av'] = None; from lipread.cli import main; main()"
    train = ["train", pack, "--out", model, "--epochs", "6"]
    subprocess.run([sys.executable, "-c", without_pyav, *train], check=True, stdout=subprocess.PIPE)
    assert json.loads(run("evaluate", manifest, "--model", model, "--json")[1])["wer"] < 0.2


def test_fine_tuning_learns_ten_clips_in_another_script(run, rows, few, tmp_path):
    clips = [{"video": r["video"], "text": r["text"].translate(CYRILLIC)} for r in rows("dev")[::6]]
    half_grey = next(row for row in rows("train") if "pbio7a" in row["video"])
    manifest, model = few("new", slice(0), *clips), tmp_path / "model"
    _, out, err = run(
        "train",
        manifest,
        few("bad", slice(0), half_grey),
        "--from",
        "grid",
        "--epochs",
        4,
        "--out",
        model,
    )
    assert ("pbio7a.mp4: 'place'" in err, "from 10 clips" in out) == (True, True)
    assert json.loads(run("evaluate", manifest, "--model", model, "--json")[1])["wer"] < 0.2
    assert "GRID" in (model / "README.md").read_text()


def test_the_bundled_weights_are_its_onnx_network_and_the_check_can_tell(reader):
    folder = reader.model.folder
    network = CompactNetwork(len(reader.model.outputs)).eval()
    network.load_state_dict(safetensors.torch.load_file(folder / "model.safetensors"))
    random = np.random.default_rng(0)
    clips = [random.integers(0, 256, (length, 48, 48), np.uint8) for length in (1, 2, 300)]
    check_export(network, (folder / "model.onnx").read_bytes(), clips)
    network.head[1].bias.data[0] += 0.1
    with pytest.raises(ModelError, match="differs"):
        check_export(network, (folder / "model.onnx").read_bytes(), clips)


@settings(max_examples=15)
@given(
    st.lists(st.lists(st.integers(1, 30), min_size=1, max_size=4), min_size=1, max_size=3),
    st.integers(0, 2),
)
def test_examples_are_finite_labelled_and_seeded_for_any_clips(word_lengths, margin):
    clips = []
    for lengths in word_lengths:
        edges = np.cumsum([margin, *lengths]).tolist()
        spans = [Span(f"w{at}", edges[at], edges[at + 1]) for at in range(len(lengths))]
        frames = np.random.default_rng(0).integers(0, 256, (edges[-1] + margin, 80, 80), np.uint8)
        clips.append(LabelledClip(frames * (margin != 1), len(frames), "", spans, aligned=True))
    lexicon = Lexicon(count_parts(clips))
    for clip in clips:
        clip.label_evenly(lexicon)
    examples = Examples(clips, CompactNetwork.crop, seed=sum(map(sum, word_lengths)))
    for index in range(30):
        crops, units = examples.example(0, index)
        assert crops.shape == (len(units), 48, 48)
        assert crops.isfinite().all()
        assert NOT_A_WORD <= units.min() <= units.max() < len(lexicon)
    assert torch.equal(examples.example(0, 29)[0], crops)


def test_flow_follows_a_picture_whatever_its_tones():
    y, x = np.indices((48, 48))
    sliding = np.stack([np.sin((x - time / 2) / 3) + np.sin(y / 3) for time in range(5)])
    flows = [
        views.flow(views.without_shading(torch.tensor(128 + tones * sliding[None]).float()))
        for tones in (50, -20)
    ]
    across, down = flows[0][2, :2, 4:12, 4:12]
    assert across.abs().min() > 5 * down.abs().mean()
    assert torch.allclose(*flows, atol=0.02)


@pytest.mark.parametrize(("aligned", "start"), [(False, 12), (True, 3)])
def test_realigning_follows_the_network_but_stays_near_an_alignment_file(aligned, start):
    lexicon = Lexicon({"go": 2})
    scores = outputs(lexicon, spoken(lexicon, "_ _ _ _ go _"), 0.9 if aligned else 0.999)
    clip = LabelledClip(np.zeros((21, 1, 1)), 21, "", [Span("go", 3, 9)], aligned)
    clip.realign(scores, lexicon)
    spoken_frames = np.flatnonzero(clip.units)
    assert clip.spans[0].start == start
    assert abs(spoken_frames[0] - start) <= 2
    assert np.unique(clip.units[spoken_frames]).tolist() == list(lexicon.units["go"])


def test_words_do_not_creep_into_the_stillness_around_them():
    lexicon = Lexicon({"go": 2})
    leaning = outputs(lexicon, [2] * 10 + [3] * 10, sure=0.7)  # to the word, in every frame
    clip = LabelledClip(np.zeros((20, 1, 1)), 20, "", [Span("go", 6, 14)], aligned=False)
    clip.realign(leaning, lexicon)
    assert clip.spans == [Span("go", 6, 14)]
