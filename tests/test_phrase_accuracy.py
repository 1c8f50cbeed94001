"""Limits on phrase books' errors on real takes, a little short of the figures in the docs."""

import json
from dataclasses import replace

import numpy as np
import pytest
from another_day import Recording
from phrase_takes import Takes, cut, open_books

from lipread.corpus.manifest import read_manifest
from lipread.phrases import dtw
from lipread.phrases.evaluation import Tally, draw_trials


@pytest.fixture(scope="module")
def miracl(data):
    return Takes(read_manifest(data / "miracl" / "takes.jsonl"), "dtw")


def accuracy(takes, count, queries, draws=10):
    trials = draw_trials(takes.enrolled, count, draws, queries)
    return Tally.of(trials, dtw.DtwMatcher).rates()["accuracy"]


@pytest.mark.parametrize(("count", "least"), [(1, 0.8), (3, 0.93), (5, 0.96)])
def test_twenty_phrases(miracl, count, least):
    assert accuracy(miracl, count, miracl.queries) >= least


def test_queries_from_another_day(miracl):
    assert accuracy(miracl, 5, miracl.altered(Recording.on_another_day)) >= 0.92


@pytest.mark.parametrize(
    ("phrases", "count", "least"),
    [(10, 5, 0.72), (2, 1, 0.5), (2, 2, 0.6), (3, 1, 0.5), (3, 2, 0.6)],
)
def test_strangers_are_declined(miracl, phrases, count, least):
    right, wrong, strangers = [], [], []
    for reader, known, others in open_books(miracl, miracl.queries, phrases, count, draws=20):
        for sample in known:
            text = reader.read(sample.description).text
            right.append(text == sample.phrase.text)
            wrong.append(text not in ("", sample.phrase.text))
        strangers += [bool(reader.read(sample.description).text) for sample in others[:30]]
    assert np.mean(right) >= least
    assert np.mean(wrong) <= 0.02
    assert np.mean(strangers) <= 0.08


def test_a_still_or_smiling_face_matches_nothing(miracl):
    some = Takes(miracl.clips[::20], "dtw")
    assert all(sample.description is None for sample in some.altered(Recording.still))
    smiles = some.altered(Recording.smiling)
    for reader, _, _ in open_books(miracl, miracl.queries, 3, 1, draws=20):
        assert not any(reader.read(smile.description).text for smile in smiles)


def test_weighing_where_phrases_differ_helps(grid, monkeypatch):
    beginnings = cut([c for c in read_manifest(grid / "test.jsonl") if c.words[0] < "m"], 0, 3)
    takes = Takes([replace(clip, speaker=" ".join(clip.words[:2])) for clip in beginnings], "dtw")
    weighed = accuracy(takes, 1, takes.queries)
    monkeypatch.setattr(
        dtw, "_where_rivals_differ", lambda e, _: np.full(e.shape[1], 1 / e.shape[1])
    )
    assert weighed >= accuracy(takes, 1, takes.queries) + 0.02


@pytest.mark.parametrize(("method", "least"), [("dtw", 0.72), ("pca-rbf", 0.6)])
def test_letters(run, data, method, least):
    train, test = (data / "avletters" / f"{part}.jsonl" for part in ("train", "test"))
    code, out, _ = run("phrases", "evaluate", train, "--test", test, "--method", method, "--json")
    [figures] = json.loads(out)
    assert (code, figures["readings"]) == (0, 260)
    assert figures["accuracy"] >= least


def test_persian_from_one_take(run, data):
    _, out, _ = run("phrases", "evaluate", data / "persian" / "takes.jsonl", "--takes", 1, "--json")
    assert json.loads(out)[0]["accuracy"] >= 0.95
