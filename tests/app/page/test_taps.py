"""A double or stray press does nothing more than the first one did."""

from playwright.sync_api import expect
from pressing import PHONE, button, press, question, settled, taps


def test_a_double_tap_on_a_phone_only_opens_the_dialog(page, ben, give_voice, changes):
    give_voice("I am cold")
    page.set_viewport_size(PHONE)
    page.goto("#phrases")
    expect(page.locator("#confusions")).not_to_be_empty()
    for name, landing, gap in [
        ("Replay take 1: Water, please", None, 0.13),
        ("Replay take 1: Water, please", button(page, "Delete this take…"), 0.3),
        ("Voice: I am cold", None, 0.13),
        ("Voice: I am cold", button(page, "Delete the voice…"), 0.13),
    ]:
        taps(page, [button(page, name), landing], gap)
        expect(question(page)).to_have_count(1)
        page.keyboard.press("Escape")
    assert not changes


def test_a_burst_or_a_lingering_tap_does_not_answer_the_question(page, ben, listed, changes):
    page.set_viewport_size(PHONE)
    page.goto("#phrases")
    press(page, "Replay take 1: I am cold")
    ask, answer = button(page, "Delete this take…"), button(page, "Delete it")
    taps(page, [ask, *[answer] * 5], gap=0.2)
    press(page, "Cancel")
    taps(page, [ask, answer], gap=0.3, hold=0.4)
    assert not changes
    taps(page, [answer], gap=0)
    expect(question(page)).to_have_count(0)
    assert not listed().get("I am cold")


def test_a_held_key_presses_once(page, ben, changes):
    page.goto("#phrases")
    button(page, "Add the Ilocano list").focus()
    settled(page)
    page.keyboard.down("Enter")
    expect(button(page, "Add 10 phrases")).to_be_focused()
    settled(page)
    page.keyboard.down("Enter")  # which repeats, since it was never let go
    page.keyboard.up("Enter")
    assert question(page).count() == 1
    assert not changes
    page.keyboard.press("Enter")
    expect(page.locator("#phrase-list .phrase")).to_have_count(13)


def test_a_press_is_ignored_while_the_last_one_is_under_way(page, ben, changes):
    held = []
    page.goto("#phrases")
    page.get_by_label("Phrases, one on each line").fill("Thank you")
    expect(page.locator("#confusions")).not_to_be_empty()
    page.route("**/phrases", lambda route: held.append(route), times=1)
    press(page, "Add phrases", "Add phrases")
    settled(page)
    held[0].continue_()
    expect(page.locator("#phrase-list .phrase")).to_have_count(4)
    assert len(changes) == 1


def test_a_double_tap_switches_a_checkbox_once(page):
    page.goto("#read")
    taps(page, [page.get_by_text("The video shows only a mouth"), None], gap=0.3)
    expect(page.locator("#mouth-only")).to_be_checked()
