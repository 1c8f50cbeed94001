import json
import tempfile

import numpy as np
import pytest
from helpers import write_manifest, write_video
from hypothesis import given
from hypothesis import strategies as st

import lipread
from lipread.corpus.manifest import read_manifest
from lipread.face.crop import crop_utterances
from lipread.training import adapt
from lipread.training.adapt import Check, Outcome, choose_held_out
from lipread.training.fit import Schedule


def text_only(rows):
    return [{"video": row["video"], "text": row["text"]} for row in rows]


def test_tuning_learns_a_new_look_from_narrow_text_and_keeps_no_crops(
    run, reader, grid, tmp_path, monkeypatch
):
    """The bundled model knows every talker here, so a slanted negative is the stranger."""
    monkeypatch.setattr(adapt, "_SCHEDULE", Schedule(epochs=4, rate=1e-3, batch_size=8))
    rows = []
    for clip in read_manifest(grid / "train.jsonl"):
        if clip.speaker == "s4":
            crops = next(crop_utterances(clip.footage(), reader.model.config.crop))
            lines = enumerate(255 - crops.frames.swapaxes(0, 1))
            slanted = np.stack([np.roll(line, y - 20, axis=-1) for y, line in lines], axis=1)
            strange = np.stack([slanted] * 3, axis=-1)
            video = write_video(tmp_path / clip.video.name, strange)
            rows.append({"video": video.name, "text": " ".join(clip.words), "mouth": True})
    narrow, others = (
        write_manifest(tmp_path / "a.jsonl", rows[:20]),
        write_manifest(tmp_path / "b.jsonl", rows[20:]),
    )
    assert {row["text"][:8] for row in rows[:20]} == {"bin blue"}
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    earlier = set(tmp_path.rglob("*"))
    code, out, _ = run("adapt", narrow, "--out", "me")
    assert (code, "On 4 held-out clips" in out) == (0, True)
    written = {path for path in tmp_path.rglob("*") if path.is_file()} - earlier
    assert written == {tmp_path / "me" / path.name for path in reader.model.folder.iterdir()}
    before, after = (
        json.loads(run("evaluate", others, "--model", model, "--json")[1])["wer"]
        for model in ("grid", "me")
    )
    assert after < before
    assert "CC BY 4.0" in (tmp_path / "me" / "README.md").read_text()
    assert [d.clips for d in lipread.load_model("me").model.config.trained_on][1:] == [16]
    assert "--force" in run("adapt", narrow, "--out", "me")[2]


def test_a_model_that_got_worse_is_not_written(run, rows, model_copy, tmp_path, monkeypatch):
    monkeypatch.setattr(adapt, "_SCHEDULE", Schedule(epochs=1, rate=0.5, batch_size=8))
    manifest = write_manifest(tmp_path / "m.jsonl", text_only(rows("dev")[:8]))
    earlier = {path: path.read_bytes() for path in model_copy.iterdir()}
    code, out, err = run("adapt", manifest, "--out", model_copy, "--force")
    assert (code, "held-out" in out, "no model was written" in err) == (1, True, True)
    assert {path: path.read_bytes() for path in model_copy.iterdir()} == earlier


def test_rows_that_would_mislead_are_named(run, rows, tmp_path):
    good, other, last = text_only(rows("dev")[::25])
    bad = {
        "the same video": good,
        "no word 'purple'": other | {"text": "bin purple"},
        "it seems to say": last | {"text": good["text"]},
        "no such file": good | {"video": "missing.mp4"},
    }
    manifest = write_manifest(tmp_path / "m.jsonl", [good, *bad.values()])
    code, _, err = run("adapt", manifest, "--out", tmp_path / "me")
    for line, cause in zip(err.splitlines(), [*bad, "needs 8 usable clips"], strict=True):
        assert cause in line
    assert (code, (tmp_path / "me").exists()) == (1, False)


@pytest.mark.parametrize("content", [None, b"damaged"])
def test_missing_or_damaged_weights_are_named(run, rows, model_copy, tmp_path, content):
    weights = model_copy / "model.safetensors"
    weights.write_bytes(content) if content else weights.unlink()
    manifest = write_manifest(tmp_path / "m.jsonl", rows("dev")[:8])
    code, _, err = run("adapt", manifest, "--out", tmp_path / "me", "--model", model_copy)
    assert (code, str(weights) in err) == (1, True)


@pytest.mark.parametrize(
    ("before", "after", "kept"),
    [
        (Check(0.2, 0.4), Check(0.1, 0.6), True),
        (Check(0.0, 0.7), Check(0.0, 0.8), True),
        (Check(0.0, 0.8), Check(0.0, 0.7), False),
        (Check(0.1, 0.4), Check(0.2, 0.6), False),
        (Check(0.9, 0.1), Check(0.7, 0.2), False),
    ],
)
def test_only_a_better_and_usable_model_is_kept(before, after, kept):
    assert (Outcome(16, 4, before, after).refusal is None) == kept


@given(st.permutations(range(10)))
def test_the_held_out_sentences_are_those_that_others_repeat(order):
    sentences = [["a", "b"]] * 3 + [["a", f"only{number}"] for number in range(7)]
    chosen = choose_held_out([sentences[index] for index in order])
    assert len(set(chosen)) == 2
    assert all(order[index] < 3 for index in chosen)
