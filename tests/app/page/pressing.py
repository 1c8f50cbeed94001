from axe_playwright_python.sync_playwright import Axe


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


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
