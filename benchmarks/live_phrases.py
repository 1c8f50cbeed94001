"""A book of MIRACL's ten phrases, reading the same takes as files and as a camera's frames.

python benchmarks/live_phrases.py
"""

from collections import Counter, defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import numpy as np
from filming import FPS
from phrase_takes import miracl
from serving import amid_stillness, jpegs_of

import lipread
from lipread.corpus.manifest import Clip
from lipread.live.events import Reading
from lipread.live.listeners import PhraseListener
from lipread.live.watch import Watch
from lipread.video.jpeg import decode_jpegs

ENROLLED, RATE = 5, 15  # takes of each phrase, and the corpus's frames a second


def filmed(clip: Clip) -> list[np.ndarray]:
    with av.open(clip.video) as video:
        frames = [frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)]
    return amid_stillness(frames, 0.6 * RATE / FPS, 1.5 * RATE / FPS)


def read_whole(book: lipread.PhraseBook, frames: list[np.ndarray]) -> str:
    try:
        return book.read(frames, fps=RATE).text
    except lipread.LipreadError:
        return ""


def read_live(book: lipread.PhraseBook, frames: list[np.ndarray]) -> str:
    events, timed = [], ((index / RATE, jpeg) for index, jpeg in enumerate(jpegs_of(frames)))
    Watch(PhraseListener(book)).run(decode_jpegs(timed), events.append)
    return " ".join(e.text for e in events if isinstance(e, Reading) and e.final and e.text)


def main(book: lipread.PhraseBook) -> None:
    takes, outcomes = defaultdict(list), defaultdict(Counter)
    for clip in miracl():
        takes[clip.text].append(clip)
    queries = [clip for own in takes.values() for clip in own[ENROLLED:]]
    for clip in (clip for own in takes.values() for clip in own[:ENROLLED]):
        if clip.language == "phrases":
            book.add(filmed(clip), clip.text, fps=RATE)
    for clip in queries:
        frames = filmed(clip)
        texts = {"file": read_whole(book, frames), "live": read_live(book, frames)}
        for way, text in texts.items():
            outcome = {"": "declined", clip.text: "right"}.get(text, "wrong")
            outcomes["in the book" if clip.language == "phrases" else "others", way][outcome] += 1
    for (kind, way), counts in outcomes.items():
        print(f"{kind}, {way}: {dict(counts)}")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(lipread.PhraseBook(Path(folder, "book.lipbook")))
