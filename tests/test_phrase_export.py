"""An export replaces only what an export wrote, and names the right file when it fails."""

import json

import pytest
from helpers import mouthed, with_little_room, write_video

from lipread import LipreadError, PhraseBook


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("name", ["1.mp4", "0001.mp4"])
def test_a_users_own_video_and_manifest_outlive_an_export(run, tmp_path, name):
    (folder := tmp_path / "mine").mkdir()
    write_video(folder / name, mouthed("place blue soon")[:, 190:290, 120:240])
    (folder / "takes.jsonl").write_text(json.dumps({"video": name, "text": "Hi", "mouth": True}))
    mine, book = contents(folder), tmp_path / "new.lipbook"
    assert run("phrases", "import", book, folder)[0] == 0
    code, _, err = run("phrases", "export", book, "--out", folder, "--force")
    assert (code, "takes-2.jsonl" in err) == (0, True)
    assert run("phrases", "export", book, "--out", folder, "--force")[::2] == (0, "")
    now = contents(folder)
    assert (now[name], now["takes-2.jsonl"], len(now)) == (mine[name], mine["takes.jsonl"], 4)
    assert len(PhraseBook(tmp_path / "again.lipbook").import_takes(folder).takes) == 1


def test_an_erased_take_leaves_an_export_unless_its_file_has_been_changed(book, tmp_path):
    PhraseBook(book).export(folder := tmp_path / "videos")
    (folder / "0002.mp4").write_bytes(b"edited")
    (folder / "0003.mp4").write_bytes(b"edited too")
    PhraseBook(book).remove(1, 2)
    PhraseBook(book).export(folder, force=True)
    now = contents(folder)
    assert (now["0002.mp4"], now["0003.mp4"]) == (b"edited", b"edited too")
    rows = [json.loads(line)["video"] for line in now["takes.jsonl"].splitlines()]
    assert rows == ["0003-2.mp4", "0004.mp4", "0005.mp4", "0006.mp4"]
    assert set(now) == {*rows, "0002.mp4", "0003.mp4", "takes.jsonl"}


def test_a_manifest_cannot_have_a_file_elsewhere_removed(book, tmp_path):
    PhraseBook(book).export(folder := tmp_path / "videos")
    (folder / "0001.mp4").rename(elsewhere := tmp_path / "kept.mp4")
    manifest = folder / "takes.jsonl"
    manifest.write_text(manifest.read_text("utf-8").replace("0001.mp4", "../kept.mp4"), "utf-8")
    PhraseBook(book).export(folder, force=True)
    assert elsewhere.exists()


@pytest.mark.parametrize("name", ["copy.lipbook", "videos"])
def test_a_full_disk_is_blamed_on_the_target(book, tmp_path, name):
    done = with_little_room(2000, "phrases", "export", book, "--out", tmp_path / name)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1), done.stderr
    assert (f"{tmp_path / name}:" in done.stderr, book.name in done.stderr) == (True, False)
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [book]


def test_a_failed_export_leaves_the_earlier_one_whole(book, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    PhraseBook(book).export(folder := tmp_path / "videos")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    monkeypatch.setattr("lipread.phrases.export.write_frames", full)
    with pytest.raises(LipreadError, match="no space"):
        PhraseBook(book).export(folder, force=True)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before
