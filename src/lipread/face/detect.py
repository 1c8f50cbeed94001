"""Detect the faces in a square view of a frame, with MediaPipe's two BlazeFace networks."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from lipread.runtime import ASSETS, Session, open_session
from lipread.video.frame import Frame, Points, Region


class Detector(NamedTuple):
    file: str
    side: int  # of its input
    layers: tuple[tuple[int, int], ...]  # cells per side, and anchors per cell

    def __call__(self, frame: Frame, view: Region) -> Iterator[Region]:
        """The surest first. Each region's step spans all of it, a face's along its eyes."""
        session, anchors = _open(self)
        step = view.step / self.side
        image = frame.cut(Region(view.centre, step), (self.side, self.side)).transpose(2, 0, 1)
        boxes, logits = session.run(None, {"image": image[None].astype(np.float32) / 127.5 - 1})
        found: list[complex] = []
        for index in sorted(np.flatnonzero(logits >= 0), key=lambda index: -logits[index]):
            offset, size, left_eye, right_eye = boxes[index, :8].view(np.complex64)
            centre, width = complex(anchors[index] + offset), max(size.real, size.imag)
            if all(abs(centre - other) > width / 2 for other in found):
                found.append(centre)
                along_eyes = np.exp(1j * np.angle(right_eye - left_eye))
                yield Region(view.centre + step * centre, complex(step * width * along_eyes))


NEAR = Detector("detect_short.onnx", 128, ((16, 2), (8, 6)))  # for faces that fill much of the view
FAR = Detector("detect_full.onnx", 192, ((48, 1),))  # down to a fourteenth of it


@cache
def _open(detector: Detector) -> tuple[Session, Points]:
    anchors = []
    for cells, repeats in detector.layers:
        ticks = ((np.arange(cells) + 0.5) / cells - 0.5) * detector.side
        anchors.append(np.repeat(ticks + 1j * ticks[:, None], repeats))
    return open_session((ASSETS / "face" / detector.file).read_bytes()), np.concatenate(anchors)
