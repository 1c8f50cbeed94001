"""Every failure as a response in the shape of OpenAI's errors."""

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from lipread import errors

_STATUSES: dict[type[errors.LipreadError], tuple[int, str]] = {
    errors.NotFoundError: (404, "not_found"),
    errors.TuningError: (409, "cannot_tune"),
    errors.TooLargeError: (413, "too_large"),
    errors.CameraError: (408, "no_picture"),
    errors.VideoError: (400, "bad_video"),
    errors.ModelError: (500, "bad_model"),
    errors.LipreadError: (400, "refused"),
}


class Problem(HTTPException):
    def __init__(
        self, status: int, code: str | None, message: str, param: str | None = None
    ) -> None:
        retry = {429: {"Retry-After": "1"}, 401: {"WWW-Authenticate": "Bearer"}}
        super().__init__(status, message, retry.get(status))
        self.code, self.param = code, param

    @classmethod
    def of(cls, error: Exception) -> Problem:
        match error:
            case Problem():
                return error
            case HTTPException():
                return cls(error.status_code, None, error.detail)
            case RequestValidationError():
                first = error.errors()[0]
                name = next(part for part in reversed(first["loc"]) if isinstance(part, str))
                return cls(400, "bad_parameter", f"{name}: {first['msg']}", name)
            case errors.EmptyBookError():
                return cls(409, "empty_book", error.cause)
            case errors.MissingBookError():
                return cls.of(errors.NoPersonError())
            case errors.PersonNameError():
                return cls(400, "refused", str(error), "name")
            case errors.StoreError():
                return cls(500, "storage", error.cause)
            case errors.LipreadError():
                status = next(v for kind, v in _STATUSES.items() if isinstance(error, kind))
                return cls(*status, str(error))
            case OSError(strerror=str()):
                return cls(
                    500, "storage", f"the server cannot use its disk: {errors.cause_of(error)}"
                )
        return cls(500, None, "lipread failed: its terminal shows why")

    @property
    def body(self) -> dict[str, str | None]:
        kind = "server_error" if self.status_code >= 500 else "invalid_request_error"
        return {"message": self.detail, "type": kind, "param": self.param, "code": self.code}

    def response(self) -> JSONResponse:
        return JSONResponse({"error": self.body}, self.status_code, self.headers)


def handle_problems(app: FastAPI) -> None:
    async def respond(request: Request, error: Exception) -> JSONResponse:
        return Problem.of(error).response()

    for kind in (HTTPException, RequestValidationError, errors.LipreadError, OSError, Exception):
        app.add_exception_handler(kind, respond)
