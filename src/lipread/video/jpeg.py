"""Single JPEG pictures, as a browser sends them from its camera, to frames."""

from collections.abc import Iterable, Iterator

import av

from lipread.errors import VideoError
from lipread.video.frame import Frame
from lipread.video.planes import Framer

MAX_PIXELS = 4096 * 2160


def decode_jpegs(pictures: Iterable[tuple[float, bytes]]) -> Iterator[Frame]:
    decoder, framer = av.CodecContext.create("mjpeg", "r"), Framer()
    decoder.options, decoder.thread_count = {"max_pixels": str(MAX_PIXELS)}, 1
    for time, jpeg in pictures:
        try:
            (picture,) = decoder.decode(av.Packet(jpeg))
        except av.FFmpegError, ValueError:
            raise VideoError(
                f"a frame is not a JPEG, is damaged, or has over {MAX_PIXELS:,} pixels"
            ) from None
        yield framer(picture, time, None)
