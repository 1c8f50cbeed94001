from unittest.mock import AsyncMock

import pytest
from helpers import SENTENCE, rgb_frames
from hosting import eventually
from playwright.sync_api import expect
from pressing import KIOSK, alert, button, flaws, notice, press, send_event, settled, tab_to, taps
from starlette.websockets import WebSocket

from lipread.live import listeners


def advice(page):
    return page.locator("#live-stage .advice p")


def final_answer(page):
    return page.locator("#answer-text:not(.early)")


def spoken(page):
    return page.evaluate("spoken")


def reading(text, final=True):
    return {"type": "reading", "text": text, "language": "en", "final": final, "candidates": []}


def test_hands_free_reads_and_goes_on_after_a_lost_connection(page, host, camera, clip):
    camera(clip)
    page.goto("#live")
    expect(advice(page)).to_have_text("Mouth in view")
    expect(page.locator("#live-stage rect")).to_have_css("stroke", "rgb(46, 224, 116)")
    expect(final_answer(page)).to_have_text(SENTENCE)
    host.stop()
    expect(advice(page)).to_contain_text("The connection to lipread was lost")
    assert not flaws(page)
    host.start()
    expect(page.locator("#history")).to_contain_text(SENTENCE)
    page.get_by_role("link", name="Read a video").click()
    assert eventually(lambda: not host.services.streams.busy)


def test_a_stalled_connection_is_noticed_and_replaced(page, camera, clip, monkeypatch):
    camera(rgb_frames(clip)[:1])
    page.goto("#kiosk")
    expect(advice(page)).to_have_text("Mouth in view")
    with monkeypatch.context() as patch:
        patch.setattr(WebSocket, "send_text", AsyncMock())
        expect(advice(page)).to_contain_text("The connection to lipread was lost")
    expect(advice(page)).to_have_text("Mouth in view")


def test_nothing_of_one_person_stays_under_anothers_name(page, api, host, ben, camera, clip):
    damaged = api.post("v1/people", data={"name": "Cy"}).json()["id"]
    (host.folder / "people" / damaged / "phrases.lipbook").write_bytes(b"damaged" * 100)
    camera(clip)
    page.goto("#live")
    expect(button(page, "Water, please")).to_be_visible()
    page.locator("#who").click()
    button(page, f"Switch: Unreadable book {damaged}").click()
    expect(alert(page)).to_be_visible()
    for left in ("I am cold", "Water, please", "Mouth in view"):
        expect(page.locator("#live-view")).not_to_contain_text(left)


def test_a_poor_picture_gets_advice_and_no_green_box(page, camera, clip):
    camera(rgb_frames(clip)[:1] // 30)
    page.goto("#live")
    expect(advice(page)).to_have_text("Add more light")
    expect(page.locator("#live-stage rect")).not_to_have_css("stroke", "rgb(46, 224, 116)")


def test_a_blocked_camera_is_named_and_can_be_tried_again(page, camera, clip):
    camera(clip)
    page.context.clear_permissions()
    page.context.grant_permissions([])
    page.goto("#live")
    expect(advice(page)).to_contain_text("The camera is blocked")
    page.context.grant_permissions(["camera"])
    button(page, "Try again").click()
    expect(advice(page)).to_have_text("Mouth in view")


def test_a_missing_camera_is_named(page, camera_file):
    camera_file.unlink(missing_ok=True)
    page.goto("#live")
    expect(advice(page)).to_contain_text("No camera was found")


def test_a_phrase_is_shown_corrected_and_put_back(page, api, ben, listed, camera, grid):
    before = listed()
    camera(grid / "s1" / "lbad7s.mp4", after=20)
    page.goto("#live")
    expect(final_answer(page)).to_have_text("Daghang salamat")
    expect(page.locator("#answer-note")).to_have_text("Cebuano")
    expect(page.locator("#who")).to_contain_text("Ben")
    press(page, "Reading: tap to pause", "Say it aloud")  # so that the clip is not read again
    expect(page.locator("#answer-status")).to_contain_text("no offline Cebuano voice")
    press(page, "Water, please")
    expect(page.locator("#answer-status")).to_have_text("Kept as a new take.")
    expect(final_answer(page)).to_have_text("Water, please")
    assert (len(listed()["Water, please"]), spoken(page)) == (2, [["Water, please", "offline"]])
    assert page.evaluate("isSpeaking")
    press(page, "Undo")
    expect(final_answer(page)).to_have_text("Daghang salamat")
    assert (listed(), page.evaluate("isSpeaking")) == (before, False)

    api.patch(f"{ben}/phrases", params={"text": "I am cold"}, data={"to": "Brr"})
    press(page, "I am cold")
    expect(page.locator("#answer-status")).to_contain_text("new take of “Brr”, its new name")
    assert (len(listed()["Brr"]), len(listed())) == (2, 3)
    for final in (False, True):
        send_event(page, **reading("Water, please", final))
        expect(button(page, "Undo “Brr”")).to_be_visible()
    press(page, "Undo “Brr”")
    expect(notice(page)).to_have_text("The new take of “Brr” was deleted.")
    assert listed()["Brr"] == before["I am cold"]


def test_a_double_tap_on_undo_says_and_stores_nothing(page, ben, listed, camera, grid):
    before = listed()
    camera(grid / "s1" / "lbad7s.mp4", after=20)
    page.set_viewport_size(KIOSK)
    page.add_init_script("localStorage['hands-free kiosk'] = true")
    page.goto("#kiosk")
    expect(final_answer(page)).to_have_text("Daghang salamat")
    press(page, "Reading: tap to pause", "Water, please")
    expect(page.locator("#answer-status")).to_have_text("Kept as a new take.")
    taps(page, [button(page, "Undo"), button(page, "I am cold")], gap=0.3)
    expect(final_answer(page)).to_have_text("Daghang salamat")
    assert (listed(), spoken(page)) == (before, [["Water, please", "offline"]])


@pytest.mark.parametrize("view", ["kiosk", "live"])
def test_a_turn_that_loses_its_link_says_that_it_was_not_read(page, camera, clip, view):
    camera(rgb_frames(clip)[:1])
    page.goto(f"#{view}")
    expect(advice(page)).to_have_text("Mouth in view")
    if view == "kiosk":
        press(page, "Tap or hold to talk")
    send_event(page, **reading("the phrase before"))
    expect(final_answer(page)).to_have_text("the phrase before")
    if view == "kiosk":
        press(page, "Tap or hold to talk")
    else:
        send_event(page, **reading("the next", final=False))
    for _ in range(2):  # each attempt to reconnect may fail too
        page.evaluate("socket.onclose()")
        expect(final_answer(page)).to_have_text("Not read")
        expect(page.locator("#answer-note")).to_contain_text("connection was lost")
        page.wait_for_function("() => socket.onclose")
    expect(page.locator("#say")).to_be_hidden()


@pytest.mark.parametrize(("threshold", "said"), [(0.75, [["I am cold", "offline"]]), (1.1, [])])
def test_hands_free_speaks_only_when_certain(page, ben, camera, clip, monkeypatch, threshold, said):
    monkeypatch.setattr(listeners, "CERTAIN", threshold)
    camera(clip, after=5)
    page.goto("#live")
    expect(final_answer(page)).to_have_text("I am cold")
    assert spoken(page) == said


def test_the_kiosk_reads_after_a_tap_and_fits_its_screens(page, ben, camera, clip, monkeypatch):
    monkeypatch.setattr(listeners, "CERTAIN", 1.1)
    camera(clip, before=2.5, after=3)
    page.goto("")
    page.get_by_role("link", name="Kiosk").click()
    expect(advice(page)).to_have_text("Mouth in view")
    assert page.evaluate("Boolean(document.fullscreenElement)")
    button(page, "Tap or hold to talk").click()
    expect(final_answer(page)).to_have_text("I am cold")
    assert spoken(page) == [["I am cold", "offline"]]
    page.evaluate("document.exitFullscreen()")
    for width, height in [(800, 480), (1024, 600), (360, 700)]:
        page.set_viewport_size({"width": width, "height": height})
        for part in (
            "#who",
            "#talk",
            "#answer-text",
            "#answer-note",
            "#runners-up",
            "#leave-kiosk",
        ):
            expect(page.locator(part)).to_be_in_viewport(ratio=1)
        assert page.locator("#talk").bounding_box()["height"] >= 96
    assert not flaws(page)


def test_a_held_key_is_push_to_talk(page, camera, clip):
    camera(clip, before=2.5, after=3)
    page.goto("#kiosk")
    expect(advice(page)).to_have_text("Mouth in view")
    expect(page.locator("header")).to_contain_text("Six-word English commands")
    tab_to(page, button(page, "Tap or hold to talk"))
    settled(page)
    page.keyboard.down("Space")
    expect(page.locator("#answer-text")).to_have_text(SENTENCE)
    page.keyboard.up("Space")
    expect(page.locator("#announce")).to_have_text(SENTENCE)
    expect(button(page, "Tap or hold to talk")).to_be_focused()


def test_a_turn_outlasts_a_double_click_and_says_if_it_had_no_speech(page, camera, clip):
    camera(rgb_frames(clip)[:1])
    page.goto("#kiosk")
    expect(advice(page)).to_have_text("Mouth in view")
    button(page, "Tap or hold to talk").dblclick()
    assert page.locator("#talk").text_content() == "Mouth it now…"
    button(page, "Mouth it now…").click()
    expect(page.locator("#answer-note")).to_have_text("No speech was seen.")
    assert spoken(page) == []


def test_a_touch_that_nothing_follows_times_out(browser, host, camera, clip):
    camera(rgb_frames(clip)[:1])
    with browser.new_context(has_touch=True, permissions=["camera"]) as screen:
        page = screen.new_page()
        page.goto(f"{host.url}#kiosk")
        expect(advice(page)).to_have_text("Mouth in view")
        taps(page, [page.locator("#talk"), None], gap=0.13)
        expect(page.locator("#talk")).to_have_text("Mouth it now…")
        expect(page.locator("#answer-note")).to_have_text("No speech was seen.")


def test_a_tablet_gets_its_camera_through_tls_and_the_token(browser, host, camera, clip):
    camera(rgb_frames(clip)[:1])
    host.start(host="0.0.0.0")
    with browser.new_context(ignore_https_errors=True, permissions=["camera"]) as tablet:
        page = tablet.new_page()
        assert page.goto(host.url).status == 401
        page.goto(f"{host.url}?token={host.server.token}#kiosk")
        expect(advice(page)).to_have_text("Mouth in view")
        assert page.url == f"{host.url}#kiosk"
