"""Time and memory on small and large inputs, from Python and the command, beside decoding alone.

python benchmarks/scaling.py MANIFEST    (Linux)
"""

import os
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

PROGRAMS = {
    "decoding": [
        "-c",
        "import sys; from lipread.video.source import read_frames\n"
        "for video in sys.argv[1:]: sum(1 for _ in read_frames(video))",
    ],
    "Python": [
        "-c",
        "import sys, lipread; reader = lipread.load_model()\n"
        "for video in sys.argv[1:]: reader.transcribe(video)",
    ],
    "command": ["-m", "lipread", "transcribe"],
}


def join(videos: list[Path], path: Path, size: tuple[int, int], bit_rate: int) -> Path:
    """The clips end to end as H.264, scaled to the frame's height."""
    import av
    import cv2

    width, height = size
    with av.open(path, "w") as output:
        stream = output.add_stream("libx264", 25, options={"preset": "veryfast"})
        stream.width, stream.height, stream.bit_rate = width, height, bit_rate
        for video in videos:
            with av.open(video) as source:
                for frame in source.decode(video=0):
                    scaled = frame.to_ndarray(
                        width=frame.width * height // frame.height, height=height, format="rgb24"
                    )
                    padded = cv2.copyMakeBorder(scaled, 0, 0, 0, width - scaled.shape[1], 0)
                    output.mux(stream.encode(av.VideoFrame.from_ndarray(padded, "rgb24")))
        output.mux(stream.encode())
    return path


def measure(arguments: list[str | Path]) -> tuple[float, float]:
    """Seconds on the clock and peak megabytes of a new process."""
    start = time.perf_counter()
    quiet = subprocess.DEVNULL
    process = subprocess.Popen([sys.executable, *arguments], stdout=quiet, stderr=quiet)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {arguments[:4]}")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def prepare(manifest: Path, folder: Path) -> dict[str, list[Path]]:
    from lipread.corpus.manifest import read_manifest

    videos = [clip.video for clip in read_manifest(manifest)]
    return {
        "one clip": videos[:1],
        f"{len(videos)} clips": videos,
        "1 minute": [join(videos[:20], folder / "minute.mp4", (360, 288), 500_000)],
        "10 minutes": [join(videos[:200], folder / "long.mp4", (360, 288), 500_000)],
        "1 minute, 1080p": [join(videos[:20], folder / "hd.mp4", (1920, 1080), 15_000_000)],
    }


def main(manifest: Path) -> None:
    # A child inherits its parent's peak memory, so the heavy imports happen in another process.
    with TemporaryDirectory() as folder, ProcessPoolExecutor(1) as helper:
        for name, videos in helper.submit(prepare, manifest, Path(folder)).result().items():
            runs = {way: measure([*program, *videos]) for way, program in PROGRAMS.items()}
            for way, (seconds, megabytes) in runs.items():
                ratio = seconds / runs["decoding"][0]
                print(f"{name:16} {way:9} {seconds:6.2f} s {ratio:5.2f}x {megabytes:5.0f} MB")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
