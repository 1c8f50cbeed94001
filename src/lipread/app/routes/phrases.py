"""A person's phrase book."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Annotated

from fastapi import APIRouter, Depends, Form, Request, UploadFile
from fastapi.responses import Response

from lipread.app.downloads import download
from lipread.app.services import Face, Mouth, Shared, Someone, Text, UndoKey
from lipread.phrases.book import PhraseBook
from lipread.phrases.phrase import Phrase
from lipread.phrases.review import OddTake, Twins
from lipread.phrases.starters import starter_lists
from lipread.phrases.voice import voice_from

router = APIRouter(prefix="/v1")

Record = dict[str, object]
_Editor = Callable[..., AbstractContextManager[PhraseBook]]


async def _editor(person: Someone, shared: Shared, undo: UndoKey = None) -> _Editor:
    @contextmanager
    def editing(*texts: str) -> Iterator[PhraseBook]:
        """The person's book, for a change to these phrases that any undo key takes back."""
        if not undo:
            yield person.book
            return
        with person.book.undoable(*texts) as take_back:
            yield person.book
        shared.changes.hold(undo, take_back)

    return editing


Editing = Annotated[_Editor, Depends(_editor)]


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
def add_phrases(editing: Editing, text: Annotated[list[str], Form()], language: Text = "") -> None:
    with editing(*text) as book:
        book.listing.add([Phrase.of(line, language) for line in text])


async def _tag(request: Request) -> str | None:
    """An empty one clears the language, where FastAPI would take it for none."""
    tag = (await request.form()).get("tag")
    return tag if isinstance(tag, str) else None


@router.patch("/people/{id}/phrases")
def rename_phrase(
    editing: Editing,
    text: str,
    to: Text,
    tag: Annotated[str | None, Depends(_tag)],
    language: str = "",
) -> Record:
    with editing(text, to) as book:
        renamed = book.rename(text, language, to=to, tag=tag)
    return renamed._asdict() | {"note": renamed.note}


@router.delete("/people/{id}/phrases", status_code=204)
def remove_phrase(editing: Editing, text: str, language: str = "") -> None:
    with editing(text) as book:
        book.remove_phrase(text, language)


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
    create: Annotated[bool, Form()] = True,
) -> Record:
    added = await shared.uploads.run(
        request,
        lambda: person.book.add(file.file, text, language, mouth=mouth, face=face, create=create),
    )
    (take,) = added.takes + added.known
    news = {"new": bool(added.takes), "warnings": added.warnings}
    return {"take": take.id} | take.phrase._asdict() | news


@router.get("/people/{id}/takes/{take}")
def replay_take(person: Someone, take: int) -> Response:
    return download(lambda path: person.book.replay(take, path), ".mp4", "video/mp4")


@router.delete("/people/{id}/takes/{take}", status_code=204)
def remove_take(person: Someone, editing: Editing, take: int) -> None:
    with editing(*(entry.phrase.text for entry in person.book.takes() if entry.id == take)) as book:
        book.remove(take)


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
def record_voice(editing: Editing, file: UploadFile, text: str, language: str = "") -> None:
    with editing(text) as book:
        book.listing.set_voice(book.listing.find(text, language), voice_from(file.file))


@router.delete("/people/{id}/voice", status_code=204)
def remove_voice(editing: Editing, text: str, language: str = "") -> None:
    with editing(text) as book:
        book.listing.set_voice(book.listing.find(text, language), None)
