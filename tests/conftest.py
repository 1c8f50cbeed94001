import json
import os
import shutil
import sys
from pathlib import Path

import pytest
from filelock import FileLock
from helpers import PHRASES, mouthed
from hypothesis import settings

import lipread
from lipread.cli import main
from lipread.corpus.manifest import read_manifest

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=100, database=None
)
settings.load_profile("seeded")


def pytest_configure():
    """Each parallel worker keeps to a core, so that training cannot starve a test in real time."""
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # for the workers: threads that share a core spin
    if (worker := os.environ.get("PYTEST_XDIST_WORKER")) and hasattr(os, "sched_setaffinity"):
        cores = sorted(os.sched_getaffinity(0))
        os.sched_setaffinity(0, [cores[int(worker.removeprefix("gw")) % len(cores)]])


@pytest.fixture(scope="session")
def data():
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("LIPREAD_TEST_DATA", default)).resolve()
    if not (folder / "grid").is_dir():
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop(f"no real video in {folder}: set LIPREAD_TEST_DATA")
    return folder


@pytest.fixture(scope="session")
def grid(data):
    return data / "grid"


@pytest.fixture(scope="session")
def clip(grid):
    """Says SENTENCE. The bundled model trained on it, so it tests plumbing, not accuracy."""
    return grid / "s1" / "bbaf2n.mp4"


@pytest.fixture(scope="session")
def rows(grid):
    """A GRID manifest's rows, with absolute paths."""

    def read(name):
        lines = (grid / f"{name}.jsonl").read_text().splitlines()
        return [
            {k: str(grid / v) if k in ("video", "alignment") else v for k, v in row.items()}
            for row in map(json.loads, lines)
        ]

    return read


@pytest.fixture(scope="session")
def reader():
    return lipread.load_model()


@pytest.fixture
def model_copy(reader, tmp_path):
    return shutil.copytree(reader.model.folder, tmp_path / "model")


@pytest.fixture(scope="session")
def references(data):
    """Outputs of the Auto-AVSR authors' code, and their list of tokens."""
    if not (folder := data.parent / "auto-avsr").is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"no reference outputs in {folder}")
    return folder


@pytest.fixture(scope="session")
def learned(grid):
    """The clips that `small_avsr` has learned."""
    return read_manifest(grid / "dev.jsonl")[::15]


@pytest.fixture(scope="session")
def small_avsr(references, learned, tmp_path_factory):
    """The folder of a small Auto-AVSR network, which one worker trains and imports for all."""
    import small_avsr
    import torch

    from lipread.training.avsr.importing import import_model

    own = tmp_path_factory.getbasetemp()
    folder = (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / "avsr"
    tokens, checkpoint = references / "unigram5000_units.txt", folder.with_suffix(".pth")
    with FileLock(folder.with_suffix(".lock")):
        if not (folder / "config.json").exists():
            sizes = {"channels": 4, "width": 48, "hidden": 96, "encoder_blocks": 1}
            torch.save(small_avsr.train(learned, tokens, 200, batch_size=2, **sizes), checkpoint)
            import_model(checkpoint, tokens, folder)
    return folder


@pytest.fixture(scope="session")
def first_book(tmp_path_factory):
    path = tmp_path_factory.mktemp("book") / "first.lipbook"
    for (text, language), words in PHRASES.items():
        for seed in (1, 2):
            assert not lipread.PhraseBook(path).add(mouthed(words, seed), text, language).warnings
    return path


@pytest.fixture
def book(first_book, tmp_path):
    """The path of a book with two synthetic takes of each of PHRASES."""
    return Path(shutil.copy(first_book, tmp_path / "ward.lipbook"))


@pytest.fixture(autouse=True)
def private_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("LIPREAD_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def run(monkeypatch, capfd):
    """Run the command line, and give its exit code, standard output and standard error."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["lipread", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capfd.readouterr()

    return run
