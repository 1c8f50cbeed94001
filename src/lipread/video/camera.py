"""A camera on this machine, as a stream of frames."""

import time
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from lipread.errors import CameraError, VideoError
from lipread.video.frame import Frame
from lipread.video.source import read_frames

_WANTED = {cv2.CAP_PROP_FRAME_WIDTH: 640, cv2.CAP_PROP_FRAME_HEIGHT: 480, cv2.CAP_PROP_FPS: 30}


def camera_frames(camera: str, fps: float = 25.0) -> Iterator[Frame]:
    """Of a camera's number or device, a pipe of video, or a file, which is played at its own pace.

    `fps` is for a pipe that gives no times.
    """
    try:
        if camera.isdecimal() or Path(camera).is_char_device():
            yield from _captured(int(camera) if camera.isdecimal() else camera)
        elif Path(camera).is_fifo():
            yield from read_frames(camera, fps)
        else:
            yield from _paced(read_frames(camera, fps))
    except VideoError as error:
        raise CameraError(f"camera {camera}: {error}") from error


def _captured(device: int | str) -> Iterator[Frame]:
    if isinstance(device, int) and device > 99:  # OpenCV takes the hundreds for a driver
        raise VideoError("cameras are numbered from 0 to 99")
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    capture = cv2.VideoCapture(device, cv2.CAP_ANY if isinstance(device, int) else cv2.CAP_V4L2)
    try:
        if not capture.isOpened():
            raise VideoError("it is not plugged in, is in use, or may not be used by this program")
        for setting, value in _WANTED.items():
            capture.set(setting, value)
        start = None
        while capture.grab():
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
