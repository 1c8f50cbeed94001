"""What a request costs beside the Python call, and whether many at once are all answered right.

python benchmarks/http_load.py    (Linux)
"""

import re
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import httpx
import numpy as np
from filming import CAMERA_BITRATE, Recording, pictures_of
from phrase_takes import DATA, clips
from recordings import scene, spread
from scaling import join
from serving import Served, bearer, served

import lipread

UPLOADS, BAD_SHARE = 500, 0.2
TRANSCRIBE = "v1/audio/transcriptions"


def post(api: httpx.Client, path: str, video: Path) -> httpx.Response:
    with video.open("rb") as file:
        return api.post(path, data={"model": "grid"}, files={"file": file})


def seconds(work: Callable[[Path], object], video: Path) -> float:
    start = time.perf_counter()
    work(video)
    return time.perf_counter() - start


def compare(name: str, call: Callable, api: httpx.Client, path: str, videos: list[Path]) -> None:
    """Each video goes to both in turn, so that a busy machine slows them alike."""
    both = call, lambda video: post(api, path, video).raise_for_status()
    rounds = [[seconds(work, video) for work in both] for video in [videos[0], *videos]][1:]
    python, http = map(median, zip(*rounds, strict=True))
    print(f"{name}: Python {python * 1000:.0f} ms, HTTP {http * 1000:.0f} ms, {http / python:.2f}x")


def compare_all(api: httpx.Client, videos: list[Path], folder: Path) -> None:
    camera = Recording(f"{scene(1920, 1080, 3.75)} noise=c0s=4:c0f=t", codec_options=CAMERA_BITRATE)
    large = [camera.write(pictures_of(video), folder / video.stem) for video in videos[:5]]
    transcribe = lipread.load_model().transcribe
    compare("3 s, 360x288", transcribe, api, TRANSCRIBE, videos)
    compare("3 s, 1080p at 15 Mbit/s", transcribe, api, TRANSCRIBE, large * 2)
    minute = join(large * 4, folder / "minute.mp4")
    name = f"A minute of that, {minute.stat().st_size / 1e6:.0f} MB"
    compare(name, transcribe, api, TRANSCRIBE, [minute] * 3)
    book = lipread.PhraseBook(path := folder / "book.lipbook")
    for number, clip in enumerate(clips("grid/dev.jsonl")[:30]):
        book.add(clip.video, f"phrase {number // 3}")
    person = api.post("v1/people", data={"name": "A"}, files={"backup": path.read_bytes()}).json()
    compare("A phrase, of 10", book.read, api, f"v1/people/{person['id']}/readings", videos)


def bad_files(video: Path, folder: Path) -> list[Path]:
    whole, noise = video.read_bytes(), np.random.default_rng(0).bytes(3_000_000)
    contents = {"empty": b"", "text": b"words", "noise": noise, "head": whole[:2000]}
    for name, content in contents.items():
        (folder / name).write_bytes(content)
    return [*map(folder.joinpath, contents), DATA / "wild" / "browser-no-duration-no-face.webm"]


def expected_of(reader: lipread.Reader, video: Path) -> tuple[int, str | None]:
    try:
        transcript = reader.transcribe(video)
    except lipread.LipreadError:
        return 400, None
    return (422, None) if transcript.failure else (200, transcript.text)


def megabytes(server: Served) -> int:
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(re.search(r"VmRSS:\s+(\d+)", status)[1]) // 1024


def load(server: Served, api: httpx.Client, jobs: list[Path], clients: int) -> None:
    reader, memory = lipread.load_model(), []
    expected = {video: expected_of(reader, video) for video in set(jobs)}

    def ask(video: Path) -> str:
        response = post(api, TRANSCRIBE, video)
        memory.append(megabytes(server))
        if response.status_code == 429:
            return "told to wait"
        is_right = (response.status_code, response.json().get("text")) == expected[video]
        return f"right ({response.status_code})" if is_right else "wrong"

    start = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        outcomes = Counter(pool.map(ask, jobs))
    print(f"{clients} clients: {dict(outcomes)} in {time.perf_counter() - start:.1f} s")
    print("  Highest MB in each fifth:", *(part.max() for part in np.array_split(memory, 5)))


def main(folder: Path) -> None:
    videos = [clip.video for clip in spread(clips("grid/test.jsonl"), 50)]
    random, bad = np.random.default_rng(0), bad_files(videos[0], folder)
    pools = (bad if random.random() < BAD_SHARE else videos for _ in range(UPLOADS))
    jobs = [pool[random.integers(len(pool))] for pool in pools]
    start = time.perf_counter()
    with (
        served(folder / "home") as server,
        httpx.Client(
            base_url=server.url, headers=bearer(server.token), timeout=600, trust_env=False
        ) as api,
    ):
        api.get("v1/models")
        print(f"Ready after {time.perf_counter() - start:.1f} s, in {megabytes(server)} MB")
        load(server, api, jobs, 8)
        load(server, api, jobs, 40)
        compare_all(api, videos, folder)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch))
