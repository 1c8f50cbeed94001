"""People: adding, naming, backing up, restoring and erasing them."""

from fastapi import APIRouter, Request, UploadFile
from fastapi.responses import Response

from lipread.app.downloads import download
from lipread.app.services import Shared, Someone, Text
from lipread.people.home import Person
from lipread.phrases.database import SUFFIX

router = APIRouter(prefix="/v1/people")


@router.get("")
def list_people(shared: Shared) -> list[dict[str, str]]:
    return sorted(map(_named, shared.home.everyone()), key=lambda each: each["name"].casefold())


@router.post("", status_code=201)
async def add_person(
    request: Request, shared: Shared, name: Text = "", backup: UploadFile | None = None
) -> dict[str, str]:
    home = shared.home
    return await shared.uploads.run(
        request, lambda: _named(home.restore(backup.file, name) if backup else home.add(name))
    )


@router.patch("/{id}")
def rename_person(person: Someone, shared: Shared, name: Text) -> dict[str, str]:
    shared.home.rename(person, name)
    return _named(person)


@router.delete("/{id}", status_code=204)
def erase_person(person: Someone, shared: Shared) -> None:
    shared.home.erase(person)
    shared.models.forget(person)


@router.get("/{id}/backup")
def back_up(person: Someone) -> Response:
    return download(person.book.export, SUFFIX, "application/vnd.sqlite3", name=person.name)


def _named(person: Person) -> dict[str, str]:
    return {"id": person.id, "name": person.name}
