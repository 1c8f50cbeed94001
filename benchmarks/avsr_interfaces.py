"""Time and memory of an imported model from Python, the command, HTTP and a live stream.

python benchmarks/avsr_interfaces.py MODEL VIDEO    (Linux)

VIDEO is read once, and as if it were repeated for about one and five minutes. The search is
greedy, since made-up weights never end a sentence.
"""

import json
import sys
import time
from pathlib import Path
from subprocess import check_output
from tempfile import TemporaryDirectory

import av
import httpx
from filming import Recording, pictures_of
from serving import FPS, amid_stillness, jpegs_of, served, stream_live

import lipread

# Through a small process, since a child inherits its parent's peak memory.
MEASURE = "import sys; from scaling import measure; print(*measure(sys.argv[1:]))"


def greedy_copy(model: Path, copy: Path) -> Path:
    copy.mkdir()
    for path in model.glob("*.onnx"):
        (copy / path.name).symlink_to(path.resolve())
    config = json.loads((model / "config.json").read_text("utf-8"))
    config["ctc"]["search"] = "greedy"
    (copy / "config.json").write_text(json.dumps(config))
    return copy


def by_command(model: Path, video: Path) -> list[float]:
    command = ["-m", "lipread", "transcribe", video, "--model", model, "--no-decline"]
    figures = check_output([sys.executable, "-c", MEASURE, *command], cwd=Path(__file__).parent)
    return [*map(float, figures.split())]


def main(original: Path, video: Path, folder: Path) -> None:
    model, pictures = greedy_copy(original, folder / "avsr"), pictures_of(video)
    frames = [picture.to_ndarray(format="rgb24") for picture in pictures]
    reader = lipread.load_model(model)
    reader.transcribe(video)
    with served(folder / "home", "--model", model) as server:
        for seconds in 0, 60, 300:
            looped = frames * max(round(seconds * FPS / len(frames)), 1)
            path = Recording().write(map(av.VideoFrame.from_ndarray, looped), folder / str(seconds))
            start = time.perf_counter()
            reader.transcribe(path)
            python = time.perf_counter() - start
            url, files = f"{server.url}v1/audio/transcriptions", {"file": path.read_bytes()}
            sent = httpx.post(
                url, data={"model": "avsr"}, files=files, timeout=None, trust_env=False
            )
            assert sent.status_code in (200, 422), sent.text  # made-up weights read nothing
            command, _, megabytes = by_command(model, path)
            print(
                f"{len(looped) / FPS:4.0f} s: Python {python:5.2f} s, "
                f"HTTP {sent.elapsed.total_seconds() / python:.2f}x, "
                f"command {command / python:.2f}x in {megabytes:.0f} MB",
                flush=True,
            )
        for event in stream_live(server.url, jpegs_of(amid_stillness(frames, 1, 2) * 3)):
            if event.get("final"):
                spoken, delay = event["end"] - event["start"], event["at"] - event["end"]
                print(f"live: {spoken:.1f} s is final {delay:.2f} s after its end")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    with TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(sys.argv[2]), Path(scratch))
