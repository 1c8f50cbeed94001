"""A camera on this machine, as a stream of frames."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np

from lipread.errors import CameraError, VideoError
from lipread.video.frame import Frame
from lipread.video.source import read_frames

_WANTED = {cv2.CAP_PROP_FRAME_WIDTH: 640, cv2.CAP_PROP_FRAME_HEIGHT: 480, cv2.CAP_PROP_FPS: 30}
_MAX_MISSES = 5  # grabs in a row. On macOS each gives up after 1 s, as while a camera wakes


def camera_frames(camera: str, fps: float = 25.0) -> Iterator[Frame]:
    """Return the frames of a camera's number or device, a pipe, or a file played at its own pace.

    A camera is opened by this call, and any thread may then read it. Call it on the main thread,
    where macOS can ask for permission. `fps` is for a pipe that gives no times.
    """

    def named(frames: Iterator[Frame]) -> Iterator[Frame]:
        with _errors_named(camera):
            yield from frames

    with _errors_named(camera):
        if camera.isdecimal() or Path(camera).is_char_device():
            return named(_captured(_open_capture(int(camera) if camera.isdecimal() else camera)))
        frames = read_frames(camera, fps)
        return named(frames if Path(camera).is_fifo() else _paced(frames))


@contextmanager
def _errors_named(camera: str) -> Iterator[None]:
    try:
        yield
    except VideoError as error:
        raise CameraError(f"camera {camera}: {error}") from error


def _open_capture(device: int | str) -> cv2.VideoCapture:
    if isinstance(device, int) and device > 99:  # OpenCV takes the hundreds for a driver
        raise VideoError("cameras are numbered from 0 to 99")
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    capture = cv2.VideoCapture(device, cv2.CAP_ANY if isinstance(device, int) else cv2.CAP_V4L2)
    if not capture.isOpened():  # OpenCV shows macOS's question, and does not wait for the answer
        raise VideoError(
            "it is not plugged in, is in use, or may not be used by this program. "
            "If the system asks for permission, give it and run this again"
        )
    for setting, value in _WANTED.items():
        capture.set(setting, value)
    return capture


def _captured(capture: cv2.VideoCapture) -> Iterator[Frame]:
    try:
        start = None
        while any(capture.grab() for _ in range(_MAX_MISSES)):
            now = time.perf_counter()
            start = start or now
            is_whole, picture = capture.retrieve()
            if is_whole:
                yield Frame(now - start, (np.asarray(cv2.cvtColor(picture, cv2.COLOR_BGR2RGB)),))
        raise VideoError("it sends no pictures" if start is None else "it stopped sending pictures")
    finally:
        capture.release()


def _paced(frames: Iterator[Frame]) -> Iterator[Frame]:
    start = None
    for frame in frames:
        start = start or time.perf_counter()
        time.sleep(max(start + frame.time - time.perf_counter(), 0))
        yield frame
