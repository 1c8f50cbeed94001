from helpers import mouthed, write_video
from hosting import eventually
from playwright.sync_api import expect
from pressing import alert, button, downloaded, flaws, tab_to

MARKUP = "<img src=x onerror=alert(1)>"


def phrases(page):
    return page.locator("#phrase-list .phrase")


def test_a_new_person_records_a_take_that_outlasts_a_restart(page, host, camera, clip):
    camera(clip, before=3, after=1.5)
    page.goto("#phrases")
    page.locator("#welcome").get_by_label("Name").fill(MARKUP)
    page.keyboard.press("Enter")
    page.get_by_label("Phrases, one on each line").fill(f"{MARKUP}\n\n")
    page.get_by_label("Language (optional)").fill("cebuano")
    button(page, "Add phrases").press("Enter")
    tab_to(page, button(page, f"Record: {MARKUP}"))
    page.keyboard.press("Enter")
    expect(page.locator("#recorder-prompt")).to_have_text(MARKUP)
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


def test_a_take_that_could_not_be_sent_is_kept_for_another_try(page, api, ben, camera, clip):
    camera(clip, before=3, after=1.5)
    page.route("**/takes", lambda route: route.abort(), times=1)
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto("#phrases")
    button(page, "Record: I am cold").click()
    button(page, "Start").click()
    expect(page.locator("#recorder-status")).to_contain_text("connection to lipread was lost")
    assert not flaws(page)
    button(page, "Save it again").click()
    expect(page.locator("#phrase-list")).to_contain_text("I am coldEnglish · 2 takes")


def test_starters_edits_and_takes(page, ben):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto("#phrases")
    expect(page.locator("#confusions")).to_contain_text("None of the recorded phrases get confused")
    button(page, "Add the Ilocano list").click()
    expect(phrases(page)).to_have_count(13)
    assert not flaws(page)
    button(page, "Replay take 1: I am cold").click()
    assert eventually(lambda: page.locator(".replay").evaluate("video => video.currentTime"))
    button(page, "Delete this take").click()
    expect(page.locator("#phrase-list")).not_to_contain_text("I am coldEnglish · 1 take")
    button(page, "Edit: Water, please").click()
    page.get_by_label("Text", exact=True).fill("Tubig")
    page.keyboard.press("Enter")
    button(page, "Edit: Tubig").click()
    button(page, "Erase…").click()
    button(page, "Erase").click()
    expect(page.locator("#phrase-list")).not_to_contain_text("Tubig")


def test_phrases_that_get_confused_are_named(page, api, ana, tmp_path):
    twin = write_video(tmp_path / "twin.mp4", mouthed("five white again", 3))
    api.post(f"{ana}/takes", data={"text": "Twin"}, files={"file": twin.read_bytes()})
    page.goto("#phrases")
    button(page, "Choose or restore someone").click()
    button(page, "Switch: Ana").click()
    expect(page.locator("#confusions")).to_contain_text("look the same on the lips")
    expect(page.locator("#confusions")).to_contain_text("“Twin”")


def test_a_carers_recording_says_the_phrase(page, ben):
    page.goto("#phrases")
    button(page, "Voice: Daghang salamat").click()
    button(page, "Start recording").click()
    expect(button(page, "Stop and save")).to_be_visible()
    page.wait_for_timeout(600)
    button(page, "Stop and save").click()
    expect(page.locator("#phrase-list")).to_contain_text("recorded voice")
    button(page, "Voice: Daghang salamat").click()
    with page.expect_response("**/voice?*") as voice:
        button(page, "Listen").click()
    assert (voice.value.headers["content-type"], page.evaluate("spoken")) == ("audio/wav", [])
    expect(alert(page)).to_have_count(0)
    button(page, "Close").click()
    for text, answer in (("I am cold", "Cancel"), ("Dili", "Delete it")):
        expect(page.locator("#phrase-list")).to_contain_text("recorded voice")
        button(page, "Edit: Daghang salamat").click()
        page.get_by_label("Text", exact=True).fill(text)
        page.locator("#ask").get_by_label("Language").fill("English")
        button(page, "Save").click()
        expect(page.locator("#ask")).to_contain_text("recorded voice")
        button(page, answer).click()
    expect(page.locator("#phrase-list")).to_contain_text("DiliEnglish · 1 take")
    expect(page.locator("#phrase-list")).not_to_contain_text("recorded voice")


def test_books_are_switched_backed_up_erased_and_restored(page, ben, ana):
    page.goto("#phrases")
    page.locator("#who").click()
    backup = downloaded(page, button(page, "Back up: Ben"))
    assert backup.suggested_filename == "Ben.lipbook"
    assert not flaws(page)
    button(page, "Erase: Ben").click()
    button(page, "Erase").click()
    expect(page.locator("#who")).to_contain_text("Choose a person")
    button(page, "Switch: Ana").click()
    expect(phrases(page)).to_have_text(["Daghang salamat", "Palihug", "水をください"])
    page.locator("#who").click()
    expect(page.locator("#people")).to_be_visible()
    page.locator("#backup-file").set_input_files(__file__)
    expect(alert(page)).to_contain_text("Not a phrase book")
    page.locator("#backup-file").set_input_files(backup.path())
    expect(page.locator("#who")).to_contain_text("Ben")
    expect(phrases(page)).to_have_text(["I am cold", "Daghang salamat", "Water, please"])
