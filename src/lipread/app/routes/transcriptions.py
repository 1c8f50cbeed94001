"""OpenAI's protocol for transcriptions and models."""

import math
import zlib
from itertools import islice
from statistics import fmean
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Request, UploadFile
from fastapi.responses import JSONResponse, PlainTextResponse, Response

from lipread.app.problems import Problem
from lipread.app.services import Face, Mouth, Services, Shared, Text
from lipread.errors import NotFoundError
from lipread.face.footage import Footage
from lipread.people.home import Person
from lipread.reading.config import CONFIG_FILE
from lipread.reading.formats import Format, render
from lipread.reading.prompts import propose_prompts, word_columns
from lipread.reading.reader import Reader
from lipread.reading.transcript import Segment, Transcript

router = APIRouter(prefix="/v1")

Granularities = Annotated[
    list[Literal["word", "segment"]] | None, Form(alias="timestamp_granularities[]")
]


@router.get("/models")
def list_models(shared: Shared) -> dict[str, object]:
    models = [_described(shared, *pair) for pair in shared.models.owners().items()]
    return {"object": "list", "data": models}


@router.get("/models/{model}")
def show_model(model: str, shared: Shared) -> dict[str, object]:
    return _described(shared, model, shared.models.owners().get(model))


@router.post("/audio/transcriptions")
async def transcribe(
    request: Request,
    shared: Shared,
    file: UploadFile,
    model: Text,
    response_format: Annotated[
        Literal["json", "text", "srt", "vtt", "verbose_json"], Form()
    ] = "json",
    granularities: Granularities = None,
    language: Text = "",
    stream: Annotated[bool, Form()] = False,
    mouth: Mouth = False,
    face: Face = None,
) -> Response:
    if stream:
        raise Problem(400, "bad_parameter", "streaming is not offered: use /v1/live", "stream")
    if granularities and response_format != "verbose_json":
        message = "timestamps need the verbose_json format"
        raise Problem(400, "bad_parameter", message, "timestamp_granularities")
    footage = Footage(file.file, mouth, face=face)
    transcript = await shared.uploads.run(
        request, lambda: _reader(shared, model, language).read(footage)
    )
    if transcript.failure:
        raise Problem(422, "unreadable", f"nothing was read: {transcript.failure}", "file")
    if response_format == "json":
        return JSONResponse({"text": transcript.text})
    if response_format == "verbose_json":
        return JSONResponse(_verbose(transcript, with_words="word" in (granularities or [])))
    ours: Format = "txt" if response_format == "text" else response_format
    return PlainTextResponse(render(transcript, ours, name_faces=footage.shows_several))


def _reader(shared: Services, model: str, language: str = "") -> Reader:
    try:
        reader = shared.reader(model)
    except NotFoundError as error:
        raise Problem(404, "model_not_found", str(error), "model") from error
    own, asked = (
        tag.lower().split("-")[0] for tag in (reader.model.config.language or "", language)
    )
    if own and asked and own != asked:
        raise Problem(400, "bad_parameter", f"{model} reads {own}, not {language}", "language")
    return reader


def _described(shared: Services, id: str, owner: Person | None) -> dict[str, object]:
    model = _reader(shared, id).model
    words, ctc = list(model.config.words), model.config.ctc
    examples = propose_prompts(model.grammar, words) if words else iter(())
    return {
        "id": id,
        "object": "model",
        "created": int((model.folder / CONFIG_FILE).stat().st_mtime),
        "owned_by": owner.name if owner else "lipread",
        "person": owner and owner.id,
        "language": model.config.language,
        "words": words,
        "spells": bool(ctc and ctc.spells and not model.grammar),
        "columns": model.grammar and word_columns(model.grammar),
        "examples": list(dict.fromkeys(islice(examples, 3))),
    }


def _verbose(transcript: Transcript, with_words: bool) -> dict[str, object]:
    return {
        "task": "transcribe",
        "language": transcript.language or "",
        "duration": transcript.duration,
        "text": transcript.text,
        "segments": [_segment(*pair) for pair in enumerate(transcript.segments)],
        **({"words": [*map(vars, transcript.words)]} if with_words else {}),
        "unread": [*map(vars, transcript.unread)],
    }


def _segment(index: int, segment: Segment) -> dict[str, object]:
    text = segment.text.encode()
    log_probs = (math.log(max(word.probability, 1e-3)) for word in segment.words)
    return {
        "id": index,
        **{name: value for name, value in vars(segment).items() if name != "words"},
        "avg_logprob": round(fmean(log_probs), 3),
        "compression_ratio": round(len(text) / len(zlib.compress(text)), 3),
        # The protocol requires these, which lipread has no use for.
        **{"seek": 0, "tokens": [], "temperature": 0.0, "no_speech_prob": 0.0},
    }
