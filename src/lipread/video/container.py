"""Open a video file's container, through PyAV, and see what its header says."""

import re
from types import SimpleNamespace
from typing import Any, BinaryIO

import av
from av.container import InputContainer
from av.stream import Disposition

from lipread.errors import VideoError
from lipread.video.frame import MAX_SIDE, check_size

RESTART = 0.2  # seconds: a longer step back in time is where files were joined

_SIZE_LIMIT = {"max_pixels": str(MAX_SIDE**2)}  # FFmpeg checks it before it allocates a frame
_OWN_ZERO = {"mov", "matroska"}  # with MP4 and WebM: formats whose timestamps count from the start
_FASTEST_CAMERA = 2000  # frames a second
_TS_PACKETS = (188, 192, 204)  # bytes
_BLOCK_TRIMMINGS = 64  # bytes: a browser's recording has no index, and ends with its last block

type Packet = av.Packet[Any]


def open_container(file: BinaryIO) -> InputContainer:
    # FFmpeg gets the bytes alone, and no protocols: a name cannot pick the format, and a playlist
    # cannot make it open other files or the network.
    methods = ("read", "seek", "tell", "seekable")
    nameless = SimpleNamespace(**{m: getattr(file, m) for m in methods if hasattr(file, m)})
    options: dict[str, Any] = {
        "options": _SIZE_LIMIT,
        "container_options": {"protocol_whitelist": "none"},
    }
    try:
        container: InputContainer = av.open(nameless, "r", **options)
    except (av.FFmpegError, OSError) as error:
        raise VideoError("not a video file, or too damaged or cut short to open") from error
    return container


def format_of(container: InputContainer) -> str:
    """Return the first of FFmpeg's names for the format: "mov" for MP4, "matroska" for WebM."""
    return container.format.name.split(",")[0]


def video_stream(container: InputContainer) -> av.VideoStream:
    """Return the video track that a player shows: the default one, or else the first that moves."""
    videos = [s for s in container.streams.video if not s.disposition & Disposition.attached_pic]
    if not videos and container.streams.audio:
        raise VideoError("the file has sound but no video")
    if not videos:
        raise VideoError("not a video file")
    stream = max(videos, key=lambda video: (_is_default(video), video.frames != 1))
    if (decoder := stream.codec_context) is None:
        raise VideoError("the video's codec is not supported")
    check_size(decoder.width, decoder.height)
    decoder.options = dict(_SIZE_LIMIT)
    return stream


def sound_stream(container: InputContainer) -> av.AudioStream | None:
    """Return the sound track that a player plays: the default one, or else the first."""
    return max(container.streams.audio, key=_is_default, default=None)


def clock_origin(container: InputContainer, video: av.VideoStream) -> float | None:
    """Return the timestamp, in seconds, at which a player's clock shows 0, if the header tells.

    MP4 and Matroska files state it, and browsers keep to it. In other formats, such as MPEG-TS,
    timestamps start anywhere, and players count from the picture or the sound, whichever is first.
    """
    if format_of(container) in _OWN_ZERO:
        return 0.0
    starts = (
        float(stream.start_time * stream.time_base)
        for stream in (video, sound_stream(container))
        if stream is not None and stream.start_time is not None and stream.time_base
    )
    return min(starts, default=None)


def _is_default(stream: av.stream.Stream) -> bool:
    return bool(stream.disposition & Disposition.default)


def has_true_times(stream: av.VideoStream) -> bool:
    """Some programs stamp each frame one tick of a 90,000 Hz clock after the last."""
    seconds = (stream.duration or 0) * (stream.time_base or 0)
    return not (seconds and stream.frames > _FASTEST_CAMERA * seconds)


def declared_end(container: InputContainer, stream: av.VideoStream) -> float:
    """Of the video, on the file's own clock; 0 if the header does not say."""
    if tag := re.fullmatch(r"(\d+):(\d+):(\d+\.\d+)", stream.metadata.get("DURATION", "")):
        return int(tag[1]) * 3600 + int(tag[2]) * 60 + float(tag[3])  # Matroska and WebM
    # FFmpeg shortens an AVI's duration to fit the bytes that are left, but not its count of ticks.
    ticks = stream.frames if container.format.name == "avi" else stream.duration
    is_stated = stream.frames or "mp4" in container.format.name  # and not estimated
    if ticks and stream.time_base and is_stated:
        return float(((stream.start_time or 0) + ticks) * stream.time_base)
    return 0.0


def lacks_its_tail(container: InputContainer, last: Packet) -> bool:
    """For the formats in which FFmpeg drops a torn packet without a sign."""
    if (size := container.size or 0) <= 0:
        return False
    if container.format.name == "mpegts":
        return all(size % packet_size for packet_size in _TS_PACKETS)
    if container.duration is not None:
        return False
    if container.format.name == "asf":  # its duration is withheld if the header's size is wrong
        return True
    block = last.size + sum(side.data_size for side in last.iter_sidedata())
    unread = size - (last.pos or size) - block
    return "webm" in container.format.name and unread > _BLOCK_TRIMMINGS
