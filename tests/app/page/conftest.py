import io
import os
import wave

import numpy as np
import pytest
from helpers import rgb_frames
from playwright.sync_api import expect
from serving import amid_stillness, chromium, find_chromium, write_fake_camera

from lipread.phrases.book import PhraseBook

expect.set_options(timeout=30_000)

# A browser without a screen has no voices. This one notes which voice says what.
VOICES = """
window.spoken = [];
window.isSpeaking = false;
window.SpeechSynthesisUtterance = function (text) { this.text = text; };
speechSynthesis.speak = ({ text, voice }) => (isSpeaking = true, spoken.push([text, voice.name]));
speechSynthesis.cancel = () => (isSpeaking = false);
speechSynthesis.getVoices = () => [
  { name: "online", lang: "en-US", localService: false, default: true },
  { name: "online", lang: "ceb-PH", localService: false, default: false },
  { name: "offline", lang: "en-GB", localService: true, default: false },
];
"""
# Keeps the newest socket within a test's reach.
SOCKET = """
window.WebSocket = class extends WebSocket {
  constructor(address) { super(address); window.socket = this; }
};
"""


@pytest.fixture(scope="session")
def camera_file(tmp_path_factory):
    return tmp_path_factory.mktemp("camera") / "camera.y4m"


@pytest.fixture(scope="session")
def browser(camera_file):
    if not find_chromium():
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("no Chromium: install it, or set CHROMIUM to its path")
    with chromium(camera_file) as browser:
        yield browser


@pytest.fixture
def camera(camera_file):
    """Sets the video that the camera shows, over and over, from when it is next started."""

    def show(video, before=1.0, after=1.4):
        frames = rgb_frames(video) if isinstance(video, os.PathLike) else video
        camera_file.unlink(missing_ok=True)
        write_fake_camera(camera_file, amid_stillness(frames, before, after))

    return show


@pytest.fixture
def page(browser, host):
    """No test may see a script fail, a dialog from a script, or a request to another server."""
    faults, own = [], (host.url, f"blob:{host.url}", "data:")
    with browser.new_context(base_url=host.url, permissions=["camera", "microphone"]) as context:
        context.add_init_script(VOICES + SOCKET)
        context.add_cookies([{"name": "token", "value": host.server.token, "url": host.url}])
        context.on("weberror", lambda failure: faults.append(failure.error))
        context.on("dialog", lambda dialog: (faults.append(dialog), dialog.dismiss()))
        context.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
        yield context.new_page()
    assert not faults


@pytest.fixture(scope="session")
def bens_book(grid, tmp_path_factory):
    """Three real clips as phrases."""
    book = PhraseBook(path := tmp_path_factory.mktemp("ben") / "ben.lipbook")
    for name, text, language in [
        ("bbaf2n", "I am cold", "en"),
        ("lbad7s", "Daghang salamat", "ceb"),
        ("swab6n", "Water, please", "en"),
    ]:
        book.add(grid / "s1" / f"{name}.mp4", text, language)
    return path.read_bytes()


@pytest.fixture
def ben(api, page, bens_book):
    """The API's path for the page's person."""
    id = api.post("v1/people", data={"name": "Ben"}, files={"backup": bens_book}).json()["id"]
    page.add_init_script(f"localStorage.person ??= '\"{id}\"'")
    return f"v1/people/{id}"


@pytest.fixture
def listed(api, ben):
    """Gives the ids of the takes of each of Ben's phrases, by its text."""
    return lambda: {each["text"]: each["takes"] for each in api.get(f"{ben}/phrases").json()}


@pytest.fixture
def changes(page):
    """The requests by which the page has tried to change anything."""
    sent = []
    page.on("request", lambda each: each.method == "GET" or sent.append(each))
    return sent


@pytest.fixture
def give_voice(api, ben):
    """Gives one of Ben's English phrases a voice, and returns a function that fetches it."""

    def give(text, pitch=220):
        tone = 8000 * np.sin(2 * np.pi * pitch * np.arange(24_000) / 24_000)
        with wave.open(wav := io.BytesIO(), "wb") as writer:
            writer.setparams((1, 2, 24_000, 0, "NONE", ""))
            writer.writeframes(tone.astype("<i2").tobytes())
        path, query = f"{ben}/voice", {"text": text, "language": "en"}
        api.put(path, params=query, files={"file": wav.getvalue()}).raise_for_status()
        return lambda: api.get(path, params=query).content

    return give
