"""A new network is one new file. This one is quick enough to test whole runs with."""

from torch import nn

from lipread.face.crop import CropSpec
from lipread.training.network import Network, Recipe


class Tiny(Network):
    crop = CropSpec(width=16, height=12, fps=25, span=1, drop=0)
    recipe = Recipe("words", epochs=3, batch_size=4, rate=1e-2, search="greedy")

    def __init__(self, outputs, width=1.0):
        super().__init__(outputs, width)
        self.time = nn.Sequential(
            nn.Conv1d(16 * 12, 64, 5, padding=2),
            nn.BatchNorm1d(64),
            nn.ReLU(),
            nn.Dropout(0.05),
            nn.Conv1d(64, 64, 5, padding=4, dilation=2),
            nn.ReLU(),
        )
        self.output = nn.Linear(64, outputs)

    def read(self, features):
        x = features.flatten(2).mT / 16
        x = self.time(x - x.mean(2, keepdim=True))
        return self.output(x.mT).float().log_softmax(-1)
