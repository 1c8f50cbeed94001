import csv
import json
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
import safetensors.torch
import torch
import with_tiny
from alterations import Take, covered_for_half_a_second
from helpers import rgb_frames
from hypothesis import given
from hypothesis import strategies as st

import lipread
from lipread.corpus.manifest import read_manifest
from lipread.parallel import quietly
from lipread.training import checkpoints
from lipread.training import run as running
from lipread.training.calibration import declining_of
from lipread.training.course import Course
from lipread.training.fit import Schedule, Trainer
from lipread.training.hardware import Hardware
from lipread.training.network import Recipe
from lipread.training.settings import Settings
from lipread.training.validation import Reading, mean_loss

TINY = ["--arch", "tiny", "--threads", 1]


class Stop(BaseException):
    pass


def log_of(model):
    with (model / "log.csv").open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def timeless(log):
    return [row | {"seconds": None} for row in log]


@pytest.fixture
def until_export(run, monkeypatch):
    """Runs `lipread train` up to the slow export, and leaves it there as a stopped run."""

    def stop(*arguments):
        raise OSError("stopped before the export")

    monkeypatch.setattr(running, "model_files", stop)
    return lambda *arguments: run("train", *arguments)[2]


def test_a_killed_run_resumes_and_ends_as_if_it_had_not_been_stopped(run, few, rows, tmp_path):
    killed, whole = tmp_path / "killed", tmp_path / "whole"
    train = [
        "train",
        few("train", slice(4)),
        *TINY,
        "--epochs",
        150,
        "--test",
        few("test", slice(9, 10)),
    ]
    command = [sys.executable, with_tiny.__file__, *map(str, train), "--out", killed]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        while not (killed / "log.csv").exists() and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(signal.SIGSTOP)
        assert "another run is training into it" in run(*train, "--out", killed)[2]
        process.kill()
    assert not (killed / "config.json").exists()
    assert not (killed / "unfinished" / "frames-0").stat().st_mode & 0o077
    code, out, err = run(*train, "--out", killed)
    assert (code, "resuming after epoch" in err, "\nall " in out) == (0, True, True)
    run(*train, "--out", whole)
    assert timeless(log := log_of(killed)) == timeless(log_of(whole))
    assert (killed / "model.onnx").read_bytes() == (whole / "model.onnx").read_bytes()

    assert [int(row["epoch"]) for row in log] == list(range(1, 151))
    assert float(log[-1]["dev_wer"]) < 0.1 < float(log[0]["dev_wer"])
    assert log[-1]["said_1"] == log[-1]["read_1"] == "bin blue at f five again"
    (events,) = (killed / "tensorboard").iterdir()
    assert events.read_bytes().count(b"dev_cer") == 150
    assert "On 1 test clips" in (killed / "README.md").read_text()
    names = "README.md config.json curves.png log.csv model.onnx model.safetensors tensorboard"
    assert sorted(path.name for path in killed.iterdir()) == names.split()
    assert json.loads(run("evaluate", train[1], "--model", killed, "--json")[1])["wer"] < 0.15

    reader, frames = lipread.load_model(killed), rgb_frames(rows("dev")[0]["video"])
    assert reader.transcribe(frames).text.startswith("bin blue")
    assert not reader.transcribe(np.repeat(frames[30:31], 60, axis=0)).words
    covered = reader.transcribe(covered_for_half_a_second(Take(read_manifest(train[1])[0])).frames)
    assert "something covers the mouth" in [part.reason for part in covered.unread]

    code, _, err = run(*train, "--out", killed)
    assert (code, "--force" in err, log_of(killed)) == (1, True, log)


def test_the_default_network_resumes_with_the_labels_that_it_had_found(
    until_export, few, tmp_path, monkeypatch
):
    train = [few("train", slice(2)), "--no-alignments", "--width", 0.1, "--epochs", 4]
    monkeypatch.setattr("lipread.training.lessons.examples._MIN_PER_EPOCH", 16)
    monkeypatch.setattr("lipread.training.lessons.frames._REALIGNMENTS", 2)
    until_export(*train, "--out", tmp_path / "whole")
    step = Trainer.train_epoch

    def stop_in_the_last(trainer, epoch, *arguments):
        if epoch == 3:
            raise OSError("power cut")
        return step(trainer, epoch, *arguments)

    with monkeypatch.context() as patch:
        patch.setattr(Trainer, "train_epoch", stop_in_the_last)
        assert "power cut" in until_export(*train, "--out", tmp_path / "stopped")
    assert "after epoch 3" in until_export(*train, "--out", tmp_path / "stopped")
    assert timeless(log_of(tmp_path / "stopped")) == timeless(log_of(tmp_path / "whole"))


def test_a_stopped_run_is_never_dropped_unasked(until_export, few, tmp_path):
    train = [few("train", slice(2)), *TINY, "--out", (model := tmp_path / "model")]
    until_export(*train)
    first = timeless(log_of(model))
    assert "differs in its seed; add --restart" in until_export(*train, "--seed", 1, "--force")
    assert "differs in its clips" in until_export(few("other", slice(3)), *train[1:])
    assert "after epoch 3" in until_export(*train, "--epochs", 4, "--force")
    assert timeless(log_of(model))[:3] == first
    (model / "unfinished" / "last.ckpt").write_bytes(b"torn")
    assert "damaged; add --restart" in until_export(*train)
    until_export(*train, "--seed", 1, "--restart")
    assert len(log_of(model)) == 3
    assert timeless(log_of(model)) != first


def test_a_save_that_fails_leaves_the_earlier_checkpoints_whole(tmp_path, monkeypatch):
    saved = checkpoints.Checkpoints(tmp_path)
    saved.save({"best": 1, "settings": {}}, 1, {"weights": 1})

    def tear_the_last(state, file, save=torch.save):
        if "settings" in state:
            file.write(b"torn")
            raise Stop
        save(state, file)

    monkeypatch.setattr(torch, "save", tear_the_last)
    with pytest.raises(Stop):
        saved.save({"best": 2, "settings": {}}, 2, {"weights": 2})
    assert checkpoints.load(saved.best(saved.resume({})["best"])) == {"weights": 1}


def test_two_processes_score_as_one_does_and_keep_the_best_epoch(few, rows, tmp_path):
    spelled = [row | {"text": "bin blue"} for row in rows("dev")[1:4]]  # so that there is a loss
    train, dev, model = few("train", slice(5)), few("dev", slice(0), *spelled), tmp_path / "model"
    torchrun = ["-m", "torch.distributed.run", "--standalone", "--local-addr", "127.0.0.1"]
    options = [*TINY, "--units", "characters", "--epochs", 40, "--dev", dev, "--out", model]
    command = [*torchrun, "--nproc-per-node", 2, with_tiny.__file__, "train", train, *options]
    done = subprocess.run([sys.executable, *map(str, command)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert (done.stdout.count("learned from 5 clips"), done.stderr.count("epoch 40:")) == (1, 1)
    assert "on 2 processor cores" in done.stderr
    log = log_of(model)
    assert float(log[-1]["loss"]) < float(log[0]["loss"]) / 3
    best = min(reversed(log), key=lambda row: float(row["dev_cer"]))

    settings = Settings(train=[train], dev=[dev], start_from=str(model))
    alone = Course(settings, tmp_path, Hardware(1), quietly, print).validate()
    figures = *running.error_rates(reading.score for reading in alone), mean_loss(alone)
    assert [f"{each:.6g}" for each in figures] == [best[f"dev_{n}"] for n in ("wer", "cer", "loss")]
    assert [reading.read for reading in alone] == [best[f"read_{n}"] for n in (1, 2, 3)]


def test_every_unusable_row_and_every_leak_is_named_before_training(
    until_export, few, rows, data, grid, clip, tmp_path
):
    dev, test = rows("dev")[::6][8:]
    renamed = shutil.copy(test["video"], tmp_path / "renamed.mp4")
    bad = {
        "gone.mp4: no such file": {"video": "gone.mp4"},
        "no-face.webm: no face": {"video": str(data / "wild" / "browser-no-duration-no-face.webm")},
        "bbaf2n.mp4: its text needs 99 frames": {"video": str(clip), "text": "abc " * 25},
        "renamed.mp4 at 1 s: it is also the test clip": {"video": str(renamed), "start": 1},
        "it is also the dev clip": dev,
        "bbal8p.mpg: it is also": rows("test")[0] | {"video": str(grid / "original/bbal8p.mpg")},
    }
    train = few("train", slice(2), *({"text": "a"} | row for row in bad.values()))
    sets = ["--dev", few("dev", slice(8, 9)), "--test", few("test", slice(9, 10), rows("test")[0])]
    err = until_export(train, *sets, *TINY, "--units", "characters", "--out", tmp_path / "model")
    before, _, after = err.partition("training tiny on 2 clips")
    assert "epoch 3" in after
    assert [reason for reason in bad if reason not in before] == []


def test_held_out_clips_take_no_word_from_training(few, tmp_path):
    settings = Settings(train=[few("train", slice(10))], architecture="tiny", hold_out=0.2)
    clips = [json.loads(line) for line in settings.train[0].read_text().splitlines()]
    for index, row in enumerate(clips):
        row["text"] = "common" if index < 2 else f"rare{index}"
    settings.train[0].write_text("\n".join(map(json.dumps, clips)))
    course = Course(settings, tmp_path, Hardware(1), quietly, print)
    assert ([clip.label.words for clip in course.dev], len(course.train)) == ([["common"]], 9)


def test_divergence_stops_the_run_with_its_cause(until_export, few, tmp_path):
    err = until_export(few("train", slice(2)), *TINY, "--rate", 1e30, "--out", tmp_path / "model")
    assert ("diverged" in err, "lower --rate" in err, "nan" in err) == (True, True, False)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--arch", "lipnet"], "choose from compact, conv3d-bilstm, lipsynclite, resnet50-lstm"),
        (["--arch", "lipsynclite", "--from", "grid"], "grid is compact at width 1"),
        (["--backbone", "."], "--backbone is for"),
        (["--arch", "resnet50-lstm", "--backbone", "microsoft/resnet-50"], "write hf:owner/name"),
        (["--grammar", "purple.txt"], "cannot produce 'purple'"),
    ],
)
def test_a_run_that_cannot_start_says_why_and_leaves_nothing(
    run, few, tmp_path, monkeypatch, options, cause
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "purple.txt").write_text("bin purple")
    code, _, err = run("train", few("train", slice(1)), "--out", "model", *options)
    assert (code, cause in err, (tmp_path / "model").exists()) == (1, True, False)


def test_fine_tuning_starts_from_the_outputs_that_both_models_have(few, reader, tmp_path):
    row = json.loads(few("train", slice(1)).read_text()) | {"alignment": None}
    settings = Settings(
        train=[few("new", slice(0), row | {"text": "aha five zero"})], start_from="grid"
    )
    course = Course(settings, tmp_path, Hardware(1), quietly, print)
    old = safetensors.torch.load_file(reader.model.folder / "model.safetensors")["head.1.weight"]
    new, rows = course.network.output.weight, lambda units: [unit - 1 for unit in units]
    for word in ("five", "zero"):
        own, theirs = (
            rows(each.units[word]) for each in (course.lesson.outputs, reader.model.outputs)
        )
        assert torch.equal(new[own], old[theirs])
    assert torch.equal(new[0], old[0])
    assert reader.model.config.trained_on[0] in course.config().trained_on


def test_a_model_that_spells_declines_what_is_weaker_than_its_dev_clips():
    def floor(supports, units="characters"):
        dev = [Reading("", "", None, [support] * 6, None) for support in supports]
        return declining_of(dev, Recipe(units, 1, 1, 1)).min_free_support

    assert 0.7 < floor(np.linspace(0.8, 0.9, 50)) < 0.8
    assert floor([0.1] * 50) < floor([0.1] * 5) < floor([1] * 50) < 1
    assert floor([1] * 50, "words") == floor([], "parts")


def test_the_rate_is_halved_after_five_flat_epochs():
    schedule = Schedule(100, 1e-4, 32, patience=5)
    losses = [9, 8, 8, 9, 9, 9, 9, 7, 7, 7, 7, 7, 7]
    rates = [schedule.rate_at(done, losses[:done]) / 1e-4 for done in range(len(losses) + 1)]
    assert rates == [1] * 7 + [0.5] * 6 + [0.25]
    assert schedule.rate_at(99, [1] * 99) == pytest.approx(1e-6)


@given(st.integers(1, 40), st.integers(1, 9))
def test_processes_share_a_batch_evenly_and_miss_no_example(size, processes):
    def share(rank):
        trainer = Trainer.__new__(Trainer)
        trainer.hardware = type("", (), {"processes": processes, "rank": rank})
        return trainer._own_share(list(range(size)))

    shares = [share(rank) for rank in range(processes)]
    assert {len(each) for each in shares} == {-(-size // processes)}
    assert {index for each in shares for index in each} == set(range(size))


def test_the_recipe_follows_the_size_of_the_corpus_and_of_its_vocabulary():
    preset = Recipe("parts", epochs=200, epochs_suit=1000, batch_size=8, rate=1)

    def recipe(sentences, **choices):
        found = Settings(train=[], **choices).recipe(preset, None, sentences)
        return found.epochs, found.units

    assert recipe([["a"]] * 800) == (200, "parts")
    assert recipe([["a"]] * 33_000) == (35, "parts")
    assert recipe([[f"w{n}"] for n in range(4000)]) == (100, "characters")
    assert recipe([["a"]] * 33_000, epochs=5, units="words") == (5, "words")
