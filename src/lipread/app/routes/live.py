"""The live WebSocket: a camera's JPEG frames in, and events out."""

import asyncio
import struct
from contextlib import aclosing, suppress
from typing import Annotated

import msgspec
from fastapi import APIRouter, WebSocket, WebSocketDisconnect
from fastapi.concurrency import run_in_threadpool
from msgspec import Meta, Struct

from lipread.app.problems import Problem
from lipread.app.services import Services, Shared
from lipread.app.workers import Tell
from lipread.errors import LipreadError
from lipread.face.utterances import PAUSE
from lipread.live.feed import Feed
from lipread.live.listeners import Listener, PhraseListener, SentenceListener
from lipread.live.watch import Watch
from lipread.video.jpeg import decode_jpegs

MAX_MESSAGE = 2_000_000  # bytes

_TIME = struct.Struct("<d")
_REFUSED, _TRY_LATER = 1008, 1013  # closing codes

router = APIRouter(prefix="/v1")


class Listen(Struct, tag="listen"):
    pause: Annotated[float, Meta(ge=PAUSE, le=5)] | None = None


class Rest(Struct, tag="rest"):
    pass


class End(Struct, tag="end"):
    pass


@router.websocket("/live")
async def live(
    socket: WebSocket, shared: Shared, model: str = "", person: str = "", read: bool = True
) -> None:
    await socket.accept()
    with suppress(WebSocketDisconnect):
        try:
            watch = Watch(await run_in_threadpool(_listener, shared, model, person, read))
            if shared.streams.busy >= shared.streams.count:
                raise Problem(429, "busy", f"{shared.streams.count} cameras are already being read")
            await _converse(socket, shared, watch)
        except (LipreadError, Problem) as error:
            problem = Problem.of(error)
            await socket.send_json({"type": "error", "error": problem.body})
            await socket.close(_TRY_LATER if problem.status_code == 429 else _REFUSED)
        else:
            await socket.close()


def _listener(shared: Services, model: str, person: str, read: bool) -> Listener:
    if model and person:
        raise LipreadError("give a model or a person, not both")
    if person or not read:
        return PhraseListener(shared.person(person).book if read else None)
    reader = shared.reader(model) if model else shared.models.default
    return SentenceListener(reader.for_live_use())


async def _converse(socket: WebSocket, shared: Services, watch: Watch) -> None:
    feed = Feed[tuple[float, bytes]]()

    def work(tell: Tell) -> None:
        watch.run(decode_jpegs(feed), tell)

    receiver = asyncio.create_task(_receive(socket, feed, watch))
    try:
        async with aclosing(shared.streams.stream(work)) as events:
            async for event in events:
                await socket.send_text(msgspec.json.encode(event).decode())
    finally:
        receiver.cancel()
        feed.close()


async def _receive(socket: WebSocket, feed: Feed[tuple[float, bytes]], watch: Watch) -> None:
    newest = -1.0
    try:
        while (message := await socket.receive())["type"] == "websocket.receive":
            if (frame := message.get("bytes")) is not None:
                feed.put((newest := _time_of(frame, after=newest), frame[_TIME.size :]))
                continue
            match msgspec.json.decode(message["text"], type=Listen | Rest | End):
                case Listen(pause):
                    watch.listen(pause)
                case Rest():
                    watch.rest(newest)
                case End():
                    return feed.close()
        feed.close(WebSocketDisconnect())
    except (msgspec.DecodeError, RecursionError) as error:
        feed.close(LipreadError(f"not a listen, rest or end message: {error}"))
    except LipreadError as error:
        feed.close(error)


def _time_of(frame: bytes, after: float) -> float:
    time: float = _TIME.unpack_from(frame)[0] if len(frame) > _TIME.size else -1
    if not max(after, 0) <= time < 1e10:
        raise LipreadError(
            "a frame is its time in seconds, as a little-endian float64 that never falls, "
            "and then a JPEG"
        )
    return time
