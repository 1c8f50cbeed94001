"""Races, stale tabs, damage and kills lose nothing of a person's, and bring nothing back."""

import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest
from helpers import PHRASES, beep, change, mouthed, write_video
from hosting import refusal
from serving import amid_stillness

from lipread.people import tuning
from lipread.phrases.book import PhraseBook
from lipread.scratch import PREFIX

THANKS, PLEASE, WATER = ({"text": text, "language": language} for text, language in PHRASES)


@pytest.fixture
def folder(host, ana):
    return host.folder / "people" / ana[-12:]


@pytest.fixture
def take(tmp_path):
    return {"file": write_video(tmp_path / "take.mp4", mouthed("five white again", 7)).read_bytes()}


def after(monkeypatch, owner, name, action):
    """Have something happen between a slow step of the server's and the next."""
    step = getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *arguments: (step(*arguments), action())[0])


def test_a_person_erased_while_a_take_is_saved_stays_erased(api, ana, folder, take, monkeypatch):
    after(monkeypatch, PhraseBook, "_prepare", lambda: api.delete(ana))
    assert refusal(api.post(f"{ana}/takes", data=PLEASE, files=take)) == (404, "not_found")
    assert not list(folder.parent.iterdir())


def test_a_person_erased_while_a_sentence_is_saved_stays_erased(
    api, ana, folder, tmp_path, monkeypatch
):
    text = api.get(f"{ana}/tuning").json()["prompts"][0]["text"]
    video = {"file": write_video(tmp_path / "take.mp4", mouthed(text)).read_bytes()}
    after(monkeypatch, tuning, "speech_of_one", lambda: api.delete(ana))
    sent = api.post(f"{ana}/tuning/recordings", data={"text": text}, files=video)
    assert (refusal(sent), list(folder.parent.iterdir())) == ((404, "not_found"), [])


def test_the_tuning_recorder_takes_only_a_whole_sentence(api, ana, tmp_path):
    text = api.get(f"{ana}/tuning").json()["prompts"][0]["text"]

    def send(frames):
        padded = amid_stillness(frames, 0.5, 0.5)
        video = {"file": write_video(tmp_path / "take.mp4", np.stack(padded)).read_bytes()}
        return api.post(f"{ana}/tuning/recordings", data={"text": text}, files=video)

    words = text.split()
    halves = [mouthed(" ".join(half)) for half in (words[:3], words[3:])]
    for frames in (*halves, mouthed("five white again")[15:25]):
        assert "whole sentence" in send(frames).text
    assert not api.get(f"{ana}/tuning").json()["prompts"][0]["recorded"]
    assert send(mouthed(text)).status_code == 204


def test_a_tab_that_missed_a_rename_brings_no_phrase_back(api, ana, take, monkeypatch):
    def rename():
        api.patch(f"{ana}/phrases", params=PLEASE, data={"to": "Please"})

    after(monkeypatch, PhraseBook, "_prepare", rename)
    sent = api.post(f"{ana}/takes", data=PLEASE | {"create": False}, files=take)
    assert refusal(sent) == (404, "not_found")
    assert "Palihug" not in api.get(f"{ana}/phrases").text
    renamed = {"text": "please", "create": False}
    assert api.post(f"{ana}/takes", data=renamed, files=take).json()["text"] == "Please"


@pytest.mark.parametrize("has_own_voice", [False, True])
def test_a_join_keeps_a_voice_and_says_what_it_did(api, ana, has_own_voice):
    api.post(f"{ana}/phrases", data={"text": ["watr", "water"]})
    for text, seconds in [("watr", 1), ("water", 2)][: 1 + has_own_voice]:
        api.put(f"{ana}/voice", params={"text": text}, files={"file": beep(seconds)})
    kept = api.get(f"{ana}/voice", params={"text": "water" if has_own_voice else "watr"}).content
    note = api.patch(f"{ana}/phrases", params={"text": "watr"}, data={"to": "Water"}).json()["note"]
    assert note.startswith('"watr" has joined "water"')
    assert note.endswith('"watr" is erased' if has_own_voice else 'and the voice of "watr"')
    assert api.get(f"{ana}/voice", params={"text": "water"}).content == kept


@pytest.mark.parametrize(
    ("sound", "cause"), [(beep(2, 0), "silent"), (beep(2, 30), "silent"), (beep(0.2), "0.20 s")]
)
def test_a_muted_or_short_recording_replaces_no_voice(api, ana, sound, cause):
    api.put(f"{ana}/voice", params=PLEASE, files={"file": beep(0.4, 500)}).raise_for_status()
    good = api.get(f"{ana}/voice", params=PLEASE).content
    assert cause in api.put(f"{ana}/voice", params=PLEASE, files={"file": sound}).text
    assert api.get(f"{ana}/voice", params=PLEASE).content == good


def test_a_damaged_take_blocks_neither_backup_nor_restore(api, ana, folder):
    change(book := folder / "phrases.lipbook", "UPDATE tracks SET npz = zeroblob(9) WHERE take = 4")
    note = 'take 2 of "Palihug" (ceb) is damaged (number 4 in the whole book)'
    assert api.get(f"{ana}/damage").json() == {"takes": [4], "notes": [note]}
    backup = api.get(f"{ana}/backup")
    assert backup.headers["Lipread-Left-Out"] == "1"
    for name, content, left_out in ("B", backup.content, []), ("C", book.read_bytes(), [note]):
        person = api.post("v1/people", data={"name": name}, files={"backup": content}).json()
        phrases = api.get(f"v1/people/{person['id']}/phrases").json()
        assert [phrase["takes"] for phrase in phrases] == [[1, 2], [3], [5, 6]]
        assert person["left_out"] == left_out


def test_a_book_that_cannot_be_opened_is_still_backed_up(host, api, ana, folder):
    host.stop()
    (book := folder / "phrases.lipbook").write_bytes(book.read_bytes()[:-4096])
    host.start()
    assert "backup" in api.get(f"{ana}/phrases").text
    backup = {"backup": api.get(f"{ana}/backup").content}
    person = api.post("v1/people", files=backup).json()
    assert (person["name"], len(api.get(f"v1/people/{person['id']}/phrases").json())) == ("Ana", 3)


def test_a_locked_book_holds_up_nobody_else(host, api, ana, folder, book, take):
    ben = api.post("v1/people", data={"name": "Ben"}, files={"backup": book.read_bytes()}).json()
    count = host.services.uploads.count + 1
    lock = sqlite3.connect(folder / "phrases.lipbook")
    with ThreadPoolExecutor(count) as pool, closing(lock):
        lock.execute("BEGIN EXCLUSIVE")
        stuck = [pool.submit(api.get, f"{ana}/confusions") for _ in range(count)]
        time.sleep(0.5)
        assert [each["name"] for each in api.get("v1/people").json()] == ["Ana", "Ben"]
        assert api.post(f"v1/people/{ben['id']}/readings", files=take).json()["text"] == "Palihug"
        assert api.delete(f"{ana}/tuning/run").is_success
        assert not any(each.done() for each in stuck)
        lock.rollback()
        assert all(each.result().is_success for each in stuck)


def test_a_start_removes_what_a_kill_left(host, folder):
    host.stop()
    before = set(host.folder.rglob("*"))
    for place in (folder.parent, folder):
        for name in (f"{PREFIX}abc/work", "erased.0123456789ab", ".lipread-abc"):
            (place / name).mkdir(parents=True)
            (place / name / "phrases.lipbook").write_bytes(b"half")
        (place / f"{PREFIX}abc" / "lock").touch()
    (folder.parent / "new.0123456789ab").mkdir()
    with host.start().client() as api:
        assert len(api.get("v1/people").json()) == 1
    assert set(host.folder.rglob("*")) == before
