"""Real clips joined into one long video, or set side by side, against the same clips read singly.

python benchmarks/long_video.py MODEL GRID_MANIFEST CLIPS [MANIFEST TALKER]

The talker of the second manifest takes turns with the first's.
"""

import sys
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

import av
import cv2
import jiwer
import numpy as np
from filming import FPS, SIZE, Recording, pictures_of
from recordings import scored, spread

import lipread
from lipread.corpus.alignment import read_word_times
from lipread.corpus.manifest import Clip, read_manifest
from lipread.corpus.scoring import pool
from lipread.parallel import attempt_each

TIGHT = 2  # frames kept on each side of a sentence


class Shot(NamedTuple):
    frames: list[np.ndarray]
    starts: np.ndarray  # of the words, in seconds

    @classmethod
    def of(cls, clip: Clip, tight: bool = False) -> Shot:
        frames = [picture.to_ndarray(format="rgb24") for picture in pictures_of(clip.video)]
        times = np.array(read_word_times(clip.alignment, clip.words))
        first = max(round(times[0, 0] * FPS) - TIGHT, 0) if tight else 0
        last = round(times[-1, 1] * FPS) + TIGHT if tight else len(frames)
        return cls(frames[first:last], times[:, 0] - first / FPS)


Edit = Callable[[list[Clip]], Iterator[Shot]]


def with_pauses(clips: list[Clip]) -> Iterator[Shot]:
    for frames, starts in map(Shot.of, clips):
        yield Shot(frames + frames[-1:] * FPS, starts)


def end_to_end(clips: list[Clip]) -> Iterator[Shot]:
    return map(Shot.of, clips)


def with_the_silence_cut_out(clips: list[Clip]) -> Iterator[Shot]:
    return (Shot.of(clip, tight=True) for clip in clips)


def across_cuts(clips: list[Clip]) -> Iterator[Shot]:
    """The face has another size and place in each shot."""
    random = np.random.default_rng(0)
    for frames, starts in map(Shot.of, clips):
        zoom = random.uniform(0.9, 1.6)
        left, top = random.random(2) * ([854, 480] - zoom * np.array(SIZE))
        view = np.array([[zoom, 0, left], [0, zoom, top]])
        yield Shot([cv2.warpAffine(frame, view, (854, 480)) for frame in frames], starts)


def side_by_side(clips: list[Clip]) -> Iterator[Shot]:
    """Left and right take turns, and the listener holds the last frame of its own clip."""
    listener = Shot.of(clips[1]).frames[0]
    for index, (frames, starts) in enumerate(map(Shot.of, clips)):
        order = -1 if index % 2 else 1
        yield Shot([np.hstack([frame, listener][::order]) for frame in frames], starts)
        listener = frames[-1]


def film(edit: Edit, clips: list[Clip], stem: Path) -> tuple[Path, np.ndarray]:
    """The video, and when each word starts in it."""
    starts = []

    def frames() -> Iterator[av.VideoFrame]:
        count = 0
        for shot in edit(clips):
            starts.extend(shot.starts + count / FPS)
            count += len(shot.frames)
            yield from map(av.VideoFrame.from_ndarray, shot.frames)

    return Recording().write(frames(), stem), np.array(starts)


def compare(transcript: lipread.Transcript, clips: list[Clip], starts: np.ndarray) -> dict:
    """The WER, the words' median distance from their alignments, and each talker's face numbers."""
    words = [(word, segment.face) for segment in transcript.segments for word in segment.words]
    talkers = [clip.speaker for clip in clips for _ in clip.words]
    said = " ".join(word for clip in clips for word in clip.words)
    result = jiwer.process_words(said, " ".join(word.word for word, _ in words))
    right = [
        (chunk.ref_start_idx + offset, *words[chunk.hyp_start_idx + offset])
        for chunk in result.alignments[0]
        if chunk.type == "equal"
        for offset in range(chunk.ref_end_idx - chunk.ref_start_idx)
    ]
    return {
        "wer": result.wer,
        "lag": median(abs(word.start - starts[index]) for index, word, _ in right),
        "faces": Counter((talkers[index], face) for index, _, face in right),
    }


def main(model: str, manifest: str, count: str, others: str = "", talker: str = "") -> None:
    reader, clips = lipread.load_model(model), spread(read_manifest(Path(manifest)), int(count))
    cases = [(edit, clips) for edit in (with_pauses, end_to_end, with_the_silence_cut_out)]
    cases.append((across_cuts, clips))
    if others:
        theirs = [c for c in read_manifest(Path(others)) if c.speaker == talker]
        partners = spread(theirs, len(clips) // 2)
        dialogue = [clip for pair in zip(clips, partners, strict=False) for clip in pair]
        cases += [(side_by_side, dialogue), (across_cuts, dialogue)]

    def trial(case: tuple[Edit, list[Clip]]) -> str:
        edit, clips = case
        singly = pool(scored(reader, clip, clip.video) for clip in clips).wer
        with TemporaryDirectory() as folder:
            video, starts = film(edit, clips, Path(folder, "long"))
            wer, lag, faces = compare(reader.transcribe(video), clips, starts).values()
        return (
            f"{edit.__name__.replace('_', ' '):26} {wer:6.1%} (singly {singly:.1%}), "
            f"starts {lag * 1000:.0f} ms off, right words by talker and face: {dict(faces)}"
        )

    for line in attempt_each(trial, cases):
        print(line, flush=True)


if __name__ == "__main__":
    if len(sys.argv) not in (4, 6):
        sys.exit(__doc__)
    main(*sys.argv[1:])
