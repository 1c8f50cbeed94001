"""Stand-ins for what Windows, macOS and unusual shells do differently."""

import _thread
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from threading import Event, Timer, current_thread, main_thread

import cv2
import numpy as np
import pytest
from helpers import SENTENCE, mouthed, write_video

import lipread
from lipread.errors import LipreadError
from lipread.face.utterances import MouthTrack
from lipread.live import feed
from lipread.live.aside import read_aside
from lipread.parallel import attempt_each, stop_if_abandoned

LIPREAD = [sys.executable, "-m", "lipread"]


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("video") / "said.mp4", mouthed(SENTENCE))


@pytest.fixture
def here(tmp_path, monkeypatch):
    """Makes empty files of the given names, in the working folder."""
    monkeypatch.chdir(tmp_path)
    return lambda *names: [Path(name).touch() for name in names]


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        (["please-*.mp4", "-?.mp4"], ["please-1.mp4", "please-2.mp4", "-a.mp4"]),
        (["clip [1].mp4", "clip [1]*"], ["clip [1].mp4", "clip [1].mp4"]),
        (["clip [12].mp4", "none-*.mp4"], ["clip [12].mp4", "none-*.mp4"]),
        (["why?.mp4"], ["why?.mp4"]),
    ],
)
def test_wildcards_are_expanded_and_names_are_kept(run, here, given, meant):
    here("please-2.mp4", "please-1.mp4", "-a.mp4", "clip [1].mp4", "clip 1.mp4")
    here("why?.mp4", "whys.mp4")
    code, _, err = run("transcribe", "--", *given)
    assert (code, [line.split(": ")[1] for line in err.splitlines()]) == (1, meant)


@pytest.mark.parametrize(
    ("command", "callee"),
    [
        ("phrases read {book}", "phrases.book.PhraseBook.read"),
        ("cache pack --out a.lipcrops", "corpus.pack.Sources"),
        ("corpus speech --out a.jsonl", "corpus.listing.videos_in"),
        ("corpus grid --out a", "corpus.recipes.grid.find_clips"),
        ("train --out a", "training.run.train"),
    ],
)
def test_each_command_of_several_paths_takes_wildcards(
    run, here, book, monkeypatch, command, callee
):
    def report(*arguments, **options):
        raise LipreadError(f"given {arguments} {options}")

    here("take-1.mp4")
    monkeypatch.setattr(f"lipread.{callee}", report)
    err = run(*(word.format(book=book) for word in command.split()), "take-*.mp4")[2]
    assert "'take-1.mp4'" in err.partition("given")[2]


@pytest.mark.parametrize("text", ["why?", "$HOME or %PATH%"])
def test_a_phrase_stays_text_beside_a_wildcard(run, here, video, text):
    here("whys")
    shutil.copy(video, "please-1.mp4")
    code, out, _ = run("phrases", "add", "a.lipbook", "please-*.mp4", "--text", text)
    assert (code, text in out) == (0, True)
    assert [take.phrase.text for take in lipread.PhraseBook("a.lipbook").takes()] == [text]


class Camera:
    """Stands in for OpenCV's. It sends three pictures, unless a test changes it."""

    def __init__(self, *device):
        self.grabs = [True] * 3

    def isOpened(self):
        return True

    def set(self, setting, value):
        pass

    def grab(self):
        return bool(self.grabs) and self.grabs.pop(0)

    def retrieve(self):
        return True, np.zeros((48, 64, 3), np.uint8)

    def release(self):
        pass


def test_opening_a_camera_does_not_count_as_its_silence(run, monkeypatch):
    class Slow(Camera):
        def set(self, setting, value):
            time.sleep(0.4)

    monkeypatch.setattr(cv2, "VideoCapture", Slow)
    monkeypatch.setattr(feed, "PATIENCE", 0.8)
    assert "it stopped sending pictures" in run("live")[2]


def test_a_camera_is_read_on_after_grabs_that_time_out(run, monkeypatch):
    camera = Camera()
    camera.grabs = [False, False, True, False, True]
    monkeypatch.setattr(cv2, "VideoCapture", lambda *device: camera)
    assert ("it stopped sending pictures" in run("live")[2], camera.grabs) == (True, [])


def test_macos_can_ask_for_the_camera_and_the_next_run_has_it(run, monkeypatch):
    asked = Event()

    class Guarded(Camera):
        """As AVFoundation's: it asks only on the main thread, and fails without an answer."""

        def __init__(self, *device):
            super().__init__()
            self.isOpened = asked.is_set if asked.is_set() else bool
            if current_thread() is main_thread():
                asked.set()

    monkeypatch.setattr(cv2, "VideoCapture", Guarded)
    code, _, err = run("live")
    assert (code, asked.is_set(), "run this again" in err) == (1, True, True)
    assert "it stopped sending pictures" in run("live")[2]


def test_ctrl_c_ends_a_camera_that_hangs_as_it_opens():
    hangs = "print(flush=True) or sum(itertools.repeat(0))"  # in C, which handles no signal
    program = f"import cv2, itertools; cv2.VideoCapture = lambda *_: {hangs}"
    command = [sys.executable, "-c", f"{program}; from lipread.cli import main; main()", "live"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            process.send_signal(signal.SIGINT)
            assert process.wait(5) == -signal.SIGINT
        finally:
            process.kill()


def long_work(item):
    for _ in range(500):
        stop_if_abandoned()
        time.sleep(0.01)


@pytest.mark.parametrize(
    "wait",
    [
        lambda: list(attempt_each(long_work, [1, 2])),
        lambda: read_aside([MouthTrack([], [])], long_work),
        lambda: read_aside([MouthTrack([], [])] * 9, long_work),
        lambda: list(feed.Feed()),
    ],
    ids=["videos", "last reading", "readings in line", "camera"],
)
def test_ctrl_c_ends_a_wait_that_signals_do_not_wake(wait):
    """As Ctrl-C does on Windows, `interrupt_main` only leaves a note for the main thread."""
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job has none
    start = time.monotonic()
    Timer(0.1, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        wait()
    signal.signal(signal.SIGINT, handler)
    assert time.monotonic() - start < 2


def in_shell(command, redirections="", **streams):
    """Return the exit code, standard output and standard error, with Python's usual buffering."""
    done = subprocess.run(
        ["sh", "-c", f'unset PYTHONUNBUFFERED; exec "$@" {redirections}', "sh", *command],
        **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams,
        text=True,
    )
    return done.returncode, done.stdout, done.stderr


@pytest.fixture
def broken_pipe():
    reading, writing = os.pipe()
    os.close(reading)
    yield writing
    os.close(writing)


def test_results_alone_are_printed_when_messages_cannot_be(video, broken_pipe):
    command = [*LIPREAD, "transcribe", "missing.mp4", video, "--output-format", "json"]
    for code, out, _ in in_shell(command, "2>&-"), in_shell(command, stderr=broken_pipe):
        assert (code, json.loads(out)["text"]) == (1, SENTENCE)


def test_a_command_works_with_its_output_closed(video):
    assert in_shell([*LIPREAD, "shape", video], ">&-") == (0, "", "")


def test_no_file_takes_the_place_of_a_closed_stream(tmp_path):
    program = f"""if True:
        import os
        from lipread.cli import main, root

        @root.command()
        def noisy():
            with open({str(tmp_path / "kept")!r}, "w"):
                for descriptor in 1, 2:
                    os.write(descriptor, b"a library's warning")
                os.read(0, 1)

        main()
    """
    assert in_shell([sys.executable, "-c", program, "noisy"], "<&- >&- 2>&-")[0] == 0
    assert (tmp_path / "kept").read_text() == ""


def test_a_reader_that_has_left_ends_a_command_quietly(broken_pipe):
    assert in_shell([*LIPREAD, "--version"], stdout=broken_pipe) == (1, None, "")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has /dev/full")
def test_output_that_cannot_be_written_gets_one_line():
    code, _, err = in_shell([*LIPREAD, "--version"], ">/dev/full")
    assert (code, err.count("\n"), "No space left" in err) == (1, 1, True)
