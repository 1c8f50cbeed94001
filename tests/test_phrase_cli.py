import json
import shutil
from xml.etree import ElementTree

import pytest
from helpers import PHRASES, mouthed, write_manifest, write_video

from lipread import PhraseBook
from lipread.corpus.manifest import read_manifest


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    """A folder for each phrase, with three takes and some litter."""
    root = tmp_path_factory.mktemp("takes")
    for (text, _), words in PHRASES.items():
        (root / text).mkdir()
        (root / text / ".DS_Store").write_text("x")
        (root / text / "Thumbs.db").write_text("x")
        for seed in (3, 4, 10):
            write_video(root / text / f"{seed}.mp4", mouthed(words, seed))
    return root


def listed(run, book):
    return [json.loads(line) for line in run("phrases", "list", book, "--json")[1].splitlines()]


def test_import_list_and_remove(run, folders, tmp_path):
    book = tmp_path / "new.lipbook"
    code, out, err = run("phrases", "import", book, folders, "--language", "CEB")
    assert (code, err, out.splitlines()[1]) == (0, "", 'Added takes 4, 5, 6 of "Palihug" (ceb)')
    assert run("phrases", "import", book, folders)[1].count("Already had") == 3
    assert run("phrases", "remove", book, "--take", 2, "--take", 99)[0] == 1
    assert run("phrases", "remove", book, "--take", 2, "--take", 9)[0] == 0
    assert run("phrases", "remove", book, "--text", "palihug")[0] == 0
    takes = [(row["take"], row["name"]) for row in listed(run, book)]
    assert takes == [(1, "3.mp4"), (3, "10.mp4"), (7, "3.mp4"), (8, "4.mp4")]
    assert '"水をください" (ceb)\n     7  3.mp4' in run("phrases", "list", book, "--check")[1]


def test_a_bad_take_is_named_and_the_others_are_added(run, folders, book):
    takes = "missing.mp4", folders / "Palihug" / "3.mp4"
    code, out, err = run("phrases", "add", book, *takes, "--text", "Palihug")
    assert (code, out) == (1, 'Added take 7 of "Palihug" (ceb)\n')
    assert err == "lipread: missing.mp4: no such file or directory\n"


def test_reading_prints_the_phrase_and_fails_only_on_unread_speech(run, folders, book, tmp_path):
    known = folders / "水をください" / "3.mp4"
    stranger = write_video(tmp_path / "stranger.mp4", mouthed("set red by m"))
    still = write_video(tmp_path / "still.mp4", mouthed("set red by m")[:10])
    assert run("phrases", "read", book, known) == (0, "水をください\n", "")
    assert run("phrases", "read", book, still)[:2] == (0, "")
    assert run("phrases", "read", book, stranger)[:2] == (1, "")
    code, out, _ = run("phrases", "read", book, stranger, known, "--output-format", "json")
    declined, read = map(json.loads, out.splitlines())
    assert set(read) >= {"file", "start", "end", "text", "language", "reason", "candidates"}
    assert (code, read["file"], read["language"], read["reason"]) == (1, str(known), "ja", "")
    assert (declined["text"], len(declined["candidates"])) == ("", 3)
    assert "no phrase in the book" in declined["reason"]


def test_text_stays_text_in_a_chart(run, folders, book, tmp_path):
    text, chart = r"<b>$\x$ & 水", tmp_path / "chart.svg"
    PhraseBook(book).add(mouthed("set red by m"), text)
    video = folders / "Palihug" / "3.mp4"
    assert run("phrases", "read", book, video, "--method", "pca-rbf", "--chart", chart)[0] == 0
    assert text in [element.text for element in ElementTree.parse(chart).iter()]


def test_exports_come_back_whole(run, book, tmp_path):
    copy, videos, crops = tmp_path / "copy.lipbook", tmp_path / "videos", tmp_path / "crops.lipbook"
    for target in (copy, videos):
        assert run("phrases", "export", book, "--out", target) == (0, f"{target}: 6 takes\n", "")
        assert run("phrases", "export", book, "--out", target)[0] == 1
    assert run("phrases", "export", book, "--out", book, "--force")[0] == 1
    assert run("phrases", "export", book, "--out", f"{book}.bak")[0] == 1
    assert PhraseBook(copy).takes() == PhraseBook(book).takes()
    assert run("phrases", "import", crops, videos)[::2] == (0, "")
    assert [t.phrase for t in PhraseBook(crops).takes()] == [
        t.phrase for t in PhraseBook(book).takes()
    ]
    assert {path.stat().st_mode & 0o777 for path in (copy, *videos.iterdir())} == {0o600}
    PhraseBook(book).remove(2)
    assert run("phrases", "export", book, "--out", videos, "--force")[0] == 0
    assert sorted(int(path.stem) for path in videos.glob("*.mp4")) == [1, 3, 4, 5, 6]


def test_renaming_keeps_the_takes_and_can_join_two_phrases(run, book):
    assert (
        run("phrases", "rename", book, "--text", "水をください", "--to", "お水")[1]
        == 'It is now "お水" (ja)\n'
    )
    assert (
        run("phrases", "rename", book, "--text", "お水", "--to", "palihug", "--tag", "ceb")[0] == 0
    )
    assert [(row["text"], row["language"]) for row in listed(run, book)][2:] == [
        ("Palihug", "ceb")
    ] * 4


def test_what_is_out_of_place_in_a_folder_is_named(run, folders, tmp_path):
    (root := tmp_path / "takes").mkdir()
    shutil.copytree(folders / "Palihug", root / "Palihug")
    shutil.copy(folders / "Palihug" / "3.mp4", root / "Stop.mp4")
    (root / "Water").mkdir()
    (root / "notes.txt").write_text("x")
    code, out, err = run("phrases", "import", tmp_path / "new.lipbook", root)
    assert (code, out) == (1, 'Added takes 1, 2, 3 of "Palihug"\n')
    assert [line.split(": ")[1] for line in err.splitlines()] == [
        str(root / "Stop.mp4"),
        str(root / "Water"),
    ]


def test_evaluation_shows_a_mislabelled_take_and_refuses_a_repeated_one(run, folders, tmp_path):
    rows = [
        {"video": str(video), "text": text, "language": language}
        for text, language in PHRASES
        for video in sorted((folders / text).glob("*.mp4"))
    ]
    enrol = write_manifest(tmp_path / "enrol.jsonl", rows[1::3] + rows[2::3])
    test = write_manifest(
        tmp_path / "test.jsonl", [rows[0], rows[3], rows[0] | {"video": rows[6]["video"]}, rows[1]]
    )
    code, out, err = run("phrases", "evaluate", enrol, "--test", test, "--json")
    [figures] = json.loads(out)
    assert (code, "the same take as" in err) == (1, True)
    assert (figures["readings"], figures["accuracy"]) == (3, pytest.approx(2 / 3))
    assert figures["phrases"]["counts"] == [[1, 0, 1], [0, 1, 0], [0, 0, 0]]
    assert figures["languages"] == {"labels": ["ceb", "ja"], "counts": [[2, 1], [0, 0]]}


def test_evaluation_of_a_book_leaves_out_counts_that_it_lacks(run, book, tmp_path):
    code, out, _ = run("phrases", "evaluate", book, "--draws", 4, "--plot", tmp_path / "x.png")
    assert (code, out.splitlines()[1].split()[:4], out.splitlines()[2]) == (
        0,
        ["1", "3", "12", "100.0%"],
        "",
    )
    assert "  2   . 100   .  ceb: Palihug" in out
    assert (tmp_path / "x.png").read_bytes().startswith(b"\x89PNG")
    PhraseBook(book).remove(1)
    assert (
        '"Daghang salamat" (ceb) has too few' in run("phrases", "evaluate", book, "--draws", 1)[2]
    )
    code, _, err = run("phrases", "evaluate", book, "--takes", 2)
    assert (code, "too few takes" in err) == (1, True)


def test_starter_lists_make_manifests(run, tmp_path):
    sizes = {
        line.split()[0]: int(line.split()[2]) for line in run("phrases", "starters")[1].splitlines()
    }
    assert sizes == {"alphabet": 26, "bedside": 20, "cebuano": 10, "ilocano": 10}
    (tmp_path / "m.csv").write_text(run("phrases", "starters", "Ilocano", "--takes", 2)[1], "utf-8")
    clips = read_manifest(tmp_path / "m.csv")
    assert [clip.text for clip in clips[::2]] == run("phrases", "starters", "ilocano")[
        1
    ].splitlines()
    assert (len({clip.video for clip in clips}), {clip.language for clip in clips}) == (20, {"ilo"})


def test_a_rename_that_joins_two_phrases_says_so(run, book):
    _, out, _ = run("phrases", "rename", book, "--text", "Palihug", "--to", "daghang salamat")
    assert out == '"Palihug" (ceb) has joined "Daghang salamat" (ceb), which now has 4 takes\n'
