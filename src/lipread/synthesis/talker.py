"""Words to frames: each word's usual poses, run together as speech runs them together."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from pathlib import Path

import cv2
import numpy as np

from lipread.errors import LipreadError
from lipread.runtime import ASSETS
from lipread.synthesis.face import Face
from lipread.text import words_of
from lipread.video.encode import write_frames
from lipread.video.frame import Floats, Pixels

FPS = 25
OVERLAP = 2  # frames that each word's poses run on before its start and after its end
MAX_WORDS = 200
DEMO_SENTENCE = "place green with f seven soon"
BUNDLED_TALKER = ASSETS / "talker.npz"

_REST = 15  # frames, before and after speech
_SETTLING = 5  # frames between rest and speech


@dataclass(frozen=True)
class Talker:
    face: Face
    rest: Floats  # a pose
    words: dict[str, Floats]  # a pose for each frame

    @classmethod
    def load(cls, path: Path = BUNDLED_TALKER) -> Talker:
        with np.load(path) as stored:
            arrays = {k: v.astype(np.float32) if v.dtype == "f2" else v for k, v in stored.items()}
        face = Face(*(arrays.pop(field.name) for field in fields(Face)))
        return cls(
            face, arrays.pop("rest"), {k.removeprefix("word "): v for k, v in arrays.items()}
        )

    def save(self, path: Path) -> None:
        arrays = vars(self.face) | {f"word {word}": poses for word, poses in self.words.items()}
        arrays["appearance_modes"] = self.face.appearance_modes.astype(np.float16)
        np.savez_compressed(path, allow_pickle=False, rest=self.rest, **arrays)

    def say(self, text: str) -> Iterator[Pixels]:
        """RGB frames, FPS a second, each marked as synthetic."""
        return (_marked(self.face.draw(pose)) for pose in self.poses(text))

    def film(self, text: str, path: Path) -> None:
        runs = ((np.array([i / FPS]), frame[None]) for i, frame in enumerate(self.say(text)))
        write_frames(path, runs, FPS)

    def poses(self, text: str) -> Floats:
        words = words_of(text)
        if not 0 < len(words) <= MAX_WORDS:
            raise LipreadError(f"give 1 to {MAX_WORDS:,} words to say, not {len(words):,}")
        if unknown := [word for word in words if word not in self.words]:
            raise LipreadError(
                f"the face cannot say '{unknown[0]}'. Its words are: {' '.join(self.words)}"
            )
        speech = _run_together([self.words[word] for word in words])
        opening = np.linspace(self.rest, speech[0], _SETTLING, endpoint=False)
        closing = np.linspace(speech[-1], self.rest, _SETTLING + 1)[1:]
        rest = np.tile(self.rest, (_REST, 1))
        return np.concatenate([rest, opening, speech, closing, rest], dtype=np.float32)


def _marked(frame: Pixels) -> Pixels:
    cv2.putText(
        frame, "SYNTHETIC", (6, 16), cv2.FONT_HERSHEY_SIMPLEX, 0.4, (0, 0, 0), 1, cv2.LINE_AA
    )
    return frame


def _run_together(words: list[Floats]) -> Floats:
    """Each word fades into the next, over the frames that they share."""
    shared = 2 * OVERLAP
    fade = (np.sin((np.arange(shared) + 0.5) / shared * np.pi / 2) ** 2)[:, None]
    poses = list(words[0])
    for word in words[1:]:
        poses[-shared:] = [*(poses[-shared:] * (1 - fade) + word[:shared] * fade), *word[shared:]]
    return np.array(poses)
