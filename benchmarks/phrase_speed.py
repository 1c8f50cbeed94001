"""Time a phrase book of 10 phrases with 3 takes each, and one of 200 with 10.

taskset -c 0 python benchmarks/phrase_speed.py

The takes are stretches of 1 to 2 s from GRID's training clips, under arbitrary texts.
"""

import os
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
from lipread.phrases.reader import MATCHERS, describe
from lipread.phrases.sources import offer_footage
from lipread.phrases.take import Take

QUERIES = [clip.video for clip in clips("grid/dev.jsonl")[:30]]
# A child's peak memory starts at its parent's, so a small process stands in between.
PEAK = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], capture_output=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024)"""


def milliseconds(work: Callable, items: Iterable) -> float:
    times = []
    for item in items:
        start = time.perf_counter()
        work(item)
        times.append(time.perf_counter() - start)
    return 1000 * float(np.median(times))


def report(name: str, work: Callable, items: Iterable) -> None:
    taken = milliseconds(work, items)
    print(f"  {name}: {taken:.0f} ms, {taken / TRANSCRIBING:.2f} x", flush=True)


def report_command(name: str, *arguments: object) -> None:
    words = [sys.executable, "-m", "lipread", *map(str, arguments)]
    peak = subprocess.check_output([sys.executable, "-c", PEAK, *words], text=True).strip()
    report(f"{name}, {peak} MB", lambda _: subprocess.run(words, capture_output=True), range(3))


def fill(path: Path, phrases: int, takes: int) -> None:
    random, sentences = np.random.default_rng(0), clips("grid/train.jsonl")
    offers = []
    for number in range(phrases * takes):
        start = 0.4 + 0.25 * (number // len(sentences))
        video = sentences[number % len(sentences)].video
        footage = Footage(video, start=start, end=start + random.uniform(1, 2))
        offers.append(offer_footage(footage, f"phrase {number // takes}", ""))
    book = lipread.PhraseBook(path)
    each = milliseconds(book.add_all, [offers]) / len(offers)
    print(
        f"{len(book.takes())} takes, {path.stat().st_size / 1e6:.0f} MB, {each:.0f} ms each to add"
    )


def time_reading(path: Path, method: str) -> None:
    book, matcher = lipread.PhraseBook(path, method), MATCHERS[method]
    reader, tracked = book.prepare(), [Take.of(Footage(v, exact_lips=True)) for v in QUERIES]
    report(f"{method}, after tracking", lambda take: reader.read(describe(take, matcher)), tracked)
    report(f"{method}, PhraseBook.read", book.read, QUERIES)
    report_command(f"{method}, command", "phrases", "read", path, QUERIES[0], "--method", method)


TRANSCRIBING = milliseconds(lipread.load_model().transcribe, QUERIES)
print(f"{len(os.sched_getaffinity(0))} cores. Ratios are to transcribing: {TRANSCRIBING:.0f} ms")
with TemporaryDirectory() as folder:
    report_command("shape", "shape", QUERIES[0])
    report_command("demo", "demo")
    for size in [(10, 3), (200, 10)]:
        fill(path := Path(folder, f"{size[0]}.lipbook"), *size)
        for method in MATCHERS:
            time_reading(path, method)
        book = lipread.PhraseBook(path)
        report("PhraseBook.add", lambda video, book=book: book.add(video, "new"), QUERIES[:5])
