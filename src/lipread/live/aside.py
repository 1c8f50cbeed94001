"""Read on a thread of its own, so that a slow model does not keep the face from being followed."""

from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor

from lipread.face.utterances import MouthTrack

_MAX_WAITING = 3  # utterances. With more, following waits too, and the feed drops frames


def read_aside(tracks: Iterable[MouthTrack], read: Callable[[MouthTrack], None]) -> None:
    """In order. An early track is skipped if the next one comes before its turn.

    Tracks at rest are not read, but are a chance to raise what a reading has raised.
    """
    waiting, was_early, worker = deque[Future[None]](), False, ThreadPoolExecutor(1)
    try:
        for track in tracks:
            if not track.at_rest:
                if was_early and waiting and waiting[-1].cancel():
                    waiting.pop()
                waiting.append(worker.submit(read, track))
                was_early = track.is_early
            while waiting and (waiting[0].done() or len(waiting) > _MAX_WAITING):
                waiting.popleft().result()
        for reading in waiting:
            reading.result()
    finally:
        worker.shutdown(cancel_futures=True)
