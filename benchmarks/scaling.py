"""Time and memory on small and large inputs, from Python and the command, beside decoding alone.

python benchmarks/scaling.py GRID_MANIFEST FOLDER [PATTERN]    (Linux)

The videos are made in FOLDER and kept for the next run. PATTERN picks rows by their names.
"""

import os
import re
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

SIZES = {"360x288": (360, 288), "720p": (1280, 720), "1080p": (1920, 1080), "4K": (3840, 2160)}
MINUTE = 20  # clips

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
ONE_CORE = {"--threads 1": [*PROGRAMS["command"], "--threads", "1"]}


def join(videos: list[Path], path: Path) -> Path:
    """Clips of 3 s from one encoder, end to end and not encoded again."""
    import av

    if not path.exists():
        with av.open(videos[0]) as first, av.open(path, "w") as output:
            stream = output.add_stream_from_template(first.streams.video[0])
            for index, video in enumerate(videos):
                with av.open(video) as source:
                    for packet in filter(lambda packet: packet.size, source.demux(video=0)):
                        offset = int(3 * index / packet.time_base)
                        packet.pts, packet.dts = packet.pts + offset, packet.dts + offset
                        packet.stream = stream
                        output.mux(packet)
    return path


def prepare(manifest: Path, folder: Path) -> dict[str, list[Path]]:
    """The larger sizes repeat the first 20 clips, scaled to the frame's height."""
    from filming import CAMERA_BITRATE, Recording, pictures_of
    from recordings import scene

    from lipread.corpus.manifest import read_manifest

    originals = [clip.video for clip in read_manifest(manifest)]

    def film(name: str, recording: Recording) -> list[Path]:
        paths = [folder / f"{name}-{index}.mp4" for index in range(MINUTE)]
        for path, original in zip(paths, originals, strict=False):
            if not path.exists():
                recording.write(pictures_of(original), path.with_suffix(""))
        return paths

    folder.mkdir(exist_ok=True)
    rows = {}
    for name, (width, height) in SIZES.items():
        clips = film(name, Recording(scene(width, height, height / 288)))
        batch = originals if height == 288 else (clips * len(originals))[: len(originals)]
        rows[f"{name}, one clip"] = batch[:1]
        rows[f"{name}, {len(batch)} clips"] = batch
        rows[f"{name}, a minute"] = [join(clips, folder / f"{name}-minute.mp4")]
        rows[f"{name}, an hour"] = [join(clips * 60, folder / f"{name}-hour.mp4")]
    grainy = f"fps=30 {scene(1920, 1080, 3.75)} noise=c0s=4:c0f=t"
    clips = film("camera", Recording(grainy, rate=30, codec_options=CAMERA_BITRATE))
    return rows | {"1080p at 15 Mbit/s, a minute": [join(clips, folder / "camera-minute.mp4")]}


def measure(arguments: list[str | Path]) -> tuple[float, float, float]:
    """Seconds on the clock, seconds of CPU and peak megabytes of a new process."""
    start = time.perf_counter()
    quiet = subprocess.DEVNULL
    process = subprocess.Popen([sys.executable, *arguments], stdout=quiet, stderr=quiet)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {arguments[:4]}")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main(manifest: str, folder: str, pattern: str = "") -> None:
    # A child inherits its parent's peak memory, so the heavy imports happen in another process.
    with ProcessPoolExecutor(1) as helper:
        rows = helper.submit(prepare, Path(manifest), Path(folder)).result()
    for name, videos in rows.items():
        if not re.search(pattern, name):
            continue
        programs = PROGRAMS | (ONE_CORE if re.match(r"360x288, \d+ clips", name) else {})
        runs = {way: measure([*program, *videos]) for way, program in programs.items()}
        floor, cpu_floor, _ = runs["decoding"]
        for way, (seconds, cpu, megabytes) in runs.items():
            ratios = f"{seconds / floor:5.2f}x, CPU {cpu / cpu_floor:5.2f}x"
            print(f"{name:28} {way:11} {seconds:7.2f} s {ratios} {megabytes:5.0f} MB", flush=True)


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    main(*sys.argv[1:])
