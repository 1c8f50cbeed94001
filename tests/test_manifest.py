import pytest
from hypothesis import given
from hypothesis import strategies as st

from lipread.corpus.alignment import read_word_times
from lipread.corpus.manifest import Clip, read_manifest
from lipread.errors import CorpusError
from lipread.text import words_of


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (
            "m.jsonl",
            '{"video": "a/b.mp4", "text": "go now", "start": 1.5, "mouth": true, "x": []}\n',
        ),
        (
            "m.JSONL",
            '\ufeff\r\n{"Video": "a\\\\b.mp4", "Text": "Go, now!", "start": "1.5", "mouth": 1}',
        ),
        ("m.csv", 'video,text,start,mouth\na/b.mp4,"Go, now",1.5,TRUE\n'),
        (
            "m.csv",
            "My clips;;;\r\n\r\nVideo ; TEXT;Start;Mouth;\r\n;;;\r\na/b.mp4; go now ;1,5;yes;\r\n",
        ),
        ("m.tsv", '"video"\t"text"\t"start"\t"mouth"\n"a/b.mp4"\t"go now"\t1.5\tTRUE\n'),
        ("m.tsv", "mouth\tstart\ttext\tvideo\tend\ntrue\t1.5\tgo, now\ta/b.mp4\n"),
    ],
)
def test_manifests_as_people_save_them(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode())
    [clip] = read_manifest(tmp_path / name)
    assert clip == Clip(tmp_path / "a" / "b.mp4", clip.text, start=1.5, mouth=True)
    assert clip.words == ["go", "now"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("m.jsonl", b"", "no clips"),
        ("m.jsonl", b'{"video": "a", "text": "b"}\n[1]', "line 2: not a JSON object"),
        ("m.jsonl", b'{"video": "a"}', "line 1: a has no text"),
        ("m.jsonl", b'{"video": ["a"], "text": "b"}', "video must be a single value"),
        ("m.csv", b"file,words\na,b", "'video' and 'text'"),
        ("m.csv", b"video,text\na,go, now", "line 2: more cells"),
        ("m.csv", b'video,text\na,"go\nb,now\n', "unexpected end of data"),
        ("m.csv", b"video,text,text\na,b,c", "'text' twice"),
        ("m.csv", b'video,text,start\na,b,"1,5"', "line 2: start is '1,5'"),
        ("m.csv", b"video,text\na,\nb,go\nc,", "line 2: a has no text; line 4: c has no text"),
        ("m.csv", b"video,text,start,end\na,b,2,1", "not after start"),
        ("m.csv", b"video,text,mouth\na,b,maybe", "true or false"),
        ("m.csv", b"video,text,face\na,b,left", "a face's number"),
        ("m.csv", "video,text\na,é".encode("latin-1"), "UTF-8"),
    ],
)
def test_a_faulty_manifest_names_its_fault(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(CorpusError, match=cause):
        read_manifest(tmp_path / name)


def test_alignments_in_ticks_and_in_seconds(tmp_path):
    (tmp_path / "a.align").write_text(
        "0 25000 sil\n25000 37500 go\n37500 50000 sp\n50000 75000 now\n"
    )
    (tmp_path / "a.txt").write_text("1.0\t1.5\tGo\n\n2\t3\tnow\n")
    for name in ("a.align", "a.txt"):
        assert read_word_times(tmp_path / name, ["go", "now"]) == [(1, 1.5), (2, 3)]
        with pytest.raises(CorpusError, match="not the clip's text"):
            read_word_times(tmp_path / name, ["go", "away"])


def test_words_keep_the_marks_that_their_script_needs():
    assert words_of("Don’t, ‘Cafe\u0301’! नमस्ते। 你好。") == ["don't", "café", "नमस्ते", "你好"]


@given(st.text())
def test_words_survive_being_written_out_and_read_again(text):
    assert words_of(" ".join(words_of(text))) == words_of(text)
