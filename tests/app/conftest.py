import pytest
from hosting import Host


@pytest.fixture
def host(tmp_path, monkeypatch):
    """A server with nobody in it, which a test may stop and start."""
    monkeypatch.delenv("LIPREAD_TOKEN", raising=False)
    host = Host(tmp_path / "home").start()
    yield host
    host.stop()


@pytest.fixture
def api(host):
    with host.client() as client:
        yield client


@pytest.fixture
def ana(api, book):
    """The API's path for someone who has the `book` fixture's takes."""
    restored = api.post("v1/people", data={"name": "Ana"}, files={"backup": book.read_bytes()})
    return f"v1/people/{restored.raise_for_status().json()['id']}"
