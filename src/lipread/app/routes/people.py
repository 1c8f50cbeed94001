"""People: adding, naming, backing up, restoring and erasing them."""

from pathlib import Path

from fastapi import APIRouter, Request, UploadFile
from fastapi.responses import Response

from lipread.app.downloads import download
from lipread.app.services import Shared, Someone, Text, UndoKey
from lipread.people.home import Person
from lipread.phrases.database import SUFFIX
from lipread.phrases.export import export_book
from lipread.phrases.rescue import sound_part
from lipread.scratch import temporary_folder

router = APIRouter(prefix="/v1/people")


@router.get("")
def list_people(shared: Shared) -> list[dict[str, str]]:
    return sorted(map(_named, shared.home.everyone()), key=lambda each: each["name"].casefold())


@router.post("", status_code=201)
async def add_person(
    request: Request, shared: Shared, name: Text = "", backup: UploadFile | None = None
) -> dict[str, object]:
    def add() -> dict[str, object]:
        if not backup:
            return {**_named(shared.home.add(name))}
        person, left_out = shared.home.restore(backup.file, name)
        return {**_named(person), "left_out": left_out}

    return await shared.uploads.run(request, add)


@router.patch("/{id}")
def rename_person(person: Someone, shared: Shared, name: Text) -> dict[str, str]:
    shared.home.rename(person, name)
    return _named(person)


@router.delete("/{id}", status_code=204)
def erase_person(person: Someone, shared: Shared, undo: UndoKey = None) -> None:
    name, erased = person.name, shared.home.erase(person)
    shared.models.forget(person)
    shared.changes.hold(undo, lambda: shared.home.unerase(erased, name), erased.finish)


@router.get("/{id}/backup")
def back_up(person: Someone) -> Response:
    left_out = list[str]()

    def export(path: Path) -> None:
        left_out.extend(export_book(person.book_path, path, force=False).left_out)

    response = download(export, SUFFIX, "application/vnd.sqlite3", name=person.name)
    response.headers["Lipread-Left-Out"] = str(len(left_out))
    return response


@router.get("/{id}/damage")
def list_damage(person: Someone) -> dict[str, object]:
    with (
        temporary_folder() as scratch,
        sound_part(person.book_path, near=scratch / "copy") as (_, damage),
    ):
        takes = [each.take for each in damage if each.take]
        return {"takes": takes, "notes": [each.note for each in damage]}


def _named(person: Person) -> dict[str, str]:
    return {"id": person.id, "name": person.name}
