"""Take the docs' pictures of the app, with the synthetic face before the camera.

PYTHONPATH=benchmarks python scripts/screenshots.py docs/pictures
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import httpx
import numpy as np
from playwright.sync_api import Page, expect
from serving import amid_stillness, bearer, chromium, served, write_fake_camera

from lipread.synthesis.talker import DEMO_SENTENCE, Talker

# The face knows only the bundled model's words, so it mouths those for each phrase.
PHRASES = {
    ("Water, please", "en"): "place blue soon",
    ("I am cold", "en"): "five white again",
    ("Daghang salamat", "ceb"): "zero one please",
    ("Call the nurse", "en"): "set green with four",
}


def filmed(words: str) -> list[np.ndarray]:
    talker = Talker.load()
    frames = [talker.face.draw(pose) for pose in talker.poses(words)]
    side = (frames[0].shape[0] * 4 // 3 - frames[0].shape[1]) // 4 * 2
    wide = [np.pad(frame, ((0, 0), (side, side), (0, 0)), "edge") for frame in frames]
    return amid_stillness(wide, 1, 4)


def enrol(url: str, token: str, video: Path) -> None:
    with httpx.Client(base_url=url, headers=bearer(token), trust_env=False, timeout=60) as api:
        person = f"v1/people/{api.post('v1/people', data={'name': 'Demo face'}).json()['id']}"
        for (text, language), words in PHRASES.items():
            Talker.load().film(words, video)
            fields = {"text": text, "language": language}
            api.post(f"{person}/takes", data=fields, files={"file": video.read_bytes()})


def shoot(page: Page, path: Path) -> None:
    picture = cv2.imdecode(np.frombuffer(page.screenshot(), np.uint8), cv2.IMREAD_COLOR)
    cv2.imwrite(path, picture, [cv2.IMWRITE_WEBP_QUALITY, 85])


def main(out: Path, scratch: Path) -> None:
    camera = scratch / "camera.y4m"
    with served(scratch / "home") as (url, _, token), chromium(camera) as browser:
        enrol(url, token, scratch / "take.mp4")
        size = {"width": 1120, "height": 700}
        page = browser.new_page(base_url=url, permissions=["camera"], viewport=size)
        page.goto(f"?token={token}#phrases")
        page.locator("#who").click()
        page.get_by_label("Switch: Demo face").click()
        expect(page.locator("#confusions")).not_to_be_empty()
        shoot(page, out / "phrases.webp")

        page.goto("#read")
        page.get_by_text("Try the demo clip").click()
        expect(page.locator("#transcript")).to_contain_text(DEMO_SENTENCE)
        page.locator("#transcript [data-start]").nth(1).click()
        expect(page.locator("#transcript .now")).to_be_visible()
        page.locator("#player").evaluate("video => video.pause()")
        shoot(page, out / "read.webp")

        write_fake_camera(camera, filmed(PHRASES["Daghang salamat", "ceb"]))
        page.set_viewport_size({"width": 800, "height": 480})
        page.goto("#kiosk")
        expect(page.get_by_text("Mouth in view")).to_be_visible()
        page.get_by_label("Speak aloud").uncheck()
        page.get_by_text("Tap or hold to talk").click()
        expect(page.locator("#say")).to_be_visible(timeout=20_000)
        shoot(page, out / "kiosk.webp")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder))
