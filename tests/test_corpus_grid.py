import json
import shutil
from collections import Counter
from pathlib import Path
from zipfile import ZipFile

import pytest

from lipread.corpus.alignment import read_word_times
from lipread.corpus.manifest import Clip, read_manifest
from lipread.corpus.recipes import grid_splits
from lipread.reading.grammar import Grammar

WHOLE = [
    Clip(Path(f"s{talker}/{talker}-{number}.mpg"), "", f"s{talker}")
    for talker in range(1, 35)
    for number in range(1000)
    if talker != 21
]


def manifests(folder):
    return [read_manifest(folder / f"{name}.jsonl") for name in ("train", "dev", "test")]


@pytest.fixture
def download(grid, tmp_path):
    """As on Zenodo: a zip for each talker, and each one's alignments filed under the other."""
    (folder := tmp_path / "download").mkdir()
    videos = {
        "s1": sorted((grid / "original").iterdir()),
        "s4": sorted((grid / "s4").iterdir())[:5],
    }
    with ZipFile(folder / "alignments.zip", "w") as alignments:
        for (talker, paths), other in zip(videos.items(), reversed(videos), strict=True):
            with ZipFile(folder / f"{talker}.zip", "w") as archive:
                archive.writestr(f"{talker}/Thumbs.db", "")
                for path in paths:
                    archive.write(path, f"{talker}/{path.name}")
                    archive.writestr(f"__MACOSX/{talker}/._{path.name}", "")
                    for times in grid.glob(f"alignments/*/{path.stem}.align"):
                        alignments.write(times, f"alignments/{other}/{times.name}")
    return folder


def test_the_download_becomes_manifests_that_the_bundled_model_reads(
    run, download, reader, tmp_path
):
    code, _, err = run("corpus", "grid", download, "--out", (out := tmp_path / "grid"))
    assert (code, "not here: s2, s20, s22" in err) == (0, True)
    train, dev, test = manifests(moved := Path(shutil.move(out, tmp_path / "moved")))
    assert [len(train), len(dev), len(test)] == [4, 1, 6]
    assert {clip.speaker for clip in test} == {"s1"}
    first = test[0]
    assert reader.transcribe(first.video).text == first.text == "bin blue at f two now"
    assert len(read_word_times(first.alignment, first.words)) == 6
    assert Grammar.load(moved / "grammar.txt").arcs == reader.model.grammar.arcs
    assert "--force" in run("corpus", "grid", download, "--out", moved)[2]


def test_folders_are_read_in_place_with_a_published_list(run, grid, rows, tmp_path):
    listed = [Path(row["video"]).stem for row in rows("test")] + ["swwz9s"]
    (names := tmp_path / "list.csv").write_text("".join(f"grid,s1/video/{n}.mpg\n" for n in listed))
    code, _, err = run("corpus", "grid", grid, "--out", tmp_path, "--test-list", names)
    assert (code, "of the 256 clips" in err) == (0, True)
    train, dev, test = manifests(tmp_path)

    def described(row):
        return row["video"], row["text"], row["speaker"], row.get("alignment")

    def found(clips):
        return {
            (str(c.video.resolve()), c.text, c.speaker, c.alignment and str(c.alignment.resolve()))
            for c in clips
        }

    assert found(test) == set(map(described, rows("test")))
    assert found(train + dev) == set(map(described, rows("train") + rows("dev")))
    assert not (tmp_path / "video").exists()


def test_named_talkers_are_the_test_set(run, download, tmp_path):
    run("corpus", "grid", *download.iterdir(), "--out", tmp_path, "--test-talkers", "S4")
    rows = map(json.loads, (tmp_path / "test.jsonl").read_text().splitlines())
    assert [row["speaker"] for row in rows] == ["s4"] * 5


def test_bad_downloads_are_named(run, download, tmp_path):
    def failure(*arguments):
        code, _, err = run("corpus", "grid", *arguments, "--out", tmp_path / "out", "--force")
        assert code
        return err

    assert "the talkers here are s1, s4" in failure(download, "--test-talkers", "s9")
    assert "no GRID video" in failure(download / "alignments.zip")
    assert "only one of" in failure(download, "--split", "unseen", "--test-talkers", "s1")
    content = bytearray((download / "s4.zip").read_bytes())
    content[5000] ^= 1
    (download / "s4.zip").write_bytes(content)
    shutil.rmtree(tmp_path / "out")
    assert ".mp4: damaged" in failure(download)
    (download / "s4.zip").write_bytes(content[:9000])
    assert "s4.zip: not a zip file, or cut short" in failure(download)


def test_the_splits_of_the_whole_corpus_have_the_published_sizes():
    unseen = grid_splits.by_talkers(WHOLE, grid_splits.UNSEEN_TALKERS, 0)
    overlapped, lite = grid_splits.overlapped(WHOLE, 0), grid_splits.lipsynclite(WHOLE, 0)
    assert list(map(len, unseen)) == [28_500, 500, 4000]
    assert set(Counter(clip.speaker for clip in overlapped.test).values()) == {255}
    assert list(map(len, lite)) == [3600, 900, 500]
    assert set(Counter(clip.speaker for part in lite for clip in part).values()) == {151, 152}
    for split in (unseen, overlapped, lite):
        assert len({*split.train, *split.dev, *split.test}) == sum(map(len, split))
    assert lite == grid_splits.lipsynclite(WHOLE, 0) != grid_splits.lipsynclite(WHOLE, 1)
