"""CPU time for a warm 3 s clip, beside the papers' pipeline: both on one thread, in one run.

python benchmarks/clip_speed.py VIDEO...
"""

import sys
from functools import partial
from pathlib import Path

import cv2
from papers_pipeline import PapersPipeline
from timing import Work, median_cpu_seconds

import lipread
from lipread.video.source import read_frames


def main(videos: list[Path]) -> None:
    cv2.setNumThreads(1)
    papers = PapersPipeline()
    contenders: dict[str, Work] = {
        "decoding alone": lambda video: sum(1 for _ in read_frames(video)),
        "lipread": lipread.load_model().transcribe,
        "papers' pipeline": partial(papers, upsample=0),
        "the same, upsampled": partial(papers, upsample=1),  # face_recognition's default
    }
    times = median_cpu_seconds(contenders, videos)
    print(f"Median of {len(videos)} clips")
    for name, seconds in times.items():
        print(f"{name:24} {seconds * 1000:7.1f} ms {seconds / times['lipread']:6.2f}x")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main([Path(name) for name in sys.argv[1:]])
