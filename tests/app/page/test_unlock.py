"""The page in a browser that has no token."""

import pytest
from helpers import SENTENCE, rgb_frames
from playwright.sync_api import expect
from pressing import KIOSK, alert, flaws, press


@pytest.fixture
def guest(page):
    page.context.clear_cookies()
    return page


def test_a_guest_reads_with_a_shared_model_and_is_told_how_to_unlock(guest, host, camera, clip):
    camera(rgb_frames(clip)[:1])
    guest.goto("#live")
    expect(guest.locator("#live-stage .advice p")).to_have_text("Mouth in view")
    guest.goto("#read")
    expect(guest.locator("#read-scope")).not_to_be_empty()
    guest.locator("#file").set_input_files(clip)
    expect(guest.locator("#transcript")).to_contain_text(SENTENCE)
    expect(guest.locator("#unlock")).to_be_hidden()
    press(guest, "Person: Unlock people")
    expect(guest.get_by_label("Address or token")).to_be_focused()
    guest.goto("#phrases")
    expect(guest.locator("#phrases-view")).to_be_visible()
    expect(guest.locator("#welcome")).to_be_hidden()
    guest.get_by_label("Address or token").fill("a guess")
    press(guest, "Unlock")
    expect(alert(guest)).to_contain_text("That is not the token")
    assert not flaws(guest)
    guest.get_by_label("Address or token").fill(f" {host.server.token} ")
    press(guest, "Unlock")
    expect(guest.locator("#welcome")).to_be_visible()
    expect(guest.locator("#unlock")).to_be_hidden()


def test_a_kiosk_never_stands_another_source_in_for_its_person(guest, host, api, ben, camera, clip):
    camera(rgb_frames(clip)[:1])
    guest.set_viewport_size(KIOSK)
    guest.goto("#kiosk")
    expect(guest.locator("#unlock")).to_be_in_viewport(ratio=1)
    expect(guest.locator("#talk")).to_be_hidden()
    guest.get_by_label("Address or token").fill(f"{host.server.urls[0]}#kiosk")
    press(guest, "Unlock")
    expect(guest.locator("#kiosk-source")).to_have_text("Own phrases")
    api.delete(ben)
    guest.reload()
    expect(alert(guest)).to_contain_text("has been erased, so their phrases are not read")
