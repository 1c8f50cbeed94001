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
from torch import Tensor, nn

PARAMETERS = 1_310_653

_POINTS_FILE = "face_recognition_models/models/shape_predictor_68_face_landmarks.dat"
_CROP = (140, 46)


class LipSyncLite(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.front = nn.Sequential(
            *_block(1, 32, (3, 5, 5)), *_block(32, 64, (3, 3, 3)), *_block(64, 96, (3, 3, 3))
        )
        encoders = [nn.TransformerEncoderLayer(256, 4, 512, batch_first=True) for _ in range(2)]
        self.back = nn.Sequential(nn.Linear(96, 256), *encoders, nn.Linear(256, 29))

    def forward(self, crops: Tensor) -> Tensor:
        return self.back(self.front(crops[None, None]).mean((3, 4)).transpose(1, 2))


def _block(inputs: int, outputs: int, kernel: tuple[int, int, int]) -> list[nn.Module]:
    convolution = nn.Conv3d(inputs, outputs, kernel, padding="same")
    return [convolution, nn.BatchNorm3d(outputs), nn.ReLU(), nn.MaxPool3d((1, 2, 2))]


class PapersPipeline:
    def __init__(self) -> None:
        torch.set_num_threads(1)
        self.detector = dlib.get_frontal_face_detector()
        points_file = distribution("face_recognition_models").locate_file(_POINTS_FILE)
        self.predictor = dlib.shape_predictor(str(points_file))
        self.network = LipSyncLite().eval()
        assert sum(parameter.numel() for parameter in self.network.parameters()) == PARAMETERS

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
            return self.network(torch.from_numpy(np.stack(crops)) / 255).argmax(-1)

    def _crop(self, rgb: np.ndarray, face: dlib.rectangle) -> np.ndarray:
        points = np.array([(point.x, point.y) for point in self.predictor(rgb, face).parts()])
        width = 1.35 * np.linalg.norm(points[36:42].mean(0) - points[42:48].mean(0))
        size = round(width), round(width * _CROP[1] / _CROP[0])
        mouth = cv2.getRectSubPix(rgb, size, points[48:].mean(0).tolist())
        return cv2.resize(cv2.cvtColor(mouth, cv2.COLOR_RGB2GRAY), _CROP)
