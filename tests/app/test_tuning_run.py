"""A tuning run is started once, ends with the server, and leaves word of how it ended."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import httpx
import pytest
from hosting import eventually
from serving import bearer, served

from lipread.people.tuning import Tuning

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it looks for processes in /proc")

# In every process that runs the tuner, tuning is a long wait.
ENDLESS = """
import os, sys, time, types
if "lipread.people.tuner" in sys.orig_argv:
    def wait(*arguments, **options):
        with open(os.environ["TUNER_PIDS"], "a") as file:
            print(os.getpid(), file=file)
        time.sleep(300)
    sys.modules["lipread.training.adapt"] = types.SimpleNamespace(Adaptation=wait)
"""


@pytest.fixture
def tuners(tmp_path, monkeypatch):
    """Gives the ids of the tuning processes that are alive."""
    (site := tmp_path / "site").mkdir()
    (site / "sitecustomize.py").write_text(ENDLESS)
    (pids := site / "pids").touch()
    monkeypatch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)
    monkeypatch.setenv("TUNER_PIDS", str(pids))

    def is_alive(pid):
        with suppress(OSError):
            return Path(f"/proc/{pid}/stat").read_text().split()[2] != "Z"

    return lambda: [pid for pid in pids.read_text().split() if is_alive(pid)]


def ready_to_tune(api, home):
    id = api.post("v1/people", data={"name": "Ana"}).json()["id"]
    path, tuning = f"v1/people/{id}/tuning", Tuning(home / "people" / id)
    for prompt in api.get(path).json()["prompts"][:10]:
        tuning._recording(prompt["text"]).parent.mkdir(exist_ok=True)
        tuning._recording(prompt["text"]).touch()
    return path


def test_starts_at_one_moment_make_one_run_which_a_stop_forgets(host, api, tuners):
    path = ready_to_tune(api, host.folder)
    with ThreadPoolExecutor(2) as pool:
        first, second = sorted(pool.map(api.post, [path] * 2), key=lambda sent: sent.status_code)
    assert (first.status_code, second.status_code) == (202, 409)
    assert "someone else" not in second.text
    assert len(eventually(tuners)) == 1
    api.delete(f"{path}/run")
    state = api.get(path).json()
    assert (tuners(), state["running"], state["outcome"]) == ([], False, None)


@pytest.mark.parametrize("how", ["terminate", "kill"])
def test_a_run_ends_with_the_server_which_says_so_when_it_is_back(host, tuners, how):
    host.stop()
    with served(host.folder) as (url, server, token):
        with httpx.Client(base_url=url, headers=bearer(token), trust_env=False, timeout=60) as api:
            path = ready_to_tune(api, host.folder)
            api.post(path).raise_for_status()
        assert eventually(tuners, 60)
        getattr(server, how)()
        assert eventually(lambda: not tuners())
    with host.start().client() as api:
        state = api.get(path).json()
    assert "stopped before tuning had finished" in state["outcome"]["refusal"]
    assert (state["running"], state["model"]) == (False, None)
    assert sum(prompt["recorded"] for prompt in state["prompts"]) == 10
    assert len(list((host.folder / "people").iterdir())) == 1
