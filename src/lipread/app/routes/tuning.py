"""Tuning a model to a person's face."""

import msgspec
from fastapi import APIRouter, Request, UploadFile

from lipread.app.services import Shared, Someone, SomeoneAtOnce, Text, UndoKey
from lipread.people.tuning import ADVISED, ENOUGH, can_tune

router = APIRouter(prefix="/v1/people/{id}/tuning")


@router.get("")
def show_tuning(person: SomeoneAtOnce, shared: Shared) -> dict[str, object]:
    tuning, is_running = person.tuning, person.tuning.is_running
    prompts = tuning.prompts(shared.models.to_tune_for(person))
    return {
        "installed": can_tune(),
        "prompts": [{"text": text, "recorded": done} for text, done in prompts.items()],
        "enough": min(ENOUGH, len(prompts)),
        "advised": min(ADVISED, len(prompts)),
        "running": is_running,
        "outcome": msgspec.to_builtins(tuning.outcome),
        "model": shared.models.id_for(person),
    }


@router.post("/recordings", status_code=204)
async def record_sentence(
    request: Request, shared: Shared, person: Someone, file: UploadFile, text: Text
) -> None:
    def record() -> None:
        person.tuning.record(shared.models.to_tune_for(person), text, file.file)

    await shared.uploads.run(request, record)


@router.post("", status_code=202)
def start_tuning(person: Someone, shared: Shared) -> dict[str, object]:
    person.tuning.start(shared.models.to_tune_for(person))
    return show_tuning(person, shared)


@router.delete("/run", status_code=204)
def stop_tuning(person: SomeoneAtOnce) -> None:
    person.tuning.stop()


@router.delete("", status_code=204)
def erase_tuning(person: Someone, shared: Shared, undo: UndoKey = None) -> None:
    id, erased = person.id, person.tuning.erase()
    shared.models.forget(person)
    shared.changes.hold(undo, lambda: shared.person(id).tuning.unerase(erased), erased.finish)
