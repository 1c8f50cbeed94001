"""Listen on an address. Any but loopback admits no guests, and has TLS unless that is off."""

import errno
import os
import re
import secrets
import socket
import ssl
from ipaddress import ip_address
from pathlib import Path

import ifaddr
import uvicorn

from lipread.app.access import Access
from lipread.app.application import create_app
from lipread.app.routes.live import MAX_MESSAGE
from lipread.app.services import Services
from lipread.errors import LipreadError, cause_of
from lipread.files import read_text, write_private

_TOKEN = re.compile(r"[\w.~-]{16,}", re.ASCII)
_GRACE = 2  # seconds for requests to end, once the server is told to stop


class Server:
    """Making one binds the port, so that `urls` work at once."""

    def __init__(
        self,
        services: Services,
        host: str = "127.0.0.1",
        port: int = 0,
        tls: bool | None = None,
        certificate: Path | None = None,
        key: Path | None = None,
    ) -> None:
        self._socket = _bind(host, port)
        address, port = self._socket.getsockname()[:2]
        is_local, folder = ip_address(address).is_loopback, services.home.folder
        shown = _own_addresses() if ip_address(address).is_unspecified else [host.lower()]
        machine = socket.gethostname().lower().removesuffix(".local")
        names = {"localhost", *shown} | (set() if is_local else {machine, f"{machine}.local"})
        chosen = os.environ.get("LIPREAD_TOKEN")
        self.token = _checked(chosen or _own_token(folder))
        access = Access(self.token, frozenset(names), admits_guests=is_local and not chosen)
        self.fingerprint = None
        if not certificate and (not is_local if tls is None else tls):
            from lipread.app.certificate import fingerprint, own_certificate

            certificate, key = own_certificate(folder, names | {"127.0.0.1"})
            self.fingerprint = fingerprint(certificate)
        self.is_exposed = not (is_local or certificate)
        scheme = "https" if certificate else "http"
        hosts = (f"[{name}]" if ":" in name else name for name in shown)
        self.urls = [f"{scheme}://{name}:{port}/?token={self.token}" for name in hosts]
        config = uvicorn.Config(
            create_app(services, access),
            ssl_certfile=certificate,
            ssl_keyfile=key,
            ws_max_size=MAX_MESSAGE,
            ws_per_message_deflate=False,  # JPEG is already compressed
            proxy_headers=False,
            access_log=False,  # addresses hold phrases and the token
            log_level="error",
            timeout_graceful_shutdown=_GRACE,
        )
        try:
            config.load()
        except OSError as error:
            self._socket.close()
            cause = "they do not match, or are not PEM" if isinstance(error, ssl.SSLError) else ""
            raise LipreadError(
                f"cannot use the certificate and key: {cause or cause_of(error)}"
            ) from error
        self._server = uvicorn.Server(config)

    def run(self) -> None:
        self._server.run([self._socket])

    def stop(self) -> None:
        self._server.should_exit = True


def _bind(host: str, port: int) -> socket.socket:
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        bound = socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise LipreadError(
                f"port {port} is in use: lipread may be running already, or choose another --port"
            ) from error
        cause = cause_of(error).partition(" (")[0] if isinstance(error, OSError) else "not a name"
        raise LipreadError(f"cannot listen on {host}: {cause}") from error
    # asyncio turns off Nagle's delay only for a socket that names its protocol.
    return socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP, bound.detach())


def _own_addresses() -> list[str]:
    """Those by which other devices may reach this machine."""
    found = (each.ip for adapter in ifaddr.get_adapters() for each in adapter.ips)
    outward = [ip for ip in found if isinstance(ip, str) and not ip_address(ip).is_loopback]
    return outward or ["localhost"]


def _own_token(folder: Path) -> str:
    """Made once and kept, so that a browser's cookie outlasts a restart."""
    if not (path := folder / "token").exists():
        write_private(path, secrets.token_hex(12).encode())
    return read_text(path, LipreadError).strip()


def _checked(token: str) -> str:
    if not _TOKEN.fullmatch(token):
        raise LipreadError("a token has at least 16 characters: letters, digits and . _ ~ -")
    return token
