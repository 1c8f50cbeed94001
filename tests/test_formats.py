import csv
import io
import json

import av
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lipread import Segment, Transcript, Unread, Word
from lipread.files import distinct_stems
from lipread.reading.formats import render


def segment(text, start):
    return Segment.of([Word(w, start + i, start + i + 1, 0.5) for i, w in enumerate(text.split())])


TRANSCRIPT = Transcript(
    "en",
    3700,
    [segment("go left", 1), segment("стоп", 3661.5)],
    [Unread(3, 4.25, "no face in view")],
)


def test_text_marks_what_was_not_read():
    assert render(TRANSCRIPT, "txt") == "go left [unread]\nстоп\n"


def test_json_has_the_documented_shape():
    record = json.loads(render(TRANSCRIPT, "json", "a.mp4"))
    assert list(record) == ["file", "text", "language", "duration", "segments", "unread"]
    assert record["text"] == "go left [unread] стоп"
    assert list(record["segments"][0]) == ["start", "end", "face", "text", "confidence", "words"]
    assert record["segments"][0]["words"][1] == {
        "word": "left",
        "start": 2,
        "end": 3,
        "probability": 0.5,
    }
    assert record["unread"] == [
        {"start": 3, "end": 4.25, "reason": "no face in view", "face": None}
    ]


@pytest.mark.parametrize("format", ["srt", "vtt"])
def test_ffmpeg_parses_the_subtitles(format):
    with av.open(io.BytesIO(render(TRANSCRIPT, format).encode())) as subtitles:
        cues = [(p.pts, p.duration, bytes(p).decode()) for p in subtitles.demux() if p.size]
    assert cues == [(1000, 2000, "go left"), (3000, 1250, "[unread]"), (3661500, 1000, "стоп")]


@given(st.lists(st.text("ab", min_size=1, max_size=20), min_size=1, max_size=40))
def test_cues_fit_the_screen_and_keep_every_word(words):
    srt = render(Transcript(None, 99, [segment(" ".join(words), 0)], []), "srt")
    cues = [cue.split("\n")[2:] for cue in srt.strip().split("\n\n")]
    assert all(len(lines) <= 2 and max(map(len, lines)) <= 42 for lines in cues)
    assert " ".join(line for lines in cues for line in lines).split() == words


def test_a_file_name_stays_one_cell_of_text():
    table = list(csv.reader(io.StringIO(render(TRANSCRIPT, "tsv", "=1+1\t.mp4")), "excel-tab"))
    assert table[0] == ["file", "segment", "start", "end", "word", "probability", "face"]
    assert table[1] == ["./=1+1\t.mp4", "1", "1", "2", "go", "0.5", "0"]
    assert [row[4] for row in table[1:]] == ["go", "left", "[unread]", "стоп"]


@given(st.lists(st.sampled_from(["a.mp4", "x/a.mov", "A.mp4", "a-2.mp4", "a-3.mp4", "a-2-2.mp4"])))
def test_no_two_inputs_share_an_output(inputs):
    assert len({stem.lower() for stem in distinct_stems(inputs)}) == len(inputs)


def test_close_gaps_keep_their_reasons_but_show_one_mark():
    gaps = [Unread(2, 2.2, "cut"), Unread(2.2, 2.7, "dark"), Unread(2.8, 3, "dark")]
    transcript = Transcript.of([TRANSCRIPT.segments[0], *gaps], "en", 3)
    assert transcript.unread == [gaps[0], Unread(2.2, 3, "dark")]
    assert render(transcript, "txt") == f"{transcript.text}\n" == "go left [unread]\n"
