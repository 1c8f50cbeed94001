import time
from threading import Thread
from urllib.parse import urlsplit

import httpx
from serving import bearer

from lipread.app.server import Server
from lipread.app.services import Services
from lipread.people.home import Home
from lipread.people.models import Models
from lipread.reading.reader import load_model


class Host:
    """The real server, on a thread and a port of its own."""

    def __init__(self, folder):
        self.folder, self.port, self._thread = folder, 0, None

    def start(self, models=(), **options):
        self.stop()
        home = Home(self.folder)
        self.services = Services(home, Models([*map(load_model, models)], home))
        self.server = Server(self.services, port=self.port, **options)
        address = urlsplit(self.server.urls[0])
        self.port, self.url = address.port, f"{address.scheme}://127.0.0.1:{address.port}/"
        self._thread = Thread(target=self.server.run, daemon=True)
        self._thread.start()
        return self

    def stop(self):
        if self._thread:
            self.server.stop()
            self._thread.join()
            self._thread = None

    def guest(self, **options):
        """A client that has no token."""
        return httpx.Client(base_url=self.url, timeout=120, trust_env=False, **options)

    def client(self, **options):
        return self.guest(headers=bearer(self.server.token), **options)


def refusal(response):
    """Its status and code, once its shape has been checked."""
    error = response.json()["error"]
    assert set(error) == {"message", "type", "param", "code"}
    assert error["message"]
    return response.status_code, error["code"]


def eventually(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not (result := condition()) and time.monotonic() < deadline:
        time.sleep(0.02)
    return result
