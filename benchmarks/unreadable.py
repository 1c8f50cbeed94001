"""What a model makes of pictures that get worse and worse, with its limits and without them.

python benchmarks/unreadable.py MODEL GRID_MANIFEST CLIPS
"""

import sys
from collections import Counter
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import cv2
import msgspec
import numpy as np
from filming import Recording, face_box, pictures_of
from recordings import lit, spread

import lipread
from lipread.corpus.manifest import Clip, read_manifest
from lipread.corpus.scoring import Score, score
from lipread.face.limits import Limits
from lipread.parallel import attempt_each

NO_LIMITS = Limits(min_face_width=0, max_turn=90, min_brightness=0, min_fps=0)


def turned(frames: list[av.VideoFrame], degrees: float) -> list[av.VideoFrame]:
    """Painted on an egg with a nose, which is then turned. It is a warp, not a real profile."""
    box, angle = face_box(frames[-1]), np.radians(degrees)
    y, x = np.indices((frames[0].height, frames[0].width), np.float32)
    across, down = (x - box["x"]) / (box["w"] / 2), (y - box["y"]) / (box["h"] / 2)
    depth = 1.1 * np.sqrt((1.1 - across**2 - (down / 1.6) ** 2).clip(0))
    depth += 0.4 * np.exp(-((across / 0.25) ** 2) - ((down - 0.1) / 0.25) ** 2)
    places = box["x"] + box["w"] / 2 * (across * np.cos(angle) + depth * np.sin(angle))
    sources = np.float32([np.interp(x[0], np.maximum.accumulate(row), x[0]) for row in places])
    pictures = (frame.to_ndarray(format="rgb24") for frame in frames)
    return [
        av.VideoFrame.from_ndarray(cv2.remap(p, sources, y, cv2.INTER_LINEAR)) for p in pictures
    ]


def shrunk(width: int) -> Recording:
    return Recording(f"scale=360*{width}/{{w}}:-2:flags=area pad=360:288:-1:-1:gray")


# Each is a recording, and the degrees by which the face is turned.
CASES = {
    **{f"face {width} px wide": (shrunk(width), 0) for width in (60, 50, 40, 30)},
    **{f"{fps} fps": (Recording(f"fps={fps}", rate=fps), 0) for fps in (12, 10, 8)},
    **{f"{gain:.0%} as bright": (Recording(lit(gain)), 0) for gain in (0.15, 0.1, 0.05)},
    **{f"turned {degrees} degrees": (Recording(), degrees) for degrees in (20, 30, 45, 60)},
}


def film(case: str, clip: Clip, stem: Path) -> Path:
    (recording, degrees), frames = CASES[case], pictures_of(clip.video)
    return recording.write(turned(frames, degrees) if degrees else frames, stem)


def trial(readers: list[lipread.Reader], case: str, clip: Clip) -> list[tuple[Score, str | None]]:
    results = []
    with TemporaryDirectory() as folder:
        video = film(case, clip, Path(folder, "video"))
        for reader in readers:
            try:
                transcript = reader.transcribe(video)
                read, failure = [word.word for word in transcript.words], transcript.failure
            except lipread.LipreadError as error:
                read, failure = [], str(error)
            results.append((score(" ".join(clip.words), " ".join(read)), failure))
    return results


def main(model: str, manifest: str, count: str) -> None:
    limited, free = lipread.load_model(model), lipread.load_model(model)
    free.model.config = msgspec.structs.replace(free.model.config, limits=NO_LIMITS)
    clips = spread(read_manifest(Path(manifest)), int(count))
    for case in CASES:
        results = zip(*attempt_each(partial(trial, [limited, free], case), clips), strict=True)
        for name, outcomes in zip([case, "  without limits"], results, strict=True):
            right = [word for each, _ in outcomes for word in each.right]
            reasons = Counter(failure[:40] for _, failure in outcomes if failure)
            print(f"{name:20} {sum(right):3} right {right.count(False):3} wrong {dict(reasons)}")


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
