"""A running `lipread app`, and what stands in for its users: a camera, and a browser."""

import json
import os
import shutil
import struct
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from threading import Thread
from typing import NamedTuple

import cv2
import numpy as np
from playwright.sync_api import Browser, sync_playwright
from websockets.sync.client import connect

FPS = 25


class Served(NamedTuple):
    url: str
    process: subprocess.Popen
    token: str


def bearer(token: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {token}"} if token else {}


@contextmanager
def served(home: Path, *options: object) -> Iterator[Served]:
    command = [sys.executable, "-m", "lipread", "app", "--no-browser", "--port", "0"]
    arguments = map(str, ["--home", home, *options])
    with subprocess.Popen([*command, *arguments], stdout=subprocess.PIPE, text=True) as process:
        try:
            url, _, token = process.stdout.readline().strip().partition("?token=")
            yield Served(url, process, token)
        finally:
            process.terminate()


def amid_stillness(frames: Sequence[np.ndarray], before: float, after: float) -> list[np.ndarray]:
    return [frames[0]] * round(before * FPS) + list(frames) + [frames[-1]] * round(after * FPS)


def jpegs_of(frames: Iterable[np.ndarray]) -> list[bytes]:
    quality = [cv2.IMWRITE_JPEG_QUALITY, 85]  # as the page sends them
    return [cv2.imencode(".jpg", frame[..., ::-1], quality)[1].tobytes() for frame in frames]


def frame_message(seconds: float, jpeg: bytes) -> bytes:
    return struct.pack("<d", seconds) + jpeg


def stream_live(url: str, jpegs: Sequence[bytes], query: str = "", token: str = "") -> list[dict]:
    """Plays frames in real time. Each event gains `at`: when it came, on the frames' clock."""
    address = f"ws{url.removeprefix('http')}v1/live?{query}"
    with connect(address, additional_headers=bearer(token), proxy=None) as socket:
        start = time.perf_counter()

        def film() -> None:
            for index, jpeg in enumerate(jpegs):
                time.sleep(max(start + index / FPS - time.perf_counter(), 0))
                socket.send(frame_message(index / FPS, jpeg))
            socket.send('{"type": "end"}')

        Thread(target=film, daemon=True).start()
        return [json.loads(text) | {"at": time.perf_counter() - start} for text in socket]


def write_fake_camera(path: Path, frames: Iterable[np.ndarray]) -> Path:
    """Chromium opens the file whenever a page starts the camera, and plays it in a loop."""
    with path.open("wb") as file:
        for index, frame in enumerate(frames):
            if not index:
                height, width = frame.shape[:2]
                file.write(f"YUV4MPEG2 W{width} H{height} F{FPS}:1 Ip A1:1 C420jpeg\n".encode())
            file.write(b"FRAME\n" + cv2.cvtColor(frame, cv2.COLOR_RGB2YUV_I420).tobytes())
    return path


def find_chromium() -> str | None:
    names = [os.environ.get("CHROMIUM", ""), "chromium", "chromium-browser", "google-chrome"]
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def chromium(camera: Path) -> Iterator[Browser]:
    flags = ["--use-fake-device-for-media-stream", f"--use-file-for-fake-video-capture={camera}"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=find_chromium(), args=[*flags, "--disable-gpu", "--disable-quic"]
        )
