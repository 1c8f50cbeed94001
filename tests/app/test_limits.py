import http.client
import json
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from threading import Event

import pytest
from helpers import SENTENCE
from hosting import eventually, refusal

from lipread.app import intake
from lipread.parallel import stop_if_abandoned
from lipread.reading.reader import Reader

PATH = "v1/audio/transcriptions"
FORM = {"Content-Type": "multipart/form-data; boundary=b"}
FILE_START = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n'


@pytest.fixture
def upload(api, clip):
    def upload(content=None, **options):
        files = {"file": content or clip.read_bytes()}
        return api.post(PATH, data={"model": "grid"}, files=files, **options)

    return upload


def announce(host, size):
    """An upload of which only the headers have been sent."""
    connection = http.client.HTTPConnection("127.0.0.1", host.port, timeout=20)
    connection.request("POST", f"/{PATH}", headers=FORM | {"Content-Length": str(size)})
    return closing(connection)


def answer(connection):
    response = connection.getresponse()
    return response.status, json.load(response)["error"]["code"]


def test_too_large_an_upload_is_refused_before_it_is_sent(host):
    with announce(host, intake.MAX_UPLOAD + 1) as connection:
        assert answer(connection) == (413, "too_large")


def test_so_is_one_that_does_not_give_its_size(api, monkeypatch):
    monkeypatch.setattr(intake, "MAX_UPLOAD", 50_000)
    response = api.post(PATH, content=iter([FILE_START, *[bytes(10_000)] * 6]), headers=FORM)
    assert refusal(response) == (413, "too_large")


def test_an_upload_that_stalls_is_dropped(host, monkeypatch):
    monkeypatch.setattr(intake, "_STALL", 0.1)
    with announce(host, 1000) as connection:
        assert answer(connection) == (408, "stalled")


def test_forms_with_too_much_in_them_are_refused(api, ana):
    for text in (["a"] * (intake.MAX_FIELDS + 1), "a" * (intake.MAX_FIELD + 1)):
        assert refusal(api.post(f"{ana}/phrases", data={"text": text}))[0] == 400
    assert refusal(api.post(PATH, files=[("file", b"a"), ("file", b"b")]))[0] == 400
    assert refusal(api.post(PATH, content=b"--b\r\nbroken", headers=FORM))[0] == 400


def test_overload_gets_429_and_passes(host, api, upload):
    with ExitStack() as slow_clients:
        for _ in range(intake.MAX_UPLOADS):
            slow_clients.enter_context(announce(host, 1000))
        assert api.get("v1/models").is_success
        assert refusal(busy := upload(b"x")) == (429, "busy")
        assert busy.headers["Retry-After"] == "1"
    assert eventually(lambda: upload().is_success)


def test_reading_holds_up_nothing_else_and_stops_when_its_asker_leaves(
    host, api, upload, monkeypatch
):
    started, stopped = Event(), Event()

    def endless(self, footage):
        started.set()
        try:
            eventually(stop_if_abandoned)
        except BaseException:
            stopped.set()
            raise

    monkeypatch.setattr(Reader, "read", endless)
    with ThreadPoolExecutor() as asker:
        waiting = asker.submit(upload, timeout=1)
        assert started.wait(10)
        assert api.get("v1/models").is_success
        assert "timed out" in str(waiting.exception())
    assert stopped.wait(10)
    assert eventually(lambda: not host.services.uploads.busy)


def test_an_upload_is_gone_once_it_has_been_read(host, upload, clip, tmp_path, monkeypatch):
    spooled, make = [], tempfile.TemporaryFile
    monkeypatch.setattr(
        tempfile, "TemporaryFile", lambda **options: spooled.append(make(**options)) or spooled[-1]
    )
    earlier, padding = set(tmp_path.rglob("*")), bytes(2_000_000)  # too much to keep in memory
    assert upload(clip.read_bytes() + padding).json()["text"] == SENTENCE
    assert upload(padding).status_code == 400
    assert eventually(lambda: [file.closed for file in spooled] == [True, True])
    assert set(tmp_path.rglob("*")) == earlier
