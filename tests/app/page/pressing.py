import time

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

PHONE, KIOSK = {"width": 390, "height": 844}, {"width": 800, "height": 480}


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def press(page, *names):
    """Clicks each button in turn. The mouse comes from afar, which saves waiting for the guard."""
    for name in names:
        control = button(page, name).last
        control.wait_for()
        page.mouse.move(0, 0)
        page.mouse.move(200, 0)
        control.click()


def settled(page):
    """Waits until presses count again."""
    expect(page.locator("[data-settling]")).to_have_count(0)


def taps(page, controls, gap, hold=0.0):
    """Touches the first control, and then each other one, or the same place for None.

    The touches are stamped `gap` seconds apart, however late a busy machine delivers them.
    """
    controls[0].scroll_into_view_if_needed()
    settled(page)
    screen, start = page.context.new_cdp_session(page), time.time()
    for index, control in enumerate(controls):
        if control:
            box = control.bounding_box()
            point = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
        down = start + index * gap
        up = down + (hold if index else 0.0) + 0.04
        for type, points, timestamp in [("touchStart", [point], down), ("touchEnd", [], up)]:
            time.sleep(max(timestamp - time.time(), 0))
            touch = {"type": type, "touchPoints": points, "timestamp": timestamp}
            screen.send("Input.dispatchTouchEvent", touch)
    settled(page)


def set_hidden(page, is_hidden):
    """A browser without a screen never hides a tab by itself."""
    script = """(value) => {
      Object.defineProperty(document, "hidden", { value, configurable: true });
      document.dispatchEvent(new Event("visibilitychange"));
    }"""
    page.evaluate(script, is_hidden)


def send_event(page, **event):
    """Hands the page an event, as though the live reader had sent it."""
    page.evaluate("(event) => socket.onmessage({ data: JSON.stringify(event) })", event)


def notice(page):
    return page.locator("#notice-text")


def question(page):
    return page.locator("dialog.ask[open]")


def alert(page):
    return page.locator("[role=alert]:not(:empty)")


def flaws(page):
    """What axe-core finds, whatever it thinks of the impact, and any sideways scrolling."""
    found = [
        (violation["id"], node["html"])
        for violation in Axe().run(page).response["violations"]
        for node in violation["nodes"]
    ]
    is_too_wide = page.evaluate("document.documentElement.scrollWidth > innerWidth")
    return found + ["too wide"] * is_too_wide


def tab_to(page, control):
    for _ in range(60):
        if control.evaluate("control => control === document.activeElement"):
            return
        page.keyboard.press("Tab")
    raise AssertionError(f"the keyboard cannot reach {control}")


def downloaded(page, control):
    with page.expect_download() as download:
        control.click()
    return download.value
