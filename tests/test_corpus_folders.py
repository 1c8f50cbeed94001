import math

import pytest

from lipread.corpus.manifest import read_manifest

SRT = """1
00:00:01,000 --> 00:00:02,500
<i>Maayong</i>
buntag!

2
00:00:03,000 --> 00:00:04,000
[music]

3
00:01:05,250 --> 00:01:06,000
{\\an8}- ANA: Palihug (laughs)
"""
VTT = """WEBVTT

NOTE not speech

one
00:01.000 --> 00:02.500 align:start
<v Ana>Maayong buntag!</v>

00:01:05.250 --> 00:01:06.000
Palihug&nbsp;
"""
CUES = [("Maayong buntag!", 1, 2.5), ("Palihug", 65.25, 66)]
ROLLING = """WEBVTT

00:00:01.000 --> 00:00:02.500
Maayong<00:00:01.500><c> buntag!</c>

00:00:02.500 --> 00:00:02.510
Maayong buntag!

00:01:05.250 --> 00:01:06.000
Maayong buntag!
Palihug
"""


@pytest.fixture
def listed(run, tmp_path):
    """Makes files, and gives the exit code, the messages and the clips."""

    def listed(files, *options):
        for name, text in files.items():
            (path := tmp_path / "corpus" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text.encode())
        out = tmp_path / "clips.jsonl"
        code, _, err = run(
            "corpus", "folders", tmp_path / "corpus", "--out", out, "--force", *options
        )
        return code, err, read_manifest(out) if out.exists() else []

    return listed


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("talk.srt", SRT),
        ("Talk.SRT", "\ufeff\n" + SRT.replace("\n", "\r\n")),
        ("talk.ceb.vtt", VTT),
        ("talk.vtt", VTT.replace("\n\n00:01:05", "\n \n00:01:05").replace("start\n", "start\n\n")),
        ("talk.srt", SRT.replace("\n\n", "\n").replace("[music]", "♪ la la ♪")),
        ("talk.srt", ROLLING.replace("<00:00:01.500><c>", "").replace("</c>", "")),
        ("talk.mp4.vtt", ROLLING),
    ],
)
def test_each_cue_of_speech_is_a_row(listed, name, text):
    code, _, clips = listed({"talk.mp4": "", name: text})
    assert (code, [(clip.text, clip.start, clip.end) for clip in clips]) == (0, CUES)


def test_lrs_text_is_read_and_long_clips_are_cut_at_pauses(listed):
    times = [(f"W{n}", n + (n > 7), n + (n > 7) + 0.9) for n in range(14)]
    table = "".join(f"{word}\t{start}\t{end}\t5.1\n" for word, start, end in times)
    files = {
        "Ab3/1.txt": "Text:  IT'S {NS} FINE\nConf:  3\n",
        "Ab3/2.txt": f"Text:  ...\nConf:  4\n\nWORD\tSTART\tEND\tASDSCORE\n{table}",
        "xY9/1.txt": "水を\nください\n",
    }
    _, _, clips = listed(files | {name.replace("txt", "mp4"): "" for name in files}, "--speakers")
    assert [(clip.speaker, clip.text, clip.start, clip.end) for clip in clips] == [
        ("ab3", "IT'S FINE", 0, math.inf),
        ("ab3", "W0 W1 W2 W3 W4 W5 W6 W7", 0, 7.9),
        ("ab3", "W8 W9 W10 W11 W12 W13", 9, 14.9),
        ("xy9", "水を ください", 0, math.inf),
    ]


def test_a_folder_is_the_label_of_the_videos_and_frame_folders_in_it(listed):
    names = ["thank_you/1.MP4", "thank_you/.DS_Store", "да/test/2.mkv", "да/3/1.jpg", "stray.mp4"]
    code, err, clips = listed(dict.fromkeys(names, ""), "--mouth", "--language", "RU")
    found = [(clip.video.name, clip.text, clip.mouth, clip.language) for clip in clips]
    assert found == [
        (n, t, True, "ru") for n, t in [("1.MP4", "thank you"), ("2.mkv", "да"), ("3", "да")]
    ]
    assert (code, "stray.mp4: it has no text file" in err) == (1, True)


def test_splits_do_not_pass_for_labels(listed):
    code, err, _ = listed({"train/yes/1.mp4": "", "Test/yes/2.mp4": ""})
    assert (code, "test, train are splits" in err) == (1, True)


def test_a_video_never_takes_text_that_is_not_its_own(listed):
    files = {"a/take.mp4": "", "a/take.2.mp4": "", "a/take.2.txt": "two", "a/empty.mp4": ""}
    files |= {"a/empty.srt": "no cues", "a/b.mp4": "", "a/b.en.srt": SRT, "a/b.ceb.srt": SRT}
    code, err, clips = listed(files)
    assert (code, [(clip.video.name, clip.text) for clip in clips]) == (1, [("take.2.mp4", "two")])
    assert all(cause in err for cause in ("take.mp4: no .txt", "empty.srt: ", "text in ceb, en"))
    assert len(listed(files, "--language", "ceb")[2]) == 3
    assert {clip.text for clip in listed(files, "--labels", "folders")[2]} == {"a"}
