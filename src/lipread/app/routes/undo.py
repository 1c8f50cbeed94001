"""Taking back a change that was made with an undo key."""

from fastapi import APIRouter

from lipread.app.services import Shared

router = APIRouter(prefix="/v1")


@router.post("/undo/{key}", status_code=204)
def undo(key: str, shared: Shared) -> None:
    shared.changes.undo(key)
