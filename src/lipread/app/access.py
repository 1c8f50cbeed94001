"""Who may reach the server: its own page and programs, but no other web site."""

import re
import secrets
from dataclasses import dataclass
from ipaddress import ip_address

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lipread.app.problems import Problem

_A_YEAR = 365 * 24 * 3600
# The routes that a guest may use. They show a guest only the models that belong to nobody.
_OPEN = re.compile(r"/|/(static|page|v1/models)/.*|/v1/(models|audio/transcriptions|live|starters)")
_HOST = re.compile(r"(?:\[(.+)\]|([^:]+))(?::\d+)?")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; media-src 'self' blob:; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


@dataclass(frozen=True)
class Access:
    token: str
    names: frozenset[str]  # that the Host header may give
    admits_guests: bool  # who have no token, to what concerns no person

    def is_guest(self, request: HTTPConnection) -> bool:
        bearer = request.headers.get("authorization", "").partition(" ")[2]
        return not any(map(self._is_token, [bearer, *request.cookies.values()]))

    def cookie(self, request: HTTPConnection) -> str:
        """The Set-Cookie header that keeps a browser signed in. Ports share cookies."""
        secure = "; Secure" if request.scope["scheme"] == "https" else ""
        name = f"lipread-token-{request.scope['server'][1]}"
        return f"{name}={self.token}; Max-Age={_A_YEAR}; Path=/; HttpOnly; SameSite=Lax{secure}"

    def refusal(self, request: HTTPConnection) -> Response | None:
        host = request.headers.get("host", "").lower()
        if not self._is_ours(host):
            message = "this server is not known by that name: use the address that it printed"
            return Problem(403, "wrong_host", message).response()
        if _is_from_elsewhere(request, host):
            return Problem(403, "wrong_origin", "another web site may not use lipread").response()
        if request.scope["path"] == "/" and self._is_token(request.query_params.get("token", "")):
            # The redirect takes the token out of the address bar.
            return RedirectResponse("/", 303, {"Set-Cookie": self.cookie(request)})
        is_open = self.admits_guests and _OPEN.fullmatch(request.scope["path"])
        return None if is_open or not self.is_guest(request) else needs_token().response()

    def _is_ours(self, host: str) -> bool:
        """Another site can point its own name at this machine, but cannot pose as an address."""
        name = (parts := _HOST.fullmatch(host)) and (parts[1] or parts[2])
        try:
            return ip_address(name or "").is_loopback or not self.admits_guests
        except ValueError:
            return name in self.names

    def _is_token(self, given: str) -> bool:
        return secrets.compare_digest(given.encode(), self.token.encode())


def needs_token() -> Problem:
    message = (
        "the token is missing or wrong: open the whole address that lipread printed, "
        "or send its token as 'Authorization: Bearer TOKEN'"
    )
    return Problem(401, "invalid_api_key", message)


def _is_from_elsewhere(request: HTTPConnection, host: str) -> bool:
    """A link to the page is all that another site may make."""
    scheme = "https" if request.scope["scheme"] in ("https", "wss") else "http"
    if request.headers.get("origin", f"{scheme}://{host}").lower() != f"{scheme}://{host}":
        return True
    is_link = request.scope["path"] == "/" and request.headers.get("sec-fetch-mode") == "navigate"
    return request.headers.get("sec-fetch-site") in ("cross-site", "same-site") and not is_link


@dataclass
class Guard:
    app: ASGIApp
    access: Access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = (
            None if scope["type"] == "lifespan" else self.access.refusal(HTTPConnection(scope))
        )
        if refusal and scope["type"] == "websocket":
            await send({"type": "websocket.close"})  # before the handshake, this is a 403
        else:
            await (refusal or self.app)(scope, receive, send_guarded)
