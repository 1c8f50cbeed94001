"""What the routes share, and the parameters that several of them take."""

from dataclasses import dataclass, field
from typing import Annotated

from fastapi import Depends, Form
from starlette.requests import HTTPConnection

from lipread.app.workers import Workers
from lipread.parallel import usable_cores
from lipread.people.home import Home, Person
from lipread.people.models import Models


@dataclass
class Services:
    home: Home
    models: Models
    # More threads than cores, so that a short request need not wait for long ones to end.
    uploads: Workers = field(default_factory=lambda: Workers(2 * usable_cores()))
    streams: Workers = field(default_factory=lambda: Workers(4 * usable_cores()))


async def _services(connection: HTTPConnection) -> Services:
    services: Services = connection.app.state.services
    return services


Shared = Annotated[Services, Depends(_services)]


def _person(id: str, shared: Shared) -> Person:
    return shared.home.person(id)


Someone = Annotated[Person, Depends(_person)]
Text = Annotated[str, Form()]
Mouth = Annotated[bool, Form()]
Face = Annotated[int | None, Form(ge=0)]
