"""Work on several videos at once. Decoding, warping and inference all release the GIL."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar, copy_context
from queue import SimpleQueue
from threading import Event
from typing import Protocol, TypeVar

from lipread.errors import LipreadError

Item = TypeVar("Item")
Result = TypeVar("Result")

_cores = ContextVar("cores", default=0)
_abandoned = ContextVar[Event | None]("abandoned", default=None)


class Progress(Protocol):
    """Passes items on, and may show how many of the total have gone by."""

    def __call__(self, items: Iterable[Item], total: int, description: str) -> Iterable[Item]: ...


def quietly(items: Iterable[Item], total: int, description: str) -> Iterable[Item]:
    return items


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def own_cores() -> int:
    """This work's share of the cores."""
    return _cores.get() or usable_cores()


def attempt_each(
    work: Callable[[Item], Result], items: Sequence[Item], threads: int | None = None
) -> Iterator[Result | LipreadError]:
    """Each item's result in order, or the error that it raised."""
    for results in stream_each(lambda item: [work(item)], items, threads):
        yield from results


def stream_each(
    work: Callable[[Item], Iterable[Result]], items: Sequence[Item], threads: int | None = None
) -> Iterator[Iterator[Result | LipreadError]]:
    """For each item in order, its results as they come, ending in any error that it raised."""
    threads = threads or usable_cores()
    workers, abandoned = min(threads, len(items)), Event()

    def attempt(item: Item) -> Iterator[Result | LipreadError]:
        _cores.set(threads // workers)
        _abandoned.set(abandoned)
        try:
            yield from work(item)
        except LipreadError as error:
            yield error

    if workers <= 1:  # in the caller's thread, where Ctrl-C can break into a stalled read
        yield from (_in_own_context(attempt(item)) for item in items)
        return
    pending: deque[Iterator[Result | LipreadError]] = deque()
    pool = ThreadPoolExecutor(workers)
    try:
        for item in items:
            pending.append(_in_pool(attempt(item), pool))
            if len(pending) > 2 * workers:
                yield pending.popleft()
        yield from pending
    finally:
        abandoned.set()
        pool.shutdown(cancel_futures=True)


def stop_if_abandoned() -> None:
    """Long work calls this, so that Ctrl-C does not wait for it to finish."""
    if (abandoned := _abandoned.get()) and abandoned.is_set():
        raise LipreadError("interrupted")


def _in_own_context(results: Iterator[Result]) -> Iterator[Result]:
    context, boxed = copy_context(), zip(results)
    while box := context.run(next, boxed, None):
        yield box[0]


def _in_pool(results: Iterator[Result], pool: ThreadPoolExecutor) -> Iterator[Result]:
    """The work starts now, and what it gives waits until it is asked for."""
    queue: SimpleQueue[tuple[Result] | Future[None]] = SimpleQueue()

    def fill() -> None:
        for result in results:
            queue.put((result,))

    def drain() -> Iterator[Result]:
        while isinstance(box := queue.get(), tuple):
            yield box[0]
        box.result()

    pool.submit(fill).add_done_callback(queue.put)
    return drain()
