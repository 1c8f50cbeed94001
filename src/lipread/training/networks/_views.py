"""Two views of an utterance that leave out as much of the talker and the camera as they can.

Each takes (batch, time, 48, 48) and gives one image a frame, with its channels last in memory.
"""

import torch
from torch import Tensor
from torch.nn import functional

LOOK_CHANNELS = 4
FLOW_CHANNELS = 6

_MEMORY = 6  # frames over which flow adds up to a displacement


def without_shading(crops: Tensor) -> Tensor:
    """Grey levels, less the utterance's shading and contrast."""
    mean = crops.mean(1, keepdim=True)
    x = crops - functional.avg_pool2d(functional.pad(mean, (6, 6, 6, 6), "replicate"), 13, stride=1)
    return x * (x.square().mean((1, 2, 3), keepdim=True) + 0.25).rsqrt()


def look(x: Tensor) -> Tensor:
    """Each frame with its neighbours and the utterance's mean."""
    if torch.is_autocast_enabled(x.device.type):  # stacking is slow, so do it on fewer bytes
        x = x.to(torch.get_autocast_dtype(x.device.type))
    padded = torch.cat([x[:, :1], x, x[:, -1:]], 1)
    views = [padded[:, :-2], x, padded[:, 2:], x.mean(1, keepdim=True).expand_as(x)]
    return _images(torch.stack(views, -1))


def flow(x: Tensor) -> Tensor:
    """Lucas-Kanade flow at 16 x 16 places: into the frame, out of it, and summed around it.

    Flow says where the skin went and not what it looks like, so it carries over to new faces.
    """
    with torch.autocast(x.device.type, enabled=False):
        halve = _gaussians(24, 0.8).to(x.device)
        window = _gaussians(16, 2.2).to(x.device) @ halve.T
        window = window / window.sum(1, keepdim=True)
        x = halve @ (x @ halve.T)
        x = torch.cat([x[:, :1], x, x[:, -1:]], 1)
        between = functional.pad((x[:, 1:] + x[:, :-1]) / 4, (1, 1, 1, 1), "replicate")
        dx = between[..., 1:-1, 2:] - between[..., 1:-1, :-2]
        dy = between[..., 2:, 1:-1] - between[..., :-2, 1:-1]
        dt = x[:, 1:] - x[:, :-1]
        xx, xy, yy, xt, yt = (
            window @ (a * b @ window.T)
            for a, b in ((dx, dx), (dx, dy), (dy, dy), (dx, dt), (dy, dt))
        )
        xx, yy = xx + 0.01, yy + 0.01  # bare skin shows no motion
        determinant = xx * yy - xy * xy
        steps = torch.stack(
            [(yy * xt - xy * yt) / determinant, (xx * yt - xy * xt) / determinant], -1
        )
        # Some talkers move their lips much more than others.
        steps = steps * 0.6 * (steps.square().mean((1, 2, 3, 4), keepdim=True) + 1e-3).rsqrt()
        edges = torch.arange(steps.shape[1], device=x.device)
        since = edges[:-1, None] + 0.5 - edges
        shift = (since.sign() * (-since.abs() / _MEMORY).exp() / 2) @ steps.flatten(2)
        views = torch.cat([steps[:, :-1], steps[:, 1:], shift.view_as(steps[:, 1:])], -1)
        return _images(views * (1 + views.abs()).rsqrt())


def _gaussians(count: int, width: float) -> Tensor:
    """A matrix that blurs 48 pixels down to `count`."""
    centres = (torch.arange(count) + 0.5) * 48 / count - 0.5
    return (-0.5 * ((torch.arange(48) - centres[:, None]) / width) ** 2).softmax(1)


def _images(views: Tensor) -> Tensor:
    return views.flatten(0, 1).permute(0, 3, 1, 2)
