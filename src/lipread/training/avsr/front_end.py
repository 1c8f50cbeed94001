"""A ResNet-18 whose first layer also spans five frames. Attributes have the checkpoints' names."""

from torch import Tensor, nn
from torch.nn import functional as F

from lipread.reading.avsr import STACK


class FrontEnd(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        stem = nn.Conv3d(1, channels, (STACK, 7, 7), bias=False)
        self.frontend3D = nn.ModuleList([stem, nn.BatchNorm2d(channels)])
        self.trunk = nn.Sequential()
        for stage in range(4):
            wide = channels << stage
            blocks = _Block(max(wide // 2, channels), wide), _Block(wide, wide)
            self.trunk.add_module(f"layer{stage + 1}", nn.Sequential(*blocks))

    def forward(self, stacks: Tensor) -> Tensor:
        """(time, STACK, height, width) to (time, 8 * channels)."""
        stem, norm = self.frontend3D
        # With neighbouring frames as channels the convolution is 2D, which runs far faster.
        x = F.conv2d(stacks, stem.get_parameter("weight").flatten(1, 2), stride=2, padding=3)
        pictures: Tensor = self.trunk(F.max_pool2d(F.silu(norm(x)), 3, 2, 1))
        return pictures.mean((2, 3))


class _Block(nn.Module):
    """One that widens also halves the picture."""

    def __init__(self, narrow: int, wide: int) -> None:
        super().__init__()
        stride = wide // narrow
        self.conv1 = nn.Conv2d(narrow, wide, 3, stride, 1, bias=False)
        self.bn1 = nn.BatchNorm2d(wide)
        self.conv2 = nn.Conv2d(wide, wide, 3, 1, 1, bias=False)
        self.bn2 = nn.BatchNorm2d(wide)
        self.downsample = nn.Sequential()
        if stride > 1:
            self.downsample.append(nn.Conv2d(narrow, wide, 1, stride, bias=False))
            self.downsample.append(nn.BatchNorm2d(wide))

    def forward(self, x: Tensor) -> Tensor:
        return F.silu(self.bn2(self.conv2(F.silu(self.bn1(self.conv1(x))))) + self.downsample(x))
