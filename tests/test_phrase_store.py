"""The file: nothing stored is lost, nothing wrong is touched, and nothing removed is left."""

import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import PureWindowsPath
from urllib.parse import unquote, urlsplit

import numpy as np
import pytest
from helpers import change, mouthed, with_little_room

from lipread import LipreadError, PhraseBook
from lipread.phrases.database import uri_of
from lipread.phrases.phrase import Phrase
from lipread.phrases.store import NewTake, Store
from lipread.phrases.take import Kind

# Adds takes too large for SQLite's cache, so that the file changes before each commit.
WRITER = """
import os, resource, signal, sys
from pathlib import Path
from lipread.phrases.store import *

path, count, size, room = Path(sys.argv[1]), *map(int, sys.argv[2:])
store = Store(path)
if room:
    resource.setrlimit(resource.RLIMIT_FSIZE, (path.stat().st_size + room,) * 2)
for _ in range(count):
    entry, _ = store.add(NewTake(Phrase("x"), "", Kind(False, False), os.urandom(size), {}), None)
    print(entry.id, flush=True)
"""


def writer(path, count, size, room=0):
    command = [sys.executable, "-c", WRITER, *map(str, (path, count, size, room))]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def whole_takes(path):
    store = Store(path)
    store.file.verify()
    return [entry.id for entry in store.entries() if store.track(entry)]


def test_a_kill_in_mid_write_loses_no_stored_take(book):
    journal = book.with_name(book.name + "-journal")
    for _ in range(20):
        process = writer(book, 5, 8_000_000)
        stored, size = [*whole_takes(book), int(process.stdout.readline())], book.stat().st_size
        while book.stat().st_size == size and process.poll() is None:
            time.sleep(0.0001)
        process.send_signal(signal.SIGKILL)
        stored += map(int, process.communicate()[0].split())
        was_writing = journal.exists()
        assert set(stored) <= set(whole_takes(book))
        if was_writing:
            return
    pytest.fail("no kill landed in mid-write")


def test_a_full_disk_is_named_and_loses_nothing(book):
    out, err = writer(book, 5, 1_000_000, room=2_500_000).communicate()
    assert (out.split(), "is full" in err) == (["7", "8"], True)
    assert whole_takes(book) == list(range(1, 9))


def test_writers_that_create_and_fill_one_book_at_once_lose_nothing(tmp_path):
    path = tmp_path / "new.lipbook"
    results = [process.communicate() for process in [writer(path, 40, 50_000) for _ in range(3)]]
    assert [err for _, err in results] == [""] * 3
    numbers = sorted(int(number) for out, _ in results for number in out.split())
    assert numbers == whole_takes(path) == list(range(1, 121))
    assert [(file, file.stat().st_mode & 0o777) for file in tmp_path.iterdir()] == [(path, 0o600)]


def another_database(path):
    path.unlink()
    change(path, "PRAGMA journal_mode = WAL")
    change(path, "CREATE TABLE takes (id)")


def overwrite_a_page(path):
    with path.open("r+b") as file:
        file.seek(4096)
        file.write(b"\xff" * 4096)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.write_text("video,text\n"), "not a phrase book"),
        (another_database, "not a phrase book"),
        (lambda path: change(path, "PRAGMA user_version = 2"), "newer release"),
        (lambda path: path.write_bytes(path.read_bytes()[:300_000]), "damaged"),
        (overwrite_a_page, "damaged"),
        (
            lambda path: path.write_bytes(path.read_bytes().replace(b"Palihug", b"Palihog", 1)),
            "damaged",
        ),
    ],
)
def test_a_wrong_or_damaged_file_is_named_and_left_as_it_was(run, book, spoil, cause):
    spoil(book)
    before = book.read_bytes()
    for command in (["list"], ["add", "a.mp4", "--text", "a"], ["remove", "--take", 1]):
        code, _, err = run("phrases", command[0], book, *command[1:])
        assert (code, cause in err, err.count("\n")) == (1, True, 1)
    assert (book.read_bytes(), list(book.parent.iterdir())) == (before, [book])


def test_takes_outlive_their_descriptions(book):
    before = PhraseBook(book).read(mouthed("place blue soon"))
    change(book, "UPDATE descriptions SET recipe = 'older ' || recipe WHERE take < 4")
    change(book, "UPDATE descriptions SET npy = zeroblob(99) WHERE take = 5")
    assert PhraseBook(book).read(mouthed("place blue soon")) == before
    assert not change(book, "SELECT * FROM descriptions WHERE recipe LIKE 'older%'")


def test_a_copy_is_restored_over_a_book_that_was_killed_in_mid_write(book, tmp_path):
    PhraseBook(book).export(copy := tmp_path / "copy.lipbook")
    PhraseBook(book).remove(1, 2, 3)
    program = (
        "import os, sqlite3, sys; book = sqlite3.connect(sys.argv[1]);"
        "book.execute('UPDATE tracks SET npz = zeroblob(3000000)'); os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", program, book], check=True)
    assert book.with_name(book.name + "-journal").exists()
    PhraseBook(copy).export(book, force=True)
    assert whole_takes(book) == [1, 2, 3, 4, 5, 6]


def test_a_busy_book_is_not_called_damaged(book, monkeypatch):
    monkeypatch.setattr("lipread.phrases.database._WAIT", 0)
    entry = (store := Store(book)).entries()[0]
    with closing(sqlite3.connect(book)) as other:
        other.execute("BEGIN EXCLUSIVE")
        with pytest.raises(LipreadError, match="busy"):
            store.track(entry)


def test_a_busy_book_holds_up_no_other(book, tmp_path):
    other = PhraseBook(shutil.copy(book, tmp_path / "other.lipbook"))
    with closing(sqlite3.connect(book)) as lock, ThreadPoolExecutor(1) as thread:
        lock.execute("BEGIN EXCLUSIVE")
        waiting = thread.submit(Store(book).entries)
        time.sleep(0.3)
        assert len(other.remove(1)) == 1
        assert not waiting.done()
        lock.rollback()
        assert len(waiting.result()) == 6


def test_a_full_disk_ends_an_import_with_the_count_of_takes_kept(book, tmp_path):
    new = tmp_path / "new.lipbook"
    done = with_little_room(book.stat().st_size // 2, "phrases", "import", new, book)
    kept = len(whole_takes(new))
    assert 0 < kept < 6
    assert f"is full; {kept} of 6 takes had been added, and they stay" in done.stderr


@pytest.mark.parametrize("name", ["a?b#c%41 é.lipbook", "file:x.lipbook"])
def test_a_book_may_have_any_name(book, name):
    assert len(PhraseBook(book.rename(book.with_name(name))).takes()) == 6


def test_a_book_on_a_network_share_is_given_no_host(book):
    """Linux also opens a path that starts with two slashes, as a share's does on Windows."""
    assert len(PhraseBook(f"/{book}").takes()) == 6
    share = PureWindowsPath(r"\\ward\books\ana.lipbook")
    address = urlsplit(uri_of(share))
    assert (address.netloc, unquote(address.path)) == ("", str(share))


def test_a_book_that_has_gone_is_not_made_again(book):
    opened = PhraseBook(book, create=False)
    book.unlink()
    with pytest.raises(LipreadError, match="no such phrase book"):
        opened.add(mouthed("place blue soon"), "Palihug")
    assert not book.exists()


def test_a_removed_take_leaves_no_bytes_behind(tmp_path):
    path, random = tmp_path / "many.lipbook", np.random.default_rng(0)
    store, secrets = Store(path), {}
    for number in range(150):
        text, name, track = (
            random.bytes(size).hex() for size in (40, 9, random.integers(30, 9000))
        )
        take = NewTake(
            Phrase(text),
            name,
            Kind(False, False),
            track.encode(),
            {"r": np.frombuffer(name[::-1].encode(), "u1")},
        )
        secrets[number + 1] = [text, name, name[::-1], track[:40], store.add(take, None)[0].sha256]
    removed = random.permutation(list(secrets))[:100].tolist()
    for part in np.array_split(removed, 5):
        PhraseBook(path).remove(*part.tolist())
    left = path.read_bytes()
    found = {number for number, parts in secrets.items() if any(p.encode() in left for p in parts)}
    assert (found, list(tmp_path.iterdir())) == (set(secrets) - set(removed), [path])


def test_nothing_but_a_take_creates_a_book(run, tmp_path):
    path = tmp_path / "typo.lipbook"
    for command in (["list"], ["read", "a.mp4"], ["export", "--out", tmp_path / "out"]):
        code, _, err = run("phrases", command[0], path, *command[1:])
        assert (code, "no such phrase book" in err) == (1, True)
    with pytest.raises(LipreadError, match="no such file"):
        PhraseBook(path).add(tmp_path / "missing.mp4", "a")
    assert not list(tmp_path.iterdir())
