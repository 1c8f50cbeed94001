import json
import shutil
import socket
import ssl
import stat
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from helpers import PHRASES
from hosting import eventually, refusal
from serving import served
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from lipread.app import browser
from lipread.app.certificate import own_certificate
from lipread.app.routes import people, phrases, tuning, undo
from lipread.errors import LipreadError

TOKEN = "a-token-of-some-length"


def handshake(host, name="127.0.0.1", tls=None, **headers):
    """The status with which the WebSocket answers. `name` is only put in the Host header."""
    address = f"{'wss' if tls else 'ws'}://{name}:{host.port}/v1/live"
    try:
        with (
            socket.create_connection(("127.0.0.1", host.port)) as link,
            connect(address, sock=link, ssl=tls, additional_headers=headers, proxy=None),
        ):
            return 101
    except InvalidStatus as error:
        return error.response.status_code


@pytest.mark.parametrize("name", ["localhost", "LOCALHOST", "127.0.0.1", "[::1]"])
def test_its_own_page_is_let_in(host, api, name):
    own = f"{name}:{host.port}"
    headers = {"Host": own, "Origin": f"http://{own}", "Sec-Fetch-Site": "same-origin"}
    assert api.get("v1/people", headers=headers).status_code == 200
    assert handshake(host, name, Origin=f"http://{own}") == 101


def test_a_name_that_another_site_points_here_is_refused(host, api):
    for name in ("rebound.example", "localhost.example", "127.0.0.1.example", "192.0.2.1"):
        for path in ("", "v1/people", "static/main.js"):
            assert refusal(api.get(path, headers={"Host": name})) == (403, "wrong_host")
        assert handshake(host, name) == 403


def test_another_site_can_only_link_to_the_page(host, api):
    for origin in ("https://site.example", "null", "http://127.0.0.1:1", "http://127.0.0.1"):
        sent = api.post("v1/people", data={"name": "Eve"}, headers={"Origin": origin})
        assert refusal(sent) == (403, "wrong_origin")
        assert handshake(host, Origin=origin) == 403
    link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"}
    assert refusal(api.get("v1/people", headers=link)) == (403, "wrong_origin")
    page = api.get("", headers=link)
    assert "frame-ancestors 'none'" in page.headers["Content-Security-Policy"]
    assert (page.status_code, api.get("v1/people").json()) == (200, [])


def test_a_guest_on_loopback_learns_nothing_about_people(host, api, ana, reader, clip):
    id = ana[-12:]
    shutil.copytree(reader.model.folder, host.folder / "people" / id / "model-0001")
    assert [model["id"] for model in api.get("v1/models").json()["data"]] == ["grid", f"tuned-{id}"]
    routes = [route for each in (people, phrases, tuning, undo) for route in each.router.routes]
    locked = (401, "invalid_api_key")
    with host.guest(headers={"Authorization": "Bearer unused"}) as guest:
        for route in routes:
            answer = guest.request(*route.methods, route.path.format(id=id, take=1, key="k" * 8))
            assert route.path == "/v1/starters" or refusal(answer) == locked

        def transcribe(model, path="v1/audio/transcriptions"):
            return guest.post(path, data={"model": model}, files={"file": clip.read_bytes()})

        assert transcribe("grid").json() == {"text": "bin blue at f two now"}
        assert [model["id"] for model in guest.get("v1/models").json()["data"]] == ["grid"]
        assert id not in transcribe("other").text
        for someone in (id, "0" * 12):  # the same answer, whether there is such a person or not
            model = f"tuned-{someone}"
            assert refusal(transcribe(model)) == locked
            assert refusal(guest.get(f"v1/models/{model}")) == locked
            assert transcribe(model, "page/reading").json()["error"]["code"] == locked[1]
            for query in (f"person={someone}", f"model={model}"):
                with connect(f"ws://127.0.0.1:{host.port}/v1/live?{query}", proxy=None) as live:
                    assert json.loads(live.recv())["error"]["code"] == locked[1]
    assert len(api.get(f"{ana}/phrases").json()) == len(PHRASES)


def test_the_printed_address_signs_a_browser_in_for_good(host):
    with host.guest() as kiosk:
        assert "Set-Cookie" not in kiosk.get("", params={"token": "wrong"}).headers
        assert kiosk.get(host.server.urls[0]).status_code == 303
        host.start()
        assert "Max-Age=31536000" in kiosk.get("").headers["Set-Cookie"]
        assert kiosk.get("v1/people").is_success


def test_the_browser_is_not_given_the_token_where_others_can_see_it(monkeypatch, tmp_path):
    opened, url = [], f"http://127.0.0.1:1/?token={TOKEN}"
    monkeypatch.setenv("DISPLAY", ":0")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr(browser.webbrowser, "open", opened.append)
    with browser.page_opened(url):
        (argument,) = eventually(lambda: opened)
        assert TOKEN not in argument
        assert url in Path(urlsplit(argument).path).read_text()
        assert [stat.S_IMODE(each.stat().st_mode) for each in tmp_path.iterdir()] == [0o700]
    assert not list(tmp_path.iterdir())


def test_any_other_bind_takes_a_token_and_tls_that_outlast_a_restart(host):
    token = host.start(host="0.0.0.0").server.token
    assert all(url.startswith("https") and url.endswith(token) for url in host.server.urls)
    tls = ssl.create_default_context(cafile=host.folder / "certificate.pem")
    for secret in ("token", "key.pem"):
        assert stat.S_IMODE((host.folder / secret).stat().st_mode) == 0o600
    host.start(host="0.0.0.0")
    with host.guest(verify=tls) as api:
        for wrong in ({}, {"Authorization": "Bearer x"}, {"Cookie": "lipread-token=x"}):
            assert refusal(api.get("v1/models", headers=wrong)) == (401, "invalid_api_key")
            assert handshake(host, tls=tls, **wrong) == 403
        bearer = {"Authorization": f"Bearer {token}"}
        assert api.get("v1/models", headers=bearer).status_code == 200
        assert handshake(host, tls=tls, **bearer) == 101
        assert api.get("v1/models", headers=bearer | {"Host": "site.example"}).status_code == 403
        assert api.get("", params={"token": "x"}).status_code == 401
        entry = api.get("", params={"token": token})
        assert (entry.status_code, entry.headers["Location"]) == (303, "/")
        assert all(flag in entry.headers["Set-Cookie"] for flag in ("HttpOnly", "Secure"))
        assert api.get("v1/models").status_code == 200


def test_the_token_can_be_chosen_but_not_turned_off(host, monkeypatch):
    monkeypatch.setenv("LIPREAD_TOKEN", "")
    assert host.start(host="0.0.0.0", tls=False).server.token
    assert host.server.is_exposed
    monkeypatch.setenv("LIPREAD_TOKEN", TOKEN)
    with host.start().guest() as api:
        assert api.get("v1/models").status_code == 401
        assert api.get("v1/models", headers={"Authorization": f"Bearer {TOKEN}"}).is_success
    monkeypatch.setenv("LIPREAD_TOKEN", "short")
    with pytest.raises(LipreadError, match="at least 16"):
        host.start()


def test_a_certificate_of_ones_own_is_used(host, tmp_path):
    certificate, key = own_certificate(tmp_path, ["127.0.0.1"])
    host.start(certificate=certificate, key=key)
    with host.client(verify=ssl.create_default_context(cafile=certificate)) as api:
        assert api.get("").is_success
    key.write_text("not a key")
    with pytest.raises(LipreadError, match="not PEM"):
        host.start(certificate=certificate, key=key)


def test_the_command_serves_on_loopback_and_names_a_taken_port(run, tmp_path):
    with served(tmp_path / "home") as (url, _, token):
        assert token == (tmp_path / "home" / "token").read_text()
        assert url.startswith("http://127.0.0.1:")
        port = url.rstrip("/").rpartition(":")[2]
        code, _, err = run("app", "--port", port, "--home", tmp_path / "home", "--no-browser")
    assert (code, f"port {port} is in use" in err) == (1, True)
