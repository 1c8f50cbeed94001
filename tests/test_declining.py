"""The bundled model on video that holds fewer words than a sentence, or none of its own."""

import alterations
import pytest
from alterations import HIDING, Take, in_another_studio, invents

import lipread
from lipread.corpus.manifest import read_manifest
from lipread.reading.transcript import MOUTH_COVERED


@pytest.fixture(scope="module")
def clips(grid):
    return read_manifest(grid / "test.jsonl")[::13]


@pytest.mark.parametrize("alter", HIDING)
def test_no_word_is_given_for_what_was_not_shown(reader, clips, alter):
    allowed = len(clips) // (10 if alter is alterations.in_an_illegal_order else 20)
    assert sum(invents(reader, alter(Take(clip))) for clip in clips) <= allowed


def test_without_declining_the_grammar_does_invent(clips):
    guesser = lipread.load_model(decline=False)
    assert invents(guesser, alterations.played_backwards(Take(clips[0])))
    assert invents(guesser, alterations.cut_before_the_last_word(Take(clips[0])))


def test_the_words_before_a_cut_are_still_read(reader, clips):
    read = [reader.transcribe(alterations.cut_before_the_last_word(Take(c)).frames) for c in clips]
    starts = [" ".join(clip.words[:2]) for clip in clips]
    assert sum(map(str.startswith, (each.text for each in read), starts, strict=True)) >= 0.8 * len(
        clips
    )


def test_a_cover_is_named_as_the_reason(reader, clips):
    videos = [alterations.covered_for_half_a_second(Take(clip)).frames for clip in clips[:6]]
    named = [MOUTH_COVERED in {gap.reason for gap in reader.transcribe(v).unread} for v in videos]
    assert sum(named) >= 5


def test_another_studio_is_no_reason_to_decline(reader, clips):
    videos = (in_another_studio(Take(clip)) for clip in clips)
    assert sum(not reader.transcribe(v.frames, fps=v.fps).words for v in videos) <= 1


def test_free_speech_is_not_forced_into_the_grammar(reader, data):
    transcripts = [reader.transcribe(path) for path in sorted(data.glob("wild/free-speech-*"))]
    assert len(transcripts) == 3
    assert sum(len(transcript.segments) for transcript in transcripts) <= 1
    assert all(transcript.unread for transcript in transcripts)


def test_other_words_and_phrases_give_none(reader, data):
    takes = read_manifest(data / "miracl" / "takes.jsonl")[::2]
    assert sum(bool(reader.transcribe(take.video).words) for take in takes) <= len(takes) // 20
