"""Work on several videos at once. Decoding, warping and inference all release the GIL."""

import os
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial
from itertools import chain
from queue import Empty, SimpleQueue
from threading import Event, Thread, local
from typing import Protocol

from lipread.errors import LipreadError

# The longest that the main thread waits at once. On Windows, Ctrl-C acts only when a wait ends.
POLL_INTERVAL = 0.1  # seconds

_PATIENCE = 2.0  # seconds for abandoned work to stop and tidy up

_worker = local()


class Progress(Protocol):
    """Passes items on, and may show how many of the total have gone by."""

    def __call__[Item](
        self, items: Iterable[Item], total: int, description: str
    ) -> Iterable[Item]: ...


def quietly[Item](items: Iterable[Item], total: int, description: str) -> Iterable[Item]:
    return items


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def own_cores() -> int:
    """This work's share of the cores."""
    return getattr(_worker, "cores", 0) or usable_cores()


def cores_for_each(items: int, threads: int | None) -> int:
    """The share of one of the items that are worked on at once."""
    return max((threads or usable_cores()) // max(items, 1), 1)


def attempt_each[Item, Result](
    work: Callable[[Item], Result], items: Sequence[Item], threads: int | None = None
) -> Iterator[Result | LipreadError]:
    """Each item's result in order, or the error that it raised."""
    with closing(stream_each(lambda item: [work(item)], items, threads)) as streams:
        yield from chain.from_iterable(streams)


def stream_each[Item, Result](
    work: Callable[[Item], Iterable[Result]], items: Sequence[Item], threads: int | None = None
) -> Generator[Iterator[Result | LipreadError]]:
    """For each item in order, its results as they come, ending in any error that it raised."""
    threads = threads or usable_cores()
    count, abandoned = min(threads, len(items)), Event()
    jobs = SimpleQueue[tuple[Item, _Outbox[Result]] | None]()

    def serve() -> None:
        with working(cores_for_each(count, threads), abandoned):
            while (job := jobs.get()) and not abandoned.is_set():
                job[1].fill(partial(work, job[0]))

    # Daemons, so that one stuck on a stalled pipe cannot keep the program from ending.
    workers = [Thread(target=serve, daemon=True) for _ in range(count)]
    pending: deque[_Outbox[Result]] = deque()
    try:
        for worker in workers:
            worker.start()
        for item in items:
            pending.append(_Outbox())
            jobs.put((item, pending[-1]))
            if len(pending) > 2 * count:
                yield iter(pending.popleft())
        yield from map(iter, pending)
    finally:
        abandoned.set()
        for _ in workers:
            jobs.put(None)
        deadline = time.monotonic() + _PATIENCE
        for worker in filter(Thread.is_alive, workers):
            worker.join(deadline - time.monotonic())


@contextmanager
def working(cores: int, abandoned: Event) -> Iterator[None]:
    """Gives this thread's work a share of the cores, and a signal to stop."""
    _worker.cores, _worker.abandoned = cores, abandoned
    try:
        yield
    finally:
        del _worker.cores, _worker.abandoned


def stop_if_abandoned() -> None:
    """Long work calls this, so that Ctrl-C does not wait for it to finish."""
    if hasattr(_worker, "abandoned") and _worker.abandoned.is_set():
        raise LipreadError("interrupted")


class _Outbox[Result]:
    """Carries one item's results from a worker to the caller."""

    def __init__(self) -> None:
        self._queue = SimpleQueue[tuple[Result | LipreadError] | BaseException | None]()

    def fill(self, work: Callable[[], Iterable[Result]]) -> None:
        try:
            for result in work():
                self._queue.put((result,))
        except LipreadError as error:
            self._queue.put((error,))
        except BaseException as error:
            self._queue.put(error)
        self._queue.put(None)

    def __iter__(self) -> Iterator[Result | LipreadError]:
        while (message := _take(self._queue)) is not None:
            if not isinstance(message, tuple):
                raise message
            yield message[0]


def _take[Item](queue: SimpleQueue[Item]) -> Item:
    """Return the queue's next item, waiting in a way that Ctrl-C can end."""
    while True:
        with suppress(Empty):
            return queue.get(timeout=POLL_INTERVAL)
