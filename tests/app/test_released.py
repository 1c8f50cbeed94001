"""What each release stored opens whole. tests/released/make.py made it."""

import json
import shutil
import wave
from io import BytesIO
from pathlib import Path

import pytest
from hosting import Host

import lipread

RELEASED = Path(__file__).parents[1] / "released"


@pytest.fixture(params=["953b6a0"])
def release(request, tmp_path):
    return shutil.copytree(RELEASED / request.param, tmp_path / "release")


@pytest.fixture
def expected(release):
    """What that release itself said of its data."""
    return json.loads((release / "expected.json").read_text("utf-8"))


@pytest.mark.parametrize("name", ["trained", "imported"])
def test_a_model_reads_as_it_did(release, expected, name):
    transcript = lipread.load_model(release / name).transcribe(release / "sentence.mp4")
    assert transcript.text == expected["texts"][name] != ""


def test_a_trained_model_keeps_the_weights_that_tuning_starts_from(release):
    from lipread.training.folder import load_network

    model = lipread.load_model(release / "trained").model
    assert load_network(model).crop == model.config.crop


def test_a_book_has_its_takes_phrases_and_voice(release, expected):
    book = lipread.PhraseBook(release / "ward.lipbook", create=False)
    assert (book.damage(), book.listing.person) == ([], expected["people"][0]["name"])
    assert [
        phrase._asdict()
        | {"takes": [take.id for take in book.takes() if take.phrase == phrase]}
        | {"voice": phrase in book.listing.voiced()}
        for phrase in book.phrases()
    ] == expected["phrases"]
    with wave.open(BytesIO(book.listing.voice(book.listing.find("Daghang salamat")))) as voice:
        assert voice.getnframes() / voice.getframerate() == pytest.approx(0.5, abs=0.02)
    assert book.read(release / "phrase.mp4").text == "Daghang salamat"
    assert len(book.add(release / "phrase.mp4", "Daghang salamat").takes) == 1


def test_a_home_has_its_token_people_and_tuning(release, expected, monkeypatch):
    monkeypatch.delenv("LIPREAD_TOKEN", raising=False)
    host = Host(release / "home").start([release / "trained"])
    person = f"v1/people/{expected['people'][0]['id']}"
    try:
        # A tablet's cookie, as that release named it.
        with host.guest(cookies={"lipread-token": "token-of-a-released-home"}) as api:
            assert api.get("v1/people").json() == expected["people"]
            for part in ("phrases", "tuning"):
                assert api.get(f"{person}/{part}").json() == expected[part]
            video = {"file": (release / "phrase.mp4").read_bytes()}
            assert api.post(f"{person}/readings", files=video).json()["text"] == "Daghang salamat"
            video = {"file": (release / "sentence.mp4").read_bytes()}
            tuned = {"model": expected["tuning"]["model"]}
            read = api.post("v1/audio/transcriptions", data=tuned, files=video)
            assert read.json() == {"text": "place blue now"}
    finally:
        host.stop()
