"""A person's phrase book."""

from collections import defaultdict
from typing import Annotated

from fastapi import APIRouter, Depends, Form, Request, UploadFile
from fastapi.responses import Response

from lipread.app.downloads import download
from lipread.app.services import Face, Mouth, Shared, Someone, Text
from lipread.phrases.phrase import Phrase
from lipread.phrases.review import OddTake, Twins
from lipread.phrases.starters import starter_lists
from lipread.video.sound import to_wav

router = APIRouter(prefix="/v1")

Record = dict[str, object]


@router.get("/starters")
def list_starters() -> list[Record]:
    return [
        {"name": name, "language": phrases[0].language, "phrases": [p.text for p in phrases]}
        for name, phrases in starter_lists().items()
    ]


@router.get("/people/{id}/phrases")
def list_phrases(person: Someone) -> list[Record]:
    takes, voiced = defaultdict(list), person.book.listing.voiced()
    for take in person.book.takes():
        takes[take.phrase].append(take.id)
    return [
        phrase._asdict() | {"takes": takes[phrase], "voice": phrase in voiced}
        for phrase in person.book.phrases()
    ]


@router.post("/people/{id}/phrases", status_code=204)
def add_phrases(person: Someone, text: Annotated[list[str], Form()], language: Text = "") -> None:
    person.book.listing.add([Phrase.of(line, language) for line in text])


async def _tag(request: Request) -> str | None:
    """An empty one clears the language, where FastAPI would take it for none."""
    tag = (await request.form()).get("tag")
    return tag if isinstance(tag, str) else None


@router.patch("/people/{id}/phrases")
def rename_phrase(
    person: Someone,
    text: str,
    to: Text,
    tag: Annotated[str | None, Depends(_tag)],
    language: str = "",
) -> Record:
    return person.book.rename(text, language, to=to, tag=tag)._asdict()


@router.delete("/people/{id}/phrases", status_code=204)
def remove_phrase(person: Someone, text: str, language: str = "") -> None:
    person.book.remove_phrase(text, language)


@router.post("/people/{id}/takes", status_code=201)
async def add_take(
    request: Request,
    shared: Shared,
    person: Someone,
    file: UploadFile,
    text: Text,
    language: Text = "",
    mouth: Mouth = False,
    face: Face = None,
) -> Record:
    added = await shared.uploads.run(
        request, lambda: person.book.add(file.file, text, language, mouth=mouth, face=face)
    )
    (take,) = added.takes + added.known
    news = {"new": bool(added.takes), "warnings": added.warnings}
    return {"take": take.id} | take.phrase._asdict() | news


@router.get("/people/{id}/takes/{take}")
def replay_take(person: Someone, take: int) -> Response:
    return download(lambda path: person.book.replay(take, path), ".mp4", "video/mp4")


@router.delete("/people/{id}/takes/{take}", status_code=204)
def remove_take(person: Someone, take: int) -> None:
    person.book.remove(take)


@router.get("/people/{id}/confusions")
async def list_confusions(request: Request, shared: Shared, person: Someone) -> Record:
    doubts = await shared.uploads.run(request, lambda: person.book.doubts())
    return {
        "pairs": [
            [phrase._asdict() for phrase in each] for each in doubts if isinstance(each, Twins)
        ],
        "odd_takes": [each.take.id for each in doubts if isinstance(each, OddTake)],
    }


@router.post("/people/{id}/readings")
async def read_phrase(
    request: Request,
    shared: Shared,
    person: Someone,
    file: UploadFile,
    mouth: Mouth = False,
    face: Face = None,
) -> Record:
    match = await shared.uploads.run(
        request, lambda: person.book.read(file.file, mouth=mouth, face=face)
    )
    return match.as_record()


@router.get("/people/{id}/voice")
def play_voice(person: Someone, text: str, language: str = "") -> Response:
    listing = person.book.listing
    return Response(listing.voice(listing.find(text, language)), media_type="audio/wav")


@router.put("/people/{id}/voice", status_code=204)
def record_voice(person: Someone, file: UploadFile, text: str, language: str = "") -> None:
    listing = person.book.listing
    listing.set_voice(listing.find(text, language), to_wav(file.file))


@router.delete("/people/{id}/voice", status_code=204)
def remove_voice(person: Someone, text: str, language: str = "") -> None:
    listing = person.book.listing
    listing.set_voice(listing.find(text, language), None)
