"""What only the page asks for. These routes may change with it."""

import base64
from collections.abc import AsyncIterator
from contextlib import aclosing
from functools import cache

import msgspec
from fastapi import APIRouter, Request, UploadFile
from fastapi.responses import Response, StreamingResponse

from lipread.app.downloads import download
from lipread.app.intake import MAX_UPLOAD
from lipread.app.problems import Problem
from lipread.app.services import Mouth, Shared, Text
from lipread.app.workers import Tell
from lipread.errors import LipreadError
from lipread.face.crop import cut_crops
from lipread.face.footage import Footage
from lipread.face.utterances import MouthTrack
from lipread.reading.formats import Format, render
from lipread.reading.reader import Reader
from lipread.synthesis.talker import DEMO_SENTENCE, Talker
from lipread.video.encode import write_preview
from lipread.video.sheet import to_webp
from lipread.video.source import read_frames

_DOWNLOADS: tuple[Format, ...] = ("txt", "srt", "vtt")

router = APIRouter(prefix="/page")


@router.get("/limits")
async def limits() -> dict[str, int]:
    return {"upload": MAX_UPLOAD}


@router.get("/demo")
def demo() -> Response:
    return Response(_demo(), media_type="video/mp4")


@router.post("/preview")
async def preview(request: Request, shared: Shared, file: UploadFile) -> Response:
    def convert() -> Response:
        return download(
            lambda path: write_preview(path, read_frames(file.file)), ".mp4", "video/mp4"
        )

    return await shared.uploads.run(request, convert)


@router.post("/reading")
async def reading(shared: Shared, file: UploadFile, model: Text, mouth: Mouth = False) -> Response:
    """Lines of JSON: progress and the mouth's crops as they come, and then the result."""

    def work(tell: Tell) -> None:
        _read(shared.reader(model), Footage(file.file, mouth), tell)

    async def lines() -> AsyncIterator[bytes]:
        try:
            async with aclosing(shared.uploads.stream(work)) as stream:
                async for news in stream:
                    yield msgspec.json.encode(news) + b"\n"
        except (LipreadError, Problem) as error:
            yield msgspec.json.encode({"error": Problem.of(error).body}) + b"\n"

    return StreamingResponse(lines(), media_type="application/x-ndjson")


def _read(reader: Reader, footage: Footage, tell: Tell) -> None:
    spec, told = reader.model.config.crop, 0.0

    def tell_progress(share: float) -> None:
        nonlocal told
        if share - told >= 0.01:
            tell({"progress": (told := share)})

    def tell_crops(track: MouthTrack) -> None:
        times, frames = cut_crops(track, spec)
        sheet = base64.b64encode(to_webp(frames, 85).tobytes()).decode()
        place = {"face": track.face, "start": float(times[0]), "fps": spec.fps}
        tell({"crops": place | {"count": len(frames), "sheet": sheet}})

    footage.progress, footage.on_utterance = tell_progress, tell_crops
    transcript = reader.read(footage)
    several = footage.shows_several
    files = {kind: render(transcript, kind, name_faces=several) for kind in _DOWNLOADS}
    result = {"parts": transcript.parts, "failure": transcript.failure, "several": several}
    tell({"result": result | {"files": files}})


@cache
def _demo() -> bytes:
    return bytes(download(lambda path: Talker.load().film(DEMO_SENTENCE, path), ".mp4", "").body)
