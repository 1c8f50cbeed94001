"""How soon and how well real clips are read live: over the WebSocket, and in Chromium.

python benchmarks/live_delay.py    (Linux)

Each clip is shown as a 640x480 camera with sensor noise would film it, amid stillness.
"""

import json
import os
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import takewhile
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import cv2
import numpy as np
from filming import pictures_of
from phrase_takes import clips
from playwright.sync_api import Browser, expect
from recordings import scored, spread
from serving import (
    Served,
    amid_stillness,
    chromium,
    jpegs_of,
    served,
    stream_live,
    write_fake_camera,
)

import lipread
from lipread.corpus.alignment import read_word_times
from lipread.corpus.manifest import Clip
from lipread.corpus.scoring import pool, score
from lipread.face.utterances import MARGIN

CLIPS, IN_BROWSER = 48, 16
BEFORE, AFTER = 0.6, 1.2  # seconds
NOISE = np.random.default_rng(0).normal(0, 2, (16, 480, 640, 1)).round().astype(np.int16)
NOTE_CHANGES = """
window.changes = [];
new MutationObserver(() => {
  const text = document.getElementById("answer-text")?.textContent.replaceAll(" (unsure)", "");
  if (text !== changes.at(-1)?.text) changes.push({ text, at: performance.now() / 1000 });
}).observe(document, { childList: true, subtree: true });
"""


class Heard(NamedTuple):
    """Times are on the frames' clock."""

    text: str
    stopped: float  # the last frame in which the lips moved
    shown: float  # from when the text stood as it ended up
    final: float

    @classmethod
    def of(cls, readings: list[dict], last: dict) -> Heard:
        steady = [*takewhile(lambda each: each["text"] == last["text"], reversed(readings))]
        return cls(last["text"], last["end"] - MARGIN, steady[-1]["at"], readings[-1]["at"])


def filmed(clip: Clip, before: float = BEFORE) -> list[np.ndarray]:
    frames = [cv2.resize(p.to_ndarray(format="rgb24"), (600, 480)) for p in pictures_of(clip.video)]
    frames = [cv2.copyMakeBorder(frame, 0, 0, 20, 20, cv2.BORDER_REPLICATE) for frame in frames]
    return [
        (frame + NOISE[index % len(NOISE)]).clip(0, 255).astype(np.uint8)
        for index, frame in enumerate(amid_stillness(frames, before, AFTER))
    ]


def cpu_seconds(server: Served) -> float:
    user, system = Path(f"/proc/{server.process.pid}/stat").read_text().split()[13:15]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def spread_of(name: str, seconds: list[float]) -> None:
    middle, most, worst = np.percentile(seconds, [50, 90, 100])
    print(f"  {name}: median {middle:.2f} s, 90% {most:.2f} s, worst {worst:.2f} s", flush=True)


def report(name: str, chosen: list[Clip], heard: list[Heard | None]) -> None:
    pairs = list(zip(chosen, heard, strict=True))
    wer = pool(score(" ".join(clip.words), each.text if each else "") for clip, each in pairs).wer
    print(f"{name}: WER {wer:.1%}, with no text for {heard.count(None)} of {len(heard)}")
    spread_of("text, after the lips stop", [h.shown - h.stopped for h in heard if h])


def over_socket(server: Served, chosen: list[Clip], jpegs: list, streams: int) -> None:
    start, used = time.perf_counter(), cpu_seconds(server)
    with ThreadPoolExecutor(streams) as cameras:
        told = list(cameras.map(lambda frames: stream_live(server.url, frames), jpegs))
    cores = (cpu_seconds(server) - used) / (time.perf_counter() - start)
    worded = [[event for event in events if event.get("text")] for events in told]
    heard = [Heard.of(own, own[-1]) if own and own[-1]["final"] else None for own in worded]
    report(f"{streams} at once, on {cores:.2f} cores", chosen, heard)
    ends = [BEFORE + read_word_times(clip.alignment, clip.words)[-1][1] for clip in chosen]
    pairs = zip(heard, ends, strict=True)
    spread_of("text, after the last word's sound", [h.shown - end for h, end in pairs if h])
    spread_of("confirmed, after the lips stop", [h.final - h.stopped for h in heard if h])
    views = (event for events in told for event in events if event["type"] == "view")
    spread_of("the box, after its frame", [view["at"] - view["time"] for view in views])


def in_browser(browser: Browser, url: str) -> Heard | None:
    events = []
    with browser.new_context(permissions=["camera"]) as context:
        context.add_init_script(NOTE_CHANGES)
        page = context.new_page()
        page.on("websocket", lambda socket: socket.on("framereceived", lambda t: events.append(t)))
        page.goto(f"{url}#live")
        expect(page.locator("#announce")).not_to_be_empty(timeout=20_000)
        changes = page.evaluate("changes")
    last = next(event for event in map(json.loads, events) if event.get("final"))
    return Heard.of(changes, last) if last["text"] else None


def main(folder: Path) -> None:
    chosen, reader = spread(clips("grid/test.jsonl"), CLIPS), lipread.load_model()
    for part in (chosen, chosen[:: CLIPS // IN_BROWSER]):
        wer = pool(scored(reader, clip, clip.video) for clip in part).wer
        print(f"{len(part)} original files: WER {wer:.1%}")
    jpegs, camera = [jpegs_of(filmed(clip)) for clip in chosen], folder / "camera.y4m"
    with served(folder / "home") as server:
        for streams in (1, 4, 8):
            over_socket(server, chosen, jpegs, streams)
        heard = []
        with chromium(camera) as browser:
            for clip in part:
                write_fake_camera(camera, filmed(clip, before=1.5))
                heard.append(in_browser(browser, server.url))
        report("In Chromium", part, heard)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch))
