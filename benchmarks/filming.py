"""Record real clips again, as another camera or program would have saved them."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import chain
from pathlib import Path

import av
import numpy as np

from lipread.face.footage import Footage

FPS = 25
SIZE = 360, 288
CAMERA_BITRATE = {"crf": "-1", "b": "15M", "maxrate": "15M", "bufsize": "15M"}

os.environ.setdefault("SVT_LOG", "1")  # the AV1 encoder's errors only

_CLOCK = Fraction(1, 90_000)
_GOOD_QUALITY = {
    "libx264": {"crf": "20", "preset": "superfast"},
    "libx265": {"crf": "20", "preset": "ultrafast", "x265-params": "log-level=none"},
    "libvpx": {"b": "1M", "deadline": "realtime", "cpu-used": "8"},
    "libvpx-vp9": {"b": "1M", "deadline": "realtime", "cpu-used": "8"},
    "libsvtav1": {"crf": "24", "preset": "11"},
}
_OLD_CODEC = {"qmin": "3", "qmax": "3"}


def pictures_of(video: Path) -> list[av.VideoFrame]:
    """A GRID clip's frames, all at the corpus's usual size."""
    with av.open(video) as container:
        frames = list(container.decode(video=0))
    fit = "scale={}:{}:force_original_aspect_ratio=decrease".format(*SIZE)
    return list(filtered(frames, " ".join([fit, "pad={}:{}:-1:-1".format(*SIZE), "setsar=1"])))


def filtered(frames: Iterable[av.VideoFrame], filters: str) -> Iterator[av.VideoFrame]:
    """Frames that come 25 a second, through FFmpeg filters with a space between each two."""
    first = next(frames := iter(frames))
    graph = av.filter.Graph()
    graph.threads = 1
    pictures = f"video_size={first.width}x{first.height}:pix_fmt={first.format.name}"
    source = graph.add("buffer", f"{pictures}:time_base=1/{FPS}:frame_rate={FPS}")
    steps = [graph.add(*step.split("=", 1)) for step in filters.split()]
    graph.link_nodes(source, *steps, graph.add("buffersink")).configure()
    for index, frame in enumerate(chain([first], frames, [None])):
        if frame:
            frame.pts, frame.duration, frame.time_base = index, 1, Fraction(1, FPS)
        graph.push(frame)
        try:
            while True:
                yield graph.pull()
        except av.BlockingIOError, av.EOFError:
            pass


def face_box(frame: av.VideoFrame) -> dict[str, float]:
    points = next(Footage([frame.to_ndarray(format="rgb24")]).sightings()).points
    (left, right), (top, bottom) = ((v.min(), v.max()) for v in (points.real, points.imag))
    return {"x": (left + right) / 2, "y": (top + bottom) / 2, "w": right - left, "h": bottom - top}


@dataclass(frozen=True)
class Recording:
    filters: str = ""  # may use {x}, {y}, {w} and {h}, the centre and size of a single clip's face
    suffix: str = ".mp4"  # "/.png" is a folder of such pictures
    codec: str = "libx264"
    pixels: str = "yuv420p"
    rate: int = FPS  # as the header gives it
    start: float = 0.0
    rotation: int = 0
    flipped: bool = False  # the rotation tag also mirrors
    cover_art: bool = False
    codec_options: Mapping[str, str] = field(default_factory=dict)
    muxer_options: Mapping[str, str] = field(default_factory=dict)
    damage: Callable[[bytes], bytes] | None = None

    def write(self, frames: Iterable[av.VideoFrame], stem: Path) -> Path:
        path = target = Path(f"{stem}{self.suffix}")
        if self.suffix.startswith("/"):
            stem.mkdir(exist_ok=True)
            path, target = stem, stem / f"%d{self.suffix[1:]}"
        filters = (
            self.filters.format(**face_box(frames[-1])) if "{" in self.filters else self.filters
        )
        frames = filtered(frames, f"{filters} format={self.pixels}")
        first = next(frames)
        with av.open(target, "w", options=dict(self.muxer_options)) as container:
            if self.cover_art:
                art = container.add_stream("mjpeg", width=64, height=64, pix_fmt="yuvj420p")
                art.disposition = av.stream.Disposition.attached_pic
            stream = self._add_stream(container, first)
            if self.cover_art:
                blank = av.VideoFrame.from_ndarray(np.zeros((64, 64, 3), np.uint8))
                container.mux([*art.encode(blank), *art.encode()])
            clock = stream.codec_context.time_base
            for frame in chain([first], frames):
                frame.pts, frame.time_base = round((frame.time + self.start) / clock), clock
                frame.pict_type, frame.duration = av.video.frame.PictureType.NONE, 0
                container.mux(stream.encode(frame))
            container.mux(stream.encode())
        if self.damage:
            path.write_bytes(self.damage(path.read_bytes()))
        return path

    def _add_stream(
        self, container: av.container.OutputContainer, like: av.VideoFrame
    ) -> av.VideoStream:
        options = _GOOD_QUALITY.get(self.codec, _OLD_CODEC) | dict(self.codec_options)
        stream = container.add_stream(self.codec, self.rate, options=options)
        encoder = stream.codec_context
        encoder.width, encoder.height, encoder.pix_fmt = like.width, like.height, self.pixels
        encoder.thread_count = 1
        any_times = self.codec in _GOOD_QUALITY and self.suffix != ".avi"
        encoder.time_base = _CLOCK if any_times else Fraction(1, self.rate)
        if self.rotation or self.flipped:
            stream.set_display_rotation(self.rotation, hflip=self.flipped)
        return stream
