"""Read on a thread of its own, so that a slow model does not keep the face from being followed."""

from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from threading import Event

from lipread.face.utterances import MouthTrack
from lipread.parallel import POLL_INTERVAL, usable_cores, working

_MAX_WAITING = 3  # utterances. With more, following waits too, and the feed drops frames


def read_aside(tracks: Iterable[MouthTrack], read: Callable[[MouthTrack], None]) -> None:
    """In order. An early track is skipped if the next one comes before its turn.

    Tracks at rest are not read, but are a chance to raise what a reading has raised.
    """
    waiting, was_early, worker = deque[Future[None]](), False, ThreadPoolExecutor(1)
    abandoned = Event()

    def read_until_abandoned(track: MouthTrack) -> None:
        with working(usable_cores(), abandoned):
            read(track)

    try:
        for track in tracks:
            if not track.at_rest:
                if was_early and waiting and waiting[-1].cancel():
                    waiting.pop()
                waiting.append(worker.submit(read_until_abandoned, track))
                was_early = track.is_early
            while waiting and (waiting[0].done() or len(waiting) > _MAX_WAITING):
                _finish(waiting.popleft())
        for reading in waiting:
            _finish(reading)
    finally:
        abandoned.set()
        worker.shutdown(cancel_futures=True)


def _finish(reading: Future[None]) -> None:
    """Wait for a reading in a way that Ctrl-C can end, and raise what it raised."""
    while not reading.done():
        wait([reading], POLL_INTERVAL)
    reading.result()
