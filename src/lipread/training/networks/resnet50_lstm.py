"""ResNet-50 on each frame and a BiLSTM, as in the study of Cebuano and Ilocano phrases."""

from pathlib import Path

import torch
from torch import Tensor, nn
from transformers import ResNetConfig, ResNetModel

from lipread.errors import ModelError
from lipread.face.crop import CropSpec
from lipread.training.network import Network, Recipe
from lipread.training.networks._layers import BiLstm, motion_of, muon_and_adam
from lipread.training.pretrained import load_pretrained

_IMAGENET_MEAN, _IMAGENET_SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_FEATURES = 2048
_DROPOUT = 0.3
_WEIGHT_DECAY = 0.1


class ResNet50Lstm(Network):
    crop = CropSpec(width=64, height=64, fps=24, span=1, drop=0.05, denoise=True)
    recipe = Recipe("characters", epochs=60, batch_size=8, rate=5e-3, augment=True, phrases=True)
    pretrained = "hf:microsoft/resnet-50"

    def __init__(self, outputs: int, width: float = 1.0) -> None:
        super().__init__(outputs, width)
        size = self.scaled(256)
        self.backbone = ResNetModel(ResNetConfig()).requires_grad_(False)  # its default has 50
        self.project = nn.Sequential(
            nn.Dropout(_DROPOUT), nn.Linear(_FEATURES, size), nn.LayerNorm(size), nn.ReLU()
        )
        self.time = nn.Sequential(BiLstm(size, size), nn.Dropout(_DROPOUT))
        self.output = nn.Linear(2 * size, outputs)

    def load_backbone(self, folder: Path) -> None:
        try:
            self.backbone.load_state_dict(load_pretrained(ResNetModel, folder).state_dict())
        except RuntimeError as error:
            raise ModelError(f"{folder}: not a ResNet-50") from error

    def optimizers(self) -> list[torch.optim.Optimizer]:
        return muon_and_adam(self, [self.project, self.time], _WEIGHT_DECAY)

    def features(self, crops: Tensor) -> Tensor:
        grey = crops.flatten(0, 1)[:, None] / 255
        mean, spread = (
            torch.tensor(levels, device=crops.device)[:, None, None]
            for levels in (_IMAGENET_MEAN, _IMAGENET_SPREAD)
        )
        pooled = self.backbone((grey - mean) / spread).pooler_output
        return torch.unflatten(pooled.flatten(1), 0, crops.shape[:2])  # (batch, time, 2048)

    def read(self, features: Tensor) -> Tensor:
        # Most of ImageNet's features describe the face, which holds still. The change is speech.
        x = motion_of(features.sqrt(), floor=1e-4)
        logits: Tensor = self.output(self.time(self.project(x)))
        return logits.float().log_softmax(-1)
