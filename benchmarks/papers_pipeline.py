"""The pipeline that lipread is measured against: dlib on every frame, then LipSyncLite.

The weights are random, which changes nothing about the time. The paper's TensorFlow network is
rebuilt in PyTorch, layer for layer, with its 1,310,653 trainable parameters.
"""

from importlib.metadata import distribution
from pathlib import Path

import av
import cv2
import dlib
import numpy as np
import torch
from torch import Tensor

from lipread.training.networks.lipsynclite import LipSyncLite

_POINTS_FILE = "face_recognition_models/models/shape_predictor_68_face_landmarks.dat"
_CROP = (140, 46)


class PapersPipeline:
    def __init__(self) -> None:
        torch.set_num_threads(1)
        self.detector = dlib.get_frontal_face_detector()
        points_file = distribution("face_recognition_models").locate_file(_POINTS_FILE)
        self.predictor = dlib.shape_predictor(str(points_file))
        self.network = LipSyncLite(outputs=29).eval()

    def __call__(self, video: Path, upsample: int) -> Tensor:
        """`upsample` doubles the frame that many times before the detector sees it."""
        crops = []
        with av.open(video) as container:
            container.streams.video[0].thread_count = 1
            converter = av.video.reformatter.VideoReformatter()
            for frame in container.decode(video=0):
                rgb = np.ascontiguousarray(converter.reformat(frame, format="rgb24").to_ndarray())
                crops += [self._crop(rgb, face) for face in list(self.detector(rgb, upsample))[:1]]
        with torch.inference_mode():
            return self.network(torch.from_numpy(np.stack(crops))[None]).argmax(-1)

    def _crop(self, rgb: np.ndarray, face: dlib.rectangle) -> np.ndarray:
        points = np.array([(point.x, point.y) for point in self.predictor(rgb, face).parts()])
        width = 1.35 * np.linalg.norm(points[36:42].mean(0) - points[42:48].mean(0))
        size = round(width), round(width * _CROP[1] / _CROP[0])
        mouth = cv2.getRectSubPix(rgb, size, points[48:].mean(0).tolist())
        return cv2.resize(cv2.cvtColor(mouth, cv2.COLOR_RGB2GRAY), _CROP)
