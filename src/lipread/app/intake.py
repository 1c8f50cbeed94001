"""Limits on what requests bring, which hold before a body is read. All bodies are forms."""

import asyncio

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lipread.app.problems import Problem

MAX_UPLOAD = 1_000_000_000  # bytes
MAX_UPLOADS = 16  # at once, arriving or waiting or being read
MAX_FIELDS, MAX_FIELD = 1010, 16_384  # bytes

_STALL = 30  # seconds


class Intake:
    def __init__(self, app: ASGIApp) -> None:
        self._app, self._uploads = app, 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        headers = Headers(scope=scope)
        is_upload = "multipart" in headers.get("content-type", "").lower()
        if int(headers.get("content-length", 0)) > MAX_UPLOAD:
            return await _too_large().response()(scope, receive, send)
        if is_upload and self._uploads >= MAX_UPLOADS:
            message = f"the server is busy with {MAX_UPLOADS} uploads: try again in a moment"
            return await Problem(429, "busy", message).response()(scope, receive, send)
        self._uploads += is_upload
        try:
            await self._app(scope, _limited(receive), send)
        finally:
            self._uploads -= is_upload


def _limited(receive: Receive) -> Receive:
    size, is_whole = 0, False

    async def limited() -> Message:
        nonlocal size, is_whole
        try:
            async with asyncio.timeout(None if is_whole else _STALL):
                message = await receive()
        except TimeoutError:
            raise Problem(408, "stalled", f"the upload stalled for {_STALL} s") from None
        size, is_whole = size + len(message.get("body", b"")), not message.get("more_body")
        if size > MAX_UPLOAD:
            raise _too_large()
        return message

    return limited


def _too_large() -> Problem:
    return Problem(413, "too_large", f"an upload has at most {MAX_UPLOAD // 10**6:,} MB")
