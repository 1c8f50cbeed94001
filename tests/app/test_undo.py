"""Every change that loses something can be taken back, for a while."""

import random
import shutil

import pytest
from helpers import PHRASES, beep
from hosting import Host, eventually, refusal

from lipread.app import undo

THANKS, PLEASE, WATER = ({"text": text, "language": language} for text, language in PHRASES)
KEY = {"undo": "some-key"}


def everything(api, person):
    phrases = api.get(f"{person}/phrases").json()
    for phrase in phrases:
        query = {key: phrase[key] for key in ("text", "language")}
        phrase["voice"] = phrase["voice"] and api.get(f"{person}/voice", params=query).content
    return sorted(phrases, key=lambda phrase: (phrase["text"], phrase["language"]))


def test_any_run_of_changes_is_undone_exactly(api, ana):
    chance, texts = random.Random(0), [text for text, _ in PHRASES] + ["Later", "later", "Soon"]
    api.put(f"{ana}/voice", params=PLEASE, files={"file": beep(1)}).raise_for_status()
    states = []
    while len(states) < 40:
        key, state = {"undo": f"change-{len(states)}"}, everything(api, ana)
        text, other = ({"text": chance.choice(texts)} | key for _ in range(2))
        method, part, options = chance.choice(
            [
                ("DELETE", f"takes/{chance.randint(1, 6)}", {"params": key}),
                ("DELETE", "phrases", {"params": text}),
                ("PATCH", "phrases", {"params": text, "data": {"to": other["text"], "tag": "en"}}),
                ("POST", "phrases", {"params": key, "data": {"text": chance.sample(texts, 2)}}),
                ("PUT", "voice", {"params": text, "files": {"file": beep(1 + len(states) / 50)}}),
                ("DELETE", "voice", {"params": text}),
            ]
        )
        if api.request(method, f"{ana}/{part}", **options).is_success:
            states.append((key["undo"], state))
    assert len({repr(state) for _, state in states}) > 20
    for key, state in reversed(states):
        assert api.post(f"v1/undo/{key}").status_code == 204
        assert everything(api, ana) == state
    assert api.get(f"{ana}/damage").json() == {"takes": [], "notes": []}
    assert refusal(api.post(f"v1/undo/{key}")) == (404, "not_found")


def test_a_take_returns_to_its_phrase_under_the_new_name(api, ana):
    api.delete(f"{ana}/takes/3", params=KEY)
    api.patch(f"{ana}/phrases", params=PLEASE, data={"to": "Please"})
    api.post("v1/undo/some-key").raise_for_status()
    takes = {phrase["text"]: phrase["takes"] for phrase in everything(api, ana)}
    assert (takes["Please"], "Palihug" in takes) == ([3, 4], False)


@pytest.mark.parametrize("later", ["DELETE", "PATCH"])
@pytest.mark.parametrize("first", ["erase the takes", "join"])
def test_an_undo_is_refused_once_its_phrase_has_gone(api, ana, first, later):
    api.post(f"{ana}/phrases", data=PLEASE)
    if first == "join":
        api.patch(f"{ana}/phrases", params=THANKS | KEY, data={"to": "Palihug"})
    else:
        for take in (3, 4):
            api.delete(f"{ana}/takes/{take}", params=KEY)
    api.request(later, f"{ana}/phrases", params=PLEASE, data={"to": "Please"}).raise_for_status()
    before = everything(api, ana)
    assert "has changed since" in api.post("v1/undo/some-key").text
    assert everything(api, ana) == before


def test_a_second_app_leaves_the_first_its_undo(host, api, ana):
    api.delete(ana, params=KEY)
    second = Host(host.folder).start()
    with second.client() as other:
        assert other.get("v1/people").json() == []
    second.stop()
    api.post("v1/undo/some-key").raise_for_status()
    assert len(everything(api, ana)) == len(PHRASES)


def test_a_tuning_is_erased_for_good_while_its_person_is_held(host, api, ana, monkeypatch):
    (recordings := host.folder / "people" / ana[-12:] / "recordings").mkdir()
    (recordings / "face.video").touch()
    monkeypatch.setattr(undo, "MAX_HELD", 1)
    api.delete(f"{ana}/tuning", params={"undo": "other-key"})
    api.delete(ana, params=KEY)
    api.post("v1/undo/some-key").raise_for_status()
    assert not list(host.folder.rglob("*.video"))


def test_an_undo_overwrites_no_later_voice(api, ana):
    api.put(f"{ana}/voice", params=PLEASE | KEY, files={"file": beep(1)})
    api.put(f"{ana}/voice", params=PLEASE, files={"file": beep(2)})
    before = everything(api, ana)
    assert "has changed since" in api.post("v1/undo/some-key").text
    assert everything(api, ana) == before


def test_a_person_and_their_tuning_come_back(host, api, ana, reader):
    shutil.copytree(reader.model.folder, host.folder / "people" / ana[-12:] / "model-0001")
    before = everything(api, ana)
    api.delete(f"{ana}/tuning", params=KEY)
    assert api.get(f"{ana}/tuning").json()["model"] is None
    api.delete(ana, params=KEY)
    namesake = api.post("v1/people", data={"name": "Ana"}).json()["id"]
    assert "already called" in api.post("v1/undo/some-key").text
    api.delete(f"v1/people/{namesake}")
    api.post("v1/undo/some-key").raise_for_status()
    assert everything(api, ana) == before
    assert api.get(f"{ana}/tuning").json()["model"] == f"tuned-{ana[-12:]}"


@pytest.mark.parametrize("end", ["time", "room", "stop"])
def test_what_is_held_is_erased_for_good_in_the_end(host, api, ana, monkeypatch, end):
    if end != "stop":
        monkeypatch.setattr(undo, {"time": "UNDO_SECONDS", "room": "MAX_HELD"}[end], 1)
    api.delete(ana, params=KEY)
    if end == "room":
        other = api.post("v1/people", data={"name": "Ben"}).json()["id"]
        api.post(f"v1/people/{other}/phrases", params={"undo": "other-key"}, data={"text": "Hi"})
        api.delete(f"v1/people/{other}")
    elif end == "stop":
        host.start()
    assert eventually(lambda: not list((host.folder / "people").iterdir()))
    assert refusal(api.post("v1/undo/some-key")) == (404, "not_found")
