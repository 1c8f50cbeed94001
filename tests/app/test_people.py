import io
import shutil
import wave

import av
import pytest
from helpers import PHRASES, beep, mouthed, write_video
from hosting import refusal

import lipread

THANKS, PLEASE, WATER = ({"text": text, "language": language} for text, language in PHRASES)
MARKUP = "<img src=x onerror=alert(1)>/../'; --"


@pytest.fixture
def film(tmp_path):
    def film(words, seed):
        return write_video(tmp_path / "take.mp4", mouthed(words, seed)).read_bytes()

    return film


def test_takes_count_at_once_and_outlast_a_restart(host, api, film):
    person = f"v1/people/{api.post('v1/people', data={'name': MARKUP}).json()['id']}"
    query = {"file": film("five white again", 3)}
    assert refusal(api.post(f"{person}/readings", files=query)) == (409, "empty_book")
    api.post(f"{person}/phrases", data={"text": [MARKUP, "Later", "later"], "language": "en"})
    for seed in (1, 2):
        take = {"file": film("five white again", seed)}
        added = api.post(f"{person}/takes", data={"text": MARKUP}, files=take).json()
    assert added == {"take": 2, "text": MARKUP, "language": "en", "new": True, "warnings": []}
    assert not api.post(f"{person}/takes", data={"text": MARKUP}, files=take).json()["new"]
    host.start()
    assert [each["name"] for each in api.get("v1/people").json()] == [MARKUP]
    assert [(each["text"], each["takes"]) for each in api.get(f"{person}/phrases").json()] == [
        (MARKUP, [1, 2]),
        ("Later", []),
    ]
    assert api.post(f"{person}/readings", files=query).json()["text"] == MARKUP
    assert len(list(host.folder.rglob("*.lipbook"))) == 1


def test_a_reading_is_what_python_gives(api, ana, book, film):
    for words in ("zero one please", "lay green with m"):
        video = film(words, 3)
        expected = lipread.PhraseBook(book).read(io.BytesIO(video)).as_record()
        assert api.post(f"{ana}/readings", files={"file": video}).json() == expected
    assert (expected["text"], bool(expected["reason"])) == ("", True)


def test_a_bad_take_is_refused_and_changes_nothing(api, ana, film, tmp_path):
    earlier = api.get(f"{ana}/phrases").json()
    still = write_video(tmp_path / "still.mp4", mouthed("zero")[[0] * 30]).read_bytes()
    good = film("five white again", 3)
    for fields, video, cause in [
        (PLEASE, b"words", "not a video"),
        (PLEASE, still, "do not move"),
        (PLEASE | {"mouth": True}, good, "whole faces"),
        ({"text": " "}, good, "text"),
        (PLEASE | {"language": "not a tag"}, good, "language"),
    ]:
        response = api.post(f"{ana}/takes", data=fields, files={"file": video})
        assert (refusal(response)[0], cause in response.text) == (400, True), response.text
    assert api.get(f"{ana}/phrases").json() == earlier


def test_takes_and_phrases_are_replayed_renamed_and_removed(api, ana):
    with av.open(io.BytesIO(api.get(f"{ana}/takes/1").content)) as replay:
        assert len(list(replay.decode(video=0))) > 20
    assert api.delete(f"{ana}/takes/1").status_code == 204
    assert refusal(api.get(f"{ana}/takes/1")) == (404, "not_found")
    api.patch(f"{ana}/phrases", params=PLEASE, data={"to": "Please", "tag": "en"})
    api.delete(f"{ana}/phrases", params=WATER)
    assert refusal(api.delete(f"{ana}/phrases", params=WATER)) == (404, "not_found")
    assert api.get(f"{ana}/phrases").json() == [
        THANKS | {"takes": [2], "voice": False},
        {"text": "Please", "language": "en", "takes": [3, 4], "voice": False},
    ]
    assert not api.patch(f"{ana}/phrases", params=THANKS, data={"to": "A", "tag": ""}).json()[
        "language"
    ]


def test_phrases_that_look_the_same_are_named(api, ana, film):
    assert api.get(f"{ana}/confusions").json() == {"pairs": [], "odd_takes": []}
    take = {"file": film("five white again", 3)}
    assert api.post(f"{ana}/takes", data={"text": "Twin"}, files=take).json()["warnings"]
    (pair,) = api.get(f"{ana}/confusions").json()["pairs"]
    assert {phrase["text"] for phrase in pair} == {"Twin", "Palihug"}


def test_a_voice_stays_with_its_phrase(api, ana):
    for bad, cause in ((b"words", "no sound"), (beep(31), "at most 30 s")):
        assert cause in api.put(f"{ana}/voice", params=PLEASE, files={"file": bad}).text
    api.put(f"{ana}/voice", params=PLEASE, files={"file": beep(2)}).raise_for_status()
    renamed = api.patch(f"{ana}/phrases", params=PLEASE, data={"to": "Please"}).json()
    with wave.open(io.BytesIO(api.get(f"{ana}/voice", params=renamed).content)) as voice:
        assert voice.getnframes() / voice.getframerate() == pytest.approx(2, abs=0.02)
    api.delete(f"{ana}/voice", params=renamed)
    assert refusal(api.get(f"{ana}/voice", params=renamed)) == (404, "not_found")


def test_a_backup_brings_back_everything_that_was_erased(host, api, ana, tmp_path):
    api.post(f"{ana}/phrases", data={"text": "Not yet recorded"})
    api.put(f"{ana}/voice", params=PLEASE, files={"file": beep(1)})
    api.patch(ana, data={"name": 'Añá "A/B"'})
    phrases, backup = api.get(f"{ana}/phrases").json(), api.get(f"{ana}/backup")
    assert backup.headers["Content-Disposition"].endswith("A%C3%B1%C3%A1%20%22A%2FB%22.lipbook")
    assert "already called" in api.post("v1/people", files={"backup": backup.content}).text
    assert api.delete(ana).status_code == 204
    assert refusal(api.get(f"{ana}/phrases")) == (404, "not_found")
    assert not list((host.folder / "people").iterdir())
    restored = api.post("v1/people", files={"backup": backup.content}).json()
    assert restored["name"] == 'Añá "A/B"'
    assert api.get(f"v1/people/{restored['id']}/phrases").json() == phrases


def test_a_bad_name_or_backup_leaves_nothing_behind(host, api, ana, book):
    for fields, backup, cause in [
        ({"name": " "}, None, "name"),
        ({"name": " ANA"}, None, "already called"),
        ({"name": "x" * 61}, None, "60"),
        ({"name": "Ben"}, b"words", "not a phrase book"),
        ({"name": "Ben"}, b"", "empty"),
        ({"name": "Ben"}, book.read_bytes()[:200], "nothing in the book can be read"),
        ({}, book.read_bytes(), "give a name"),
    ]:
        files = {} if backup is None else {"backup": backup}
        response = api.post("v1/people", data=fields, files=files)
        assert (refusal(response)[0], cause in response.text) == (400, True), response.text
        assert str(host.folder) not in response.text
    assert len(list((host.folder / "people").iterdir())) == 1


def test_an_id_is_never_a_path(api, ana):
    for id in ("%2e%2e", f"{ana[-12:]}%2f.", "0" * 12):
        assert api.delete(f"v1/people/{id}").status_code == 404
    assert api.get(f"{ana}/phrases").is_success


def test_a_damaged_book_spares_the_others_and_can_be_erased(host, api, ana):
    api.post("v1/people", data={"name": "Ben"})
    host.stop()
    (host.folder / ana.removeprefix("v1/") / "phrases.lipbook").write_bytes(b"damaged" * 100)
    host.start()
    assert [each["name"][:10] for each in api.get("v1/people").json()] == ["Ben", "Unreadable"]
    assert refusal(api.get(f"{ana}/phrases")) == (500, "storage")
    assert api.delete(ana).status_code == 204


def test_a_damaged_tuned_model_spares_everything_else(host, api, ana, model_copy):
    tuned = shutil.copytree(model_copy, host.folder / ana.removeprefix("v1/") / "model-0001")
    assert len(api.get("v1/models").json()["data"]) == 2
    (tuned / "model.onnx").write_bytes(b"")
    host.start()
    assert [model["id"] for model in api.get("v1/models").json()["data"]] == ["grid"]
    assert api.get(f"{ana}/tuning").json()["model"] is None
    assert (api.delete(f"{ana}/tuning").status_code, tuned.exists()) == (204, False)
