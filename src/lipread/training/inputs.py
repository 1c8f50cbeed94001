"""What a network's trained part is given for a clip: crops, or its frozen backbone's features."""

import hashlib
import io
from functools import partial
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from numpy.random import Generator

from lipread.corpus.cache import cached
from lipread.face.crop import CropSpec
from lipread.parallel import Progress
from lipread.training.augment import plain_view, varied_view
from lipread.training.clips import TrainingClip, frames_in
from lipread.training.hardware import Hardware
from lipread.training.network import Network
from lipread.video.frame import Floats, Pixels

VARIED_VIEWS = 11  # of each clip, that a frozen backbone sees beside the plain one

_FRAMES_AT_ONCE = 32


def inputs_of(clip: TrainingClip, spec: CropSpec, random: Generator | None = None) -> Floats:
    """As in use, or with `random`, varied."""
    if clip.features:
        views = np.load(clip.features, mmap_mode="r")
        return np.array(views[random.integers(len(views)) if random else 0], np.float32)
    frames = frames_in(clip.stored)
    view = varied_view(frames, spec, random) if random else plain_view(frames, spec)
    return view.astype(np.float32)


def add_features(
    clips: list[TrainingClip], network: Network, views: int, hardware: Hardware, progress: Progress
) -> None:
    """The backbone sees each clip once, plain and in `views` variations, and the cache keeps it."""
    weights = {k: v.contiguous() for k, v in network.state_dict().items() if "backbone." in k}
    backbone = hashlib.sha256(safetensors.torch.save(weights)).hexdigest()
    network.to(hardware.device).eval()
    for clip in progress(clips, len(clips), "Describing"):
        assert isinstance(clip.stored, Path)
        clip.features = clip.stored.with_suffix(".features")
        if hardware.leads_machine:
            frames = frames_in(clip.stored)
            make = partial(_features, network, frames, views, hardware.device)
            clip.features.write_bytes(cached(make, frames.tobytes(), backbone, network.crop, views))
    hardware.fabric.barrier()


@torch.no_grad()
def _features(network: Network, frames: Pixels, views: int, device: torch.device) -> bytes:
    random = np.random.default_rng(int(frames.sum()))
    crops = [plain_view(frames, network.crop)]
    crops += [varied_view(frames, network.crop, random) for _ in range(views)]
    batches = torch.split(torch.from_numpy(np.concatenate(crops)), _FRAMES_AT_ONCE)
    features = torch.cat([network.features(batch[None].to(device))[0].cpu() for batch in batches])
    np.save(file := io.BytesIO(), features.view(len(crops), len(frames), -1).half().numpy())
    return file.getvalue()
