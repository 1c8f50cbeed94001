import sqlite3
from contextlib import closing

from helpers import mouthed, rgb_frames, write_video
from hosting import eventually
from playwright.sync_api import expect
from pressing import (
    alert,
    button,
    downloaded,
    flaws,
    notice,
    press,
    question,
    set_hidden,
    settled,
    tab_to,
)

MARKUP = "<img src=x onerror=alert(1)>"


def phrases(page):
    return page.locator("#phrase-list .phrase")


def test_a_new_person_records_a_take_that_outlasts_a_restart(page, host, camera, clip):
    camera(clip, before=3, after=1.5)
    page.goto("#phrases")
    expect(page.locator("#welcome")).to_be_visible()
    page.locator("#welcome").get_by_label("Name").fill(MARKUP)
    page.keyboard.press("Enter")
    page.get_by_label("Phrases, one on each line").fill(f"{MARKUP}\n\n")
    page.get_by_label("Language (optional)").fill("cebuano")
    button(page, "Add phrases").press("Enter")
    tab_to(page, button(page, f"Record: {MARKUP}"))
    page.keyboard.press("Enter")
    expect(page.locator("#recorder-prompt")).to_have_text(MARKUP)
    settled(page)
    page.keyboard.press("Enter")
    expect(page.locator("#recorder-status")).to_have_text("2")
    expect(page.locator("#recorder")).to_be_hidden()
    host.start()
    page.reload()
    expect(page.locator("#phrase-list")).to_contain_text(f"{MARKUP}Cebuano · 1 take")
    expect(page.locator("#who bdi")).to_have_text(MARKUP)
    page.get_by_role("link", name="Use them live").click()
    expect(page.locator("#answer-text")).to_have_text(MARKUP)
    assert page.locator("img").count() == 1


def test_a_take_outlasts_failed_saves_and_follows_a_rename(page, api, ben, listed, camera, clip):
    camera(clip, before=3, after=1.5)
    full = {"error": {"message": "the disk is full", "code": "storage"}}
    page.route("**/takes", lambda route: route.fulfill(status=500, json=full), times=1)
    page.route("**/takes", lambda route: route.abort(), times=1)
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto("#phrases")
    press(page, "Record 6 takes", "Start")
    expect(page.locator("#recorder-status")).to_contain_text("connection to lipread was lost")
    expect(button(page, "Skip")).to_be_disabled()
    assert not flaws(page)
    press(page, "Save it again")
    expect(page.locator("#recorder-status")).to_have_text("The disk is full.")
    api.patch(f"{ben}/phrases", params={"text": "I am cold"}, data={"to": "Brr"})
    press(page, "Done", "Save it now")
    expect(page.locator("#phrase-list")).to_contain_text("BrrEnglish · 2 takes")
    assert "I am cold" not in listed()


def test_an_interrupted_recorder_waits_for_a_press(page, ben, camera, clip):
    camera(rgb_frames(clip)[:1])
    status, advice = page.locator("#recorder-status"), page.locator("#recorder .advice p")
    page.goto("#phrases")
    press(page, "Record: I am cold", "Start")
    expect(page.locator("#recorder .cue")).not_to_be_empty()
    set_hidden(page, True)
    set_hidden(page, False)
    expect(advice).to_have_text("Mouth in view")
    expect(status).to_have_text("Paused, because the page was hidden.")
    press(page, "Continue")
    expect(page.locator("#recorder .cue")).not_to_be_empty()
    page.evaluate("socket.onclose()")
    expect(advice).to_have_text("Mouth in view")
    expect(status).to_have_text("Paused, because the picture was lost.")
    expect(button(page, "Continue")).to_be_visible()


def test_starters_edits_and_deletions_are_undone_newest_first(page, listed):
    before = listed()
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto("#phrases")
    expect(page.locator("#confusions")).to_contain_text("None of the recorded phrases get confused")
    press(page, "Add the Ilocano list", "Add 10 phrases")
    expect(phrases(page)).to_have_count(13)
    expect(notice(page)).to_be_focused()
    assert not flaws(page)
    press(page, "Replay take 1: I am cold")
    assert eventually(lambda: page.locator(".replay").evaluate("video => video.currentTime"))
    press(page, "Delete this take…", "Delete it")
    expect(page.locator("#phrase-list")).not_to_contain_text("I am coldEnglish · 1 take")
    press(page, "Edit: Water, please")
    page.get_by_label("Text", exact=True).fill("Tubig")
    page.keyboard.press("Enter")
    press(page, "Edit: Tubig", "Erase…", "Erase")
    expect(page.locator("#phrase-list")).not_to_contain_text("Tubig")
    page.locator("#who").click()  # the notice works inside a dialog too
    expect(page.locator("#people #notice")).to_be_in_viewport(ratio=1)
    for text in ("“Tubig” was erased", "Take 1 of “I am cold” was deleted", "list was added"):
        expect(notice(page)).to_contain_text(text)
        press(page, "Undo")
    expect(notice(page)).to_be_hidden()
    expect(phrases(page)).to_have_count(3)
    before["Tubig"] = before.pop("Water, please")
    assert listed() == before


def test_a_join_warns_says_what_it_did_and_is_undone(page, listed, give_voice):
    give_voice("I am cold")
    before = listed()
    page.goto("#phrases")
    press(page, "Edit: I am cold")
    page.get_by_label("Text", exact=True).fill(" water,  PLEASE")
    press(page, "Save")
    expect(question(page).last).to_contain_text("will also take over its recorded voice")
    press(page, "Join them")
    expect(page.locator("#phrase-list")).to_contain_text("pleaseEnglish · 2 takes · recorded voice")
    expect(notice(page)).to_contain_text("voice")
    press(page, "Undo")
    expect(page.locator("#phrase-list")).to_contain_text("coldEnglish · 1 take · recorded voice")
    assert listed() == before


def test_an_undo_that_comes_too_late_says_so(page, ben):
    late = {"error": {"message": "there is no such change", "code": "not_found"}}
    page.route("**/undo/*", lambda route: route.fulfill(status=404, json=late))
    page.goto("#phrases")
    press(page, "Edit: I am cold", "Erase…", "Erase", "Undo")
    expect(alert(page)).to_have_text("That can no longer be undone.")
    expect(notice(page)).to_be_hidden()


def test_damage_is_marked_and_named_in_a_backup_and_a_restore(page, host, ben, listed):
    book = host.folder / ben.removeprefix("v1/") / "phrases.lipbook"
    with closing(sqlite3.connect(book)) as file, file:
        file.execute("UPDATE tracks SET npz = x'00' WHERE take = ?", listed()["Water, please"])
    page.goto("#phrases")
    expect(button(page, "Damaged take 1: Water, please")).to_be_visible()
    expect(page.locator("#confusions")).to_contain_text("Water, please")
    page.locator("#who").click()
    assert downloaded(page, button(page, "Back up: Ben")).path().stat().st_size
    expect(question(page)).to_contain_text("Water, please")
    press(page, "Close")
    page.locator("#backup-file").set_input_files(book)
    question(page).get_by_label("Name").fill("Ben again")
    page.keyboard.press("Enter")
    expect(page.get_by_label("The damaged parts were not restored")).to_contain_text(
        "Water, please"
    )
    expect(page.locator("#who")).to_contain_text("Ben again")


def test_phrases_that_get_confused_are_named(page, api, ana, tmp_path):
    twin = write_video(tmp_path / "twin.mp4", mouthed("five white again", 3))
    api.post(f"{ana}/takes", data={"text": "Twin"}, files={"file": twin.read_bytes()})
    page.goto("#phrases")
    press(page, "Choose or restore someone", "Switch: Ana")
    expect(page.locator("#confusions")).to_contain_text("look the same on the lips")
    expect(page.locator("#confusions")).to_contain_text("“Twin”")


def test_books_are_switched_backed_up_erased_and_restored(page, ben, ana):
    page.goto("#phrases")
    page.locator("#who").click()
    backup = downloaded(page, button(page, "Back up: Ben"))
    assert backup.suggested_filename == "Ben.lipbook"
    assert not flaws(page)
    press(page, "Erase: Ben", "Erase")
    expect(page.locator("#who")).to_contain_text("Choose a person")
    expect(notice(page)).to_have_text("Ben was erased.")
    press(page, "Undo")
    expect(page.locator("#who")).to_contain_text("Ben")
    press(page, "Erase: Ben", "Erase", "Dismiss", "Switch: Ana")
    expect(phrases(page)).to_have_text(["Daghang salamat", "Palihug", "水をください"])
    page.locator("#who").click()
    page.get_by_label("New person’s name").fill("Typed for someone else")
    page.locator("#backup-file").set_input_files(__file__)
    expect(alert(page)).to_contain_text("Not a phrase book")
    page.locator("#backup-file").set_input_files(backup.path())
    expect(page.locator("#who")).to_contain_text("Ben")
    expect(phrases(page)).to_have_text(["I am cold", "Daghang salamat", "Water, please"])


def test_nothing_typed_or_read_for_one_person_stays_for_the_next(page, api, ben, clip):
    api.post("v1/people", data={"name": "Cy"})
    page.goto("#read")
    expect(page.locator("#read-scope")).not_to_be_empty()
    page.locator("#file").set_input_files(clip)
    expect(page.locator("#result")).to_be_visible()
    page.goto("#phrases")
    press(page, "Edit: I am cold", "Erase…", "Erase")
    expect(notice(page)).to_be_visible()
    page.get_by_label("Phrases, one on each line").fill("Ben’s own words")
    page.get_by_label("Language (optional)").fill("English")
    page.locator("#who").click()
    page.get_by_label("New person’s name").fill("Di")
    press(page, "Switch: Cy")
    expect(page.locator("#phrase-list")).to_contain_text("No phrases yet")
    for label in ("Phrases, one on each line", "Language (optional)", "New person’s name"):
        expect(page.get_by_label(label)).to_have_value("")
    expect(notice(page)).to_be_hidden()
    page.goto("#read")
    expect(page.locator("#drop")).to_be_visible()
    expect(page.locator("#result")).to_be_hidden()
