import os
import re
import zipfile
from dataclasses import replace

import pytest
import torch
from made_up_avsr import checkpoint_of, shapes_of

import lipread
from lipread.errors import ModelError
from lipread.training.avsr import importing
from lipread.training.avsr.checkpoint import read_checkpoint
from lipread.training.avsr.network import Sizes
from lipread.training.avsr.tokens import read_tokens

TINY = Sizes(6, channels=2, width=8, heads=2, hidden=8, encoder_blocks=1, decoder_blocks=1)
TOKENS = "<unk> 1\n' 2\n▁A 3\n▁BE 4\n"
CTC = "ctc.ctc_lo.bias"


@pytest.fixture
def files(tmp_path):
    torch.save(checkpoint_of(TINY), tmp_path / "model.pth")
    (tmp_path / "units.txt").write_text(TOKENS, "utf-8")
    return tmp_path / "model.pth", tmp_path / "units.txt"


def older(name):
    return re.sub("^proj_encoder", "encoder.embed.0", re.sub("^frontend", "encoder.frontend", name))


def resaved(change, **options):
    return lambda path: torch.save(change(torch.load(path)), path, **options)


def rewritten(change):
    return lambda path: path.write_bytes(change(path.read_bytes()))


def flipped(content):
    at = content.index(checkpoint_of(TINY)[CTC].numpy().tobytes())
    return content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]


def zipped(path):
    content = path.read_bytes()
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("LRS3_V_WER19.1/model.pth", content)


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (os.remove, "no such file"),
        (rewritten(lambda content: b""), "empty"),
        (rewritten(lambda content: b"<!DOCTYPE html>"), "a web page"),
        (rewritten(lambda content: TOKENS.encode()), "not a PyTorch checkpoint"),
        (rewritten(lambda content: content[:-999]), "cut short"),
        (rewritten(flipped), "damaged"),
        (zipped, "unpack it"),
        (resaved(lambda saved: [1, 2]), "not a table of tensors"),
        (resaved(lambda s: s | {CTC: s[CTC].to_sparse()}), "not a table of tensors"),
        (resaved(lambda saved: {"fc.weight": saved[CTC]}), "not an Auto-AVSR checkpoint"),
        (resaved(lambda s: s | {"frontend.trunk.conv1.weight": s[CTC]}), "an audio model"),
        (resaved(lambda s: s | {"aux_encoder.embed.0.bias": s[CTC]}), "an audio-visual model"),
        (resaved(lambda s: {k: s[k] for k in s if k != CTC}), f"lacks tensor {CTC}"),
        (resaved(lambda s: s | {"extra": s[CTC]}), "unknown tensor extra"),
        (resaved(lambda s: s | {CTC: s[CTC][1:]}), rf"{CTC} has the shape \[5\], and not \[6\]"),
        (resaved(lambda s: s | {CTC: s[CTC] / 0}), f"{CTC} holds values that are not numbers"),
        (resaved(lambda s: {older(k): s[k] for k in s}), "not the sizes of LRS3_V_WER19.1"),
        (resaved(lambda s: checkpoint_of(replace(TINY, tokens=9))), "lists 4 tokens, .* has 7"),
        (resaved(lambda s: checkpoint_of(replace(TINY, kernel=4))), "do not fit together"),
    ],
)
def test_a_bad_checkpoint_is_refused_by_its_cause(files, run, tmp_path, spoil, cause):
    spoil(files[0])
    code, out, err = run("import-model", files[0], "--tokens", files[1], "--out", tmp_path / "out")
    assert (code, out, (tmp_path / "out").exists()) == (1, "", False)
    assert re.search(cause, err)


@pytest.mark.parametrize("as_zip", [True, False])
def test_no_code_in_a_checkpoint_runs(files, tmp_path, as_zip):
    trap = {"trap": Trap(tmp_path / "sprung")}
    resaved(lambda saved: saved | trap, _use_new_zipfile_serialization=as_zip)(files[0])
    with pytest.raises(ModelError, match=f"{'mkdir' if as_zip else 'before 1.6'}.*could run code"):
        read_checkpoint(files[0])
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize(
    "change",
    [
        resaved(lambda s: {"epoch": 3, "state_dict": {f"model.{k}": s[k] for k in s}}),
        resaved(lambda s: {"model": {f"module.{k}": s[k] for k in s}}),
        resaved(lambda s: {k: s[k].double() for k in s}),
    ],
)
def test_other_ways_to_save_the_same_weights(files, change):
    change(files[0])
    torch.testing.assert_close(read_checkpoint(files[0]).state_dict(), checkpoint_of(TINY))


def test_the_older_names_give_the_same_network(tmp_path):
    shapes = shapes_of(Sizes())
    marked = {name: torch.tensor(float(at)).expand(shapes[name]) for at, name in enumerate(shapes)}
    torch.save({older(name): tensor for name, tensor in marked.items()}, tmp_path / "model.pth")
    state = read_checkpoint(tmp_path / "model.pth").state_dict()
    assert [int(state[name][(0,) * len(shapes[name])]) for name in shapes] == [*range(len(shapes))]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + TOKENS.replace("\n", "\r\n"),
        TOKENS.replace(" ", "\t").replace("\n", "\n\n").lower(),
        "\n".join(reversed(TOKENS.splitlines())),
    ],
)
def test_tokens_as_editors_save_them(files, text):
    files[1].write_bytes(text.encode())
    assert read_tokens(files[1]) == ["'", " a", " be"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("<unk>\t0\n▁THE\t-3.1\n", "line 2 is not a piece and a new number"),
        (TOKENS + "▁C 4", "line 5"),
        (TOKENS + "▁C 6", "no token 5"),
        ("", "does not start with '<unk> 1'"),
        (TOKENS.replace("▁", "?"), "no piece starts a word"),
    ],
)
def test_bad_tokens_are_refused(files, text, cause):
    files[1].write_text(text, "utf-8")
    with pytest.raises(ModelError, match=cause):
        read_tokens(files[1])


def test_only_force_and_a_sound_import_replace_a_model(files, run, model_copy, monkeypatch):
    before = {path.name: path.read_bytes() for path in model_copy.iterdir()}
    command = "import-model", files[0], "--tokens", files[1], "--out", model_copy
    assert "--force" in run(*command)[2]
    monkeypatch.setattr(importing, "TOLERANCE", 0)
    assert "is not the checkpoint's" in run(*command, "--force")[2]
    assert {path.name: path.read_bytes() for path in model_copy.iterdir()} == before


def test_int8_is_smaller_reports_its_error_and_reads_the_same(
    small_avsr, references, learned, run, tmp_path
):
    tokens, checkpoint = references / "unigram5000_units.txt", small_avsr.with_suffix(".pth")
    code, out, _ = run("import-model", checkpoint, "--tokens", tokens, "--out", tmp_path, "--int8")
    assert code == 0
    assert 1e-3 < float(re.search(r"encoder (\S+),", out)[1]) < 0.1
    sizes = [(folder / "model.onnx").stat().st_size for folder in (tmp_path, small_avsr)]
    assert sizes[0] < sizes[1] / 2
    assert lipread.load_model(tmp_path).transcribe(learned[0].video).text == learned[0].text
