import json

import numpy as np
import pytest
import torch
from helpers import rgb_frames, write_manifest

import lipread
from lipread.training import networks
from lipread.training.networks.resnet50_lstm import ResNet50Lstm


def test_the_networks_have_the_papers_sizes():
    with torch.device("meta"):
        lite, large = (networks.find(name)(29) for name in ("lipsynclite", "conv3d-bilstm"))
    assert sum(parameter.numel() for parameter in lite.parameters()) == 1_310_653
    assert (lite.crop.shape, large.crop.shape) == ((46, 140), (50, 150, 3))
    assert [layer.out_channels for layer in list(large.front)[::4]] == [128, 256, 256]
    assert [(layer.lstm.hidden_size, layer.lstm.bidirectional) for layer in large.time] == [
        (512, True)
    ] * 2


@pytest.mark.parametrize(("name", "search"), [("lipsynclite", "beam"), ("conv3d-bilstm", "greedy")])
def test_a_3d_network_trains_exports_and_reads(run, few, clip, tmp_path, name, search):
    model, options = tmp_path / "model", ["--width", 0.05, "--epochs", 3, "--rate", 0.01]
    assert run("train", few("train", slice(2)), "--arch", name, "--out", model, *options)[0] == 0
    losses = [
        float(line.split(",")[3]) for line in (model / "log.csv").read_text().splitlines()[1:]
    ]
    assert losses[-1] < 0.95 * losses[0]
    reader = lipread.load_model(model)
    assert reader.decoder.method == search
    assert reader.transcribe(clip).failure  # it has learned next to nothing, and says so
    assert run("crop", clip, "--model", model, "--out", tmp_path / "crops.npz")[0] == 0
    assert np.load(tmp_path / "crops.npz")["frames"].shape[1:] == reader.model.config.crop.shape
    code, _, err = run("adapt", few("own", slice(1)), "--model", model, "--out", tmp_path / "own")
    assert (code, "train --from" in err) == (1, True)


def test_resnet_reads_phrases_and_their_languages_from_cached_features(
    run, data, tmp_path, monkeypatch
):
    languages = {"stop navigation": "en", "excuse me": "ceb", "web": "ceb"}  # as if

    def takes(name, numbers):
        rows = [
            {"video": str(data / "miracl" / text.replace(" ", "-") / f"{number:02}.mp4")}
            | {"text": text, "language": language}
            for text, language in languages.items()
            for number in numbers
        ]
        return write_manifest(tmp_path / f"{name}.jsonl", rows)

    train = ["train", takes("train", range(1, 5)), "--arch", "resnet50-lstm", "--units", "words"]
    model = tmp_path / "model"
    train += ["--no-augment", "--batch-size", 3, "--epochs", 40, "--out", model]
    assert run(*train)[0] == 0
    report = tmp_path / "report.html"
    options = ["--model", model, "--no-decline", "--json", "--report", report]
    known = takes("known", [2])  # so few takes are learned by heart, and no more
    figures = json.loads(run("evaluate", known, *options)[1])
    assert figures["phrases"]["counts"] == np.eye(3).tolist()
    assert figures["languages"] == {
        "accuracy": 1,
        "labels": ["ceb", "en"],
        "counts": [[2, 0], [0, 1]],
    }
    assert "Languages: 100.0% right" in report.read_text()

    reader, frames = lipread.load_model(model), rgb_frames(data / "miracl/stop-navigation/02.mp4")
    assert reader.transcribe(frames, fps=15).text == "stop navigation"
    broken = np.concatenate([frames[:5], np.zeros_like(frames[:5]), frames[5:]])
    assert not reader.transcribe(broken, fps=15).words  # neither half may pass for a phrase

    monkeypatch.setattr(ResNet50Lstm, "features", None)
    monkeypatch.setattr("lipread.training.run._finish", lambda *arguments: None)
    assert run(*train, "--epochs", 1, "--force")[0] == 0
