"""Run the reading on threads, so that the event loop never waits, and stop it if its asker goes."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event

from fastapi import Request

from lipread.parallel import stop_if_abandoned, usable_cores, working

Tell = Callable[[object], object]


class Workers:
    def __init__(self, count: int) -> None:
        self.count, self.busy = count, 0
        self._threads = ThreadPoolExecutor(count)

    async def run[Result](self, request: Request, work: Callable[[], Result]) -> Result:
        with self._started(work) as (result, abandoned):

            async def notice_leaving() -> None:
                while (await request.receive())["type"] != "http.disconnect":
                    pass
                abandoned.set()

            watcher = asyncio.create_task(notice_leaving())
            try:
                return await result
            finally:
                watcher.cancel()

    async def stream(self, work: Callable[[Tell], object]) -> AsyncGenerator[object]:
        """What the work tells, as it goes."""
        told, loop = asyncio.Queue[object](), asyncio.get_running_loop()

        def tell(news: object) -> None:
            stop_if_abandoned()
            loop.call_soon_threadsafe(told.put_nowait, news)

        with self._started(lambda: work(tell)) as (result, _):
            result.add_done_callback(told.put_nowait)
            while (news := await told.get()) is not result:
                yield news
            await result

    @contextmanager
    def _started[Result](
        self, work: Callable[[], Result]
    ) -> Iterator[tuple[asyncio.Future[Result], Event]]:
        abandoned = Event()

        def job() -> Result:
            with working(max(usable_cores() // max(self.busy, 1), 1), abandoned):
                return work()

        self.busy += 1
        result = asyncio.wrap_future(self._threads.submit(job))
        try:
            yield result, abandoned
        finally:
            self.busy -= 1
            abandoned.set()
            result.cancel()
