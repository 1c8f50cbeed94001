import pytest
from helpers import write_manifest


@pytest.fixture(scope="session")
def shared_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def few(rows, tmp_path, shared_cache, monkeypatch):
    """Writes a manifest of some dev clips. All tests share their crops."""
    monkeypatch.setenv("LIPREAD_CACHE", str(shared_cache))

    def write(name, part, *more):
        return write_manifest(tmp_path / f"{name}.jsonl", [*rows("dev")[::6][part], *more])

    return write
