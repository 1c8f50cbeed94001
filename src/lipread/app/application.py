"""The routes, the page and the guards, put together."""

import mimetypes
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from importlib.metadata import version
from pathlib import Path
from tempfile import gettempdir

from fastapi import FastAPI, Request
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

from lipread.app.access import Access, Guard
from lipread.app.intake import MAX_FIELD, MAX_FIELDS, Intake
from lipread.app.problems import handle_problems
from lipread.app.routes import live, page, people, phrases, transcriptions, tuning, undo
from lipread.app.services import Services
from lipread.scratch import remove_abandoned

_PAGE = Path(__file__).parent / "page"


def create_app(services: Services, access: Access) -> FastAPI:
    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        remove_abandoned(Path(gettempdir()))
        with services.home.in_use(), closing(services.changes):
            yield

    app = FastAPI(
        title="lipread",
        version=version("lipread"),
        lifespan=lifespan,
        openapi_url=None,  # its viewers come from another site
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        form_limits={"max_files": 1, "max_fields": MAX_FIELDS, "max_part_size": MAX_FIELD},
    )
    app.state.services, app.state.access = services, access
    for routes in (transcriptions, people, phrases, tuning, undo, live, page):
        app.include_router(routes.router)

    @app.get("/")
    async def index(request: Request) -> FileResponse:
        """Each visit renews the cookie, so that a kiosk's never runs out."""
        renewal = {} if access.is_guest(request) else {"Set-Cookie": access.cookie(request)}
        return FileResponse(_PAGE / "index.html", headers=renewal)

    mimetypes.add_type("text/javascript", ".js")  # some Windows registries say otherwise
    app.mount("/static", StaticFiles(directory=_PAGE))
    handle_problems(app)
    app.add_middleware(Intake)
    app.add_middleware(Guard, access)
    return app
