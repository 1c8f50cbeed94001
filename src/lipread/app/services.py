"""What the routes share, and the parameters that several of them take."""

from asyncio import Semaphore
from collections.abc import AsyncIterator
from dataclasses import dataclass, field, replace
from typing import Annotated
from weakref import WeakKeyDictionary

from fastapi import Depends, Form, Query
from starlette.requests import HTTPConnection

from lipread.app.access import needs_token
from lipread.app.undo import UndoLog
from lipread.app.workers import Workers
from lipread.parallel import usable_cores
from lipread.people.home import Home, Person
from lipread.people.models import Models
from lipread.reading.reader import Reader

_MAX_TURNS = 8  # of the 40 threads on which FastAPI runs plain routes


@dataclass
class Services:
    home: Home
    models: Models
    # More threads than cores, so that a short request need not wait for long ones to end.
    uploads: Workers = field(default_factory=lambda: Workers(2 * max(usable_cores(), 2)))
    streams: Workers = field(default_factory=lambda: Workers(4 * usable_cores()))
    changes: UndoLog = field(default_factory=UndoLog)
    turns: WeakKeyDictionary[Person, Semaphore] = field(default_factory=WeakKeyDictionary)
    for_guest: bool = False  # who has no token

    def person(self, id: str) -> Person:
        if self.for_guest:
            raise needs_token()
        return self.home.person(id)

    def reader(self, model: str) -> Reader:
        if self.for_guest and self.models.is_personal(model):
            raise needs_token()
        return self.models.reader(model)


async def _services(connection: HTTPConnection) -> Services:
    services: Services = connection.app.state.services
    if connection.app.state.access.is_guest(connection):
        return replace(services, models=services.models.shared_only(), for_guest=True)
    return services


Shared = Annotated[Services, Depends(_services)]


def _person(id: str, shared: Shared) -> Person:
    return shared.person(id)


SomeoneAtOnce = Annotated[Person, Depends(_person)]  # for a route that never waits for their book


async def _person_in_turn(person: SomeoneAtOnce, shared: Shared) -> AsyncIterator[Person]:
    """Yield the person once few of their requests are under way, so no book takes every thread."""
    turns = Semaphore(min(shared.uploads.count // 2, _MAX_TURNS))
    async with shared.turns.setdefault(person, turns):
        yield person


Someone = Annotated[Person, Depends(_person_in_turn, scope="function")]
UndoKey = Annotated[str | None, Query(pattern=r"^[A-Za-z0-9_-]{8,64}$")]
Text = Annotated[str, Form()]
Mouth = Annotated[bool, Form()]
Face = Annotated[int | None, Form(ge=0)]
