"""Work on several videos at once. Decoding, warping and inference all release the GIL."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from threading import Event, local
from typing import Protocol, TypeVar

from lipread.errors import LipreadError

Item = TypeVar("Item")
Result = TypeVar("Result")

_worker = local()


class Progress(Protocol):
    """Passes items on, and may show how many of the total have gone by."""

    def __call__(self, items: Iterable[Item], total: int, description: str) -> Iterable[Item]: ...


def quietly(items: Iterable[Item], total: int, description: str) -> Iterable[Item]:
    return items


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def attempt_each(
    work: Callable[[Item], Result], items: Iterable[Item], threads: int | None = None
) -> Iterator[Result | LipreadError]:
    """Each item's result in order, or the error that it raised."""
    threads = threads or usable_cores()
    abandoned = Event()

    def attempt(item: Item) -> Result | LipreadError:
        _worker.abandoned = abandoned
        try:
            return work(item)
        except LipreadError as error:
            return error

    pending: deque[Future[Result | LipreadError]] = deque()
    pool = ThreadPoolExecutor(threads)
    try:
        for item in items:
            pending.append(pool.submit(attempt, item))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        abandoned.set()
        pool.shutdown(cancel_futures=True)


def stop_if_abandoned() -> None:
    """Long work calls this, so that Ctrl-C does not wait for it to finish."""
    if hasattr(_worker, "abandoned") and _worker.abandoned.is_set():
        raise LipreadError("interrupted")
