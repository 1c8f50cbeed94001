"""Find faces anywhere in a frame, with MediaPipe's two BlazeFace detectors."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from lipread.runtime import ASSETS, open_session
from lipread.video.frame import Frame, Region

# File, input side, and (cells per side, anchors per cell) of each output layer.
_DETECTORS = (
    ("detect_short.onnx", 128, ((16, 2), (8, 6))),
    ("detect_full.onnx", 192, ((48, 1),)),
)


def detect_faces(frame: Frame) -> Iterator[Region]:
    """Each detector's surest face, near range first. The step spans the face along its eyes."""
    for description in _DETECTORS:
        if face := _detector(*description).surest_face(frame):
            yield face


class _Detector:
    def __init__(self, name: str, side: int, layers: tuple[tuple[int, int], ...]) -> None:
        self.session = open_session((ASSETS / "face" / name).read_bytes())
        self.side = side
        anchors = []
        for cells, repeats in layers:
            ticks = ((np.arange(cells) + 0.5) / cells - 0.5) * side
            anchors.append(np.repeat(ticks + 1j * ticks[:, None], repeats))
        self.anchors = np.concatenate(anchors)

    def surest_face(self, frame: Frame) -> Region | None:
        view = Region(complex(*frame.size) / 2, max(frame.size) / self.side)
        image = frame.cut(view, (self.side, self.side)).transpose(2, 0, 1)[None]
        boxes, logits = self.session.run(None, {"image": image.astype(np.float32) / 127.5 - 1})
        best = logits.argmax()
        if logits[best] < 0:
            return None
        offset, size, left_eye, right_eye = boxes[best, :8].view(np.complex64)
        along_eyes = np.exp(1j * np.angle(right_eye - left_eye))
        return Region(
            complex(view.centre + view.step * (self.anchors[best] + offset)),
            complex(view.step * max(size.real, size.imag) * along_eyes),
        )


_detector = cache(_Detector)
