"""Time a phrase book of 200 phrases with 10 takes each, and one of 10 with 3, on one core.

The takes are stretches of 1 to 2 s from GRID's training clips, under arbitrary texts.
"""

import os

os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])  # before NumPy counts the cores

import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from phrase_takes import clips

import lipread
from lipread.face.footage import Footage
from lipread.phrases.reader import MATCHERS, PhraseReader, describe
from lipread.phrases.sources import offer_footage
from lipread.phrases.take import Take


def milliseconds(work: Callable, items: Iterable) -> float:
    times = []
    for item in items:
        start = time.perf_counter()
        work(item)
        times.append(time.perf_counter() - start)
    return 1000 * float(np.median(times))


def command(*arguments: object) -> int:
    """The peak memory of a run of the command line, in MB."""
    words = [sys.executable, "-m", "lipread", *map(str, arguments)]
    process = subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return os.wait4(process.pid, 0)[2].ru_maxrss // 1024


def measure(path: Path, phrases: int, takes: int) -> None:
    random, sentences = np.random.default_rng(0), clips("grid/train.jsonl")
    offers = []
    for number in range(phrases * takes):
        start = 0.4 + 0.25 * (number // len(sentences))
        video = sentences[number % len(sentences)].video
        footage = Footage(video, start=start, end=start + random.uniform(1, 2))
        offers.append(offer_footage(footage, f"phrase {number // takes}", ""))
    book = lipread.PhraseBook(path)
    seconds = milliseconds(book.add_all, [offers]) / 1000
    print(
        f"{len(book.takes())} takes, {path.stat().st_size / 1e6:.0f} MB, imported in {seconds:.0f} s"
    )

    videos = [clip.video for clip in clips("grid/dev.jsonl")[:30]]
    reading = milliseconds(lipread.load_model().transcribe, videos)
    print(f"  for scale, transcribing one of the 3 s queries: {reading:.0f} ms")
    tracked = [Take.of(Footage(video, exact_lips=True)) for video in videos]
    for method, matcher in MATCHERS.items():
        opened = lipread.PhraseBook(path, method)
        reader: PhraseReader = opened.prepare()
        for name, work in {
            "matching, after tracking": (
                lambda t, r=reader, m=matcher: r.read(describe(t, m)),
                tracked,
            ),
            "PhraseBook.read": (opened.read, videos),
            "phrases read, cold": (
                lambda v, m=method: command("phrases", "read", path, v, "--method", m),
                videos[:5],
            ),
        }.items():
            taken = milliseconds(*work)
            print(f"  {method}, {name}: {taken:.0f} ms, {taken / reading:.2f} x transcribing")
        print(
            f"  {method}, peak memory: {command('phrases', 'read', path, videos[0], '--method', method)} MB"
        )
    print(f"  PhraseBook.add: {milliseconds(lambda v: book.add(v, 'new'), videos[:5]):.0f} ms")


with TemporaryDirectory() as folder:
    measure(Path(folder, "small.lipbook"), 10, 3)
    measure(Path(folder, "large.lipbook"), 200, 10)
