"""The file: nothing stored is lost, nothing wrong is touched, and nothing removed is left."""

import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import numpy as np
import pytest
from helpers import mouthed

from lipread import LipreadError, PhraseBook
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


def change(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        return connection.execute(statement).fetchall()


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
    assert (out.split(), "is full; the book is as it was" in err) == (["7", "8"], True)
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


def test_a_damaged_track_is_named_and_replaces_no_good_copy(book, tmp_path):
    PhraseBook(book).export(copy := tmp_path / "copy.lipbook")
    change(book, "UPDATE tracks SET npz = zeroblob(99) WHERE take = 2")
    assert ["take 2" in warning for warning in PhraseBook(book).check()] == [True]
    with pytest.raises(LipreadError, match="take 2"):
        PhraseBook(book).export(copy, force=True)
    assert len(whole_takes(copy)) == 6


def test_the_other_takes_are_rescued_from_a_book_with_a_lost_page(book, tmp_path):
    [[track]], data = (
        change(book, "SELECT npz FROM tracks WHERE take = 2"),
        bytearray(book.read_bytes()),
    )
    page = next(p for p in range(0, len(data), 4096) if data[p + 4 : p + 4096] in track)
    data[page : page + 4096] = bytes(4096)
    book.write_bytes(data)
    with pytest.raises(LipreadError, match="import what is left"):
        PhraseBook(book)
    added = PhraseBook(tmp_path / "rescued.lipbook").import_takes(book)
    assert (len(added.takes), ["take 2" in cause for cause in added.failures]) == (5, [True])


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


def test_a_failed_export_leaves_the_earlier_one_whole(book, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    PhraseBook(book).export(folder := tmp_path / "videos")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    monkeypatch.setattr("lipread.phrases.export.write_frames", full)
    with pytest.raises(LipreadError, match="no space"):
        PhraseBook(book).export(folder, force=True)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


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
