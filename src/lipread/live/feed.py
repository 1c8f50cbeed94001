"""Carry pictures from a camera to a reader that may be slower, without ever falling behind."""

import math
import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from threading import Condition, Thread

from lipread.errors import CameraError
from lipread.parallel import POLL_INTERVAL

PATIENCE = 10.0  # seconds without a picture

# In seconds. Stale pictures are first thinned, since a hole could hide part of a phrase.
_STALE, _THINNED, _HOPELESS = 0.3, 0.11, 1.0
_MAX_WAITING = 64


class Feed[Picture]:
    """One thread puts pictures in, and another iterates over those that are still fresh."""

    def __init__(self) -> None:
        self._waiting = deque[tuple[float, Picture]]()
        self._changed = Condition()
        self._is_closed = False
        self._failure: Exception | None = None
        self._given = -math.inf  # when the last picture to be read had come

    def put(self, picture: Picture) -> None:
        with self._changed:
            self._waiting.append((time.monotonic(), picture))
            self._drop_stale()
            self._changed.notify()

    def close(self, failure: Exception | None = None) -> None:
        """The reader gets what is waiting, and then the failure if there is one."""
        with self._changed:
            self._is_closed, self._failure = True, self._failure or failure
            self._changed.notify()

    @contextmanager
    def filled_from(self, camera: Iterable[Picture]) -> Iterator[Feed[Picture]]:
        def fill() -> None:
            try:
                for picture in camera:
                    if self._is_closed:
                        break
                    self.put(picture)
                self.close()
            except Exception as failure:
                self.close(failure)

        filler = Thread(target=fill, daemon=True)  # a camera that hangs cannot be interrupted
        filler.start()
        try:
            yield self
        finally:
            self.close()
            filler.join(1)

    def __iter__(self) -> Iterator[Picture]:
        while True:
            with self._changed:
                self._wait()
                self._drop_stale()
                if not self._waiting:
                    break
                self._given, picture = self._waiting.popleft()
            yield picture
        if self._failure:
            raise self._failure

    def _wait(self) -> None:
        deadline = time.monotonic() + PATIENCE
        while not self._changed.wait_for(lambda: self._waiting or self._is_closed, POLL_INTERVAL):
            if time.monotonic() > deadline:
                raise CameraError(f"the camera has sent no picture for {PATIENCE:g} s")

    def _drop_stale(self) -> None:
        while len(self._waiting) > 1 and self._can_spare_oldest():
            self._waiting.popleft()

    def _can_spare_oldest(self) -> bool:
        (came, _), (next_came, _) = self._waiting[0], self._waiting[1]
        waited = time.monotonic() - came
        if waited > _HOPELESS or len(self._waiting) > _MAX_WAITING:
            return True
        return waited > _STALE and next_came - self._given <= _THINNED
