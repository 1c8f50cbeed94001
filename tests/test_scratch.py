"""A killed command leaves nothing behind for long, and nothing else is taken for its litter."""

import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest

from lipread.corpus.listing import contents
from lipread.scratch import PREFIX, remove_abandoned, temporary_folder

# An export that stalls after its first video.
STALLED = """
import time
from lipread import cli
from lipread.phrases import export

export.sha256_of = lambda path: print(flush=True) or time.sleep(60)
cli.main()
"""


@contextmanager
def stalled_export(book, folder):
    command = [sys.executable, "-c", STALLED, "phrases", "export", book, "--out", folder]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        assert list(folder.rglob("*.mp4"))
        yield process


def test_the_next_command_removes_what_a_killed_one_left(run, book, tmp_path):
    with stalled_export(book, folder := tmp_path / "out") as process:
        remove_abandoned(folder)
        assert list(folder.rglob("*.mp4"))  # it is still at work
        process.kill()
    (left,) = folder.iterdir()
    (left / ".DS_Store").touch()
    assert (left.name.startswith("lipread-unfinished"), contents(folder)) == (True, [])
    assert run("phrases", "export", book, "--out", folder)[0] == 0
    assert not left.exists()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_terminated_command_tidies_up(book, tmp_path, number):
    if signal.getsignal(number) == signal.SIG_IGN:
        pytest.skip("this process ignores the signal, and so would the command")
    with stalled_export(book, folder := tmp_path / "out") as process:
        process.send_signal(number)
    assert (process.returncode, list(folder.iterdir())) == (128 + signal.SIGTERM, [])


def test_only_an_abandoned_temporary_folder_is_removed(tmp_path):
    (users := tmp_path / f"{PREFIX}mine" / "work").mkdir(parents=True)
    with temporary_folder(tmp_path) as own:
        remove_abandoned(tmp_path)
        assert (own.exists(), users.exists()) == (True, True)
    assert list(tmp_path.iterdir()) == [users.parent]
