import numpy as np
import pytest
from helpers import outputs, spoken
from hypothesis import given
from hypothesis import strategies as st

from lipread import Grammar, Segment
from lipread.reading.config import Calibration, Declining
from lipread.reading.covers import split_at_covers
from lipread.reading.decoding import Decoder
from lipread.reading.lexicon import COVERED, SILENCE, Lexicon
from lipread.reading.search import beam_search, greedy_search

LEXICON = Lexicon({"go": 2, "left": 3, "right": 3, "да": 2})
ANY_WORDS = Grammar.parse("(go | left | right | да)+")


def decode(text, grammar, declining=None, method=None):
    decoder = Decoder(LEXICON, 25, Grammar.parse(grammar), method, declining)
    parts = decoder(outputs(LEXICON, spoken(LEXICON, text), sure=0.99), 0)
    return [part.text if isinstance(part, Segment) else None for part in parts]


@pytest.mark.parametrize("method", ["greedy", "beam", "grammar"])
@given(st.lists(st.sampled_from(list(LEXICON.units)), min_size=1, max_size=6))
def test_every_decoder_reads_clear_outputs_with_their_times(method, words):
    log_probs = outputs(LEXICON, spoken(LEXICON, " _ ".join(["", *words, ""])))
    (segment,) = Decoder(LEXICON, 25, ANY_WORDS, method, Declining())(log_probs, 10)
    assert segment.text.split() == words
    time = 10.12
    for word in segment.words:
        length = len(LEXICON.units[word.word]) * 0.12
        assert (word.start, word.end) == pytest.approx((time, time + length))
        assert 0.9 < word.probability < 0.93
        time += length + 0.12


def test_the_beam_sees_through_a_flicker_that_misleads_greedy_search():
    units = spoken(LEXICON, "_ left _", frames_per_part=4)
    units[9] = LEXICON.units["right"][1]
    log_probs = outputs(LEXICON, units)
    assert [span.word for span in greedy_search(log_probs, LEXICON)] == ["left", "left"]
    assert beam_search(log_probs, LEXICON) == ["left"]


@pytest.mark.parametrize("method", ["greedy", "beam", "grammar"])
@given(st.integers(1, 30), st.integers(0, 1000))
def test_any_outputs_give_ordered_words_within_the_frames(method, frames, seed):
    chances = np.random.default_rng(seed).dirichlet(np.full(len(LEXICON), 0.1), frames) + 1e-12
    parts = Decoder(LEXICON, 25, ANY_WORDS, method)(np.log(chances).astype(np.float32), 0)
    edges = [0, *(t for part in parts for w in part.words for t in (w.start, w.end)), frames / 25]
    assert edges == sorted(edges)


def test_a_word_that_only_the_grammar_asks_for_is_withheld():
    said, grammar = "_ go go go right да да да _", "go go go left да да да"
    assert decode(said, grammar) == [grammar]
    assert decode(said, grammar, Declining(max_misfit=0.5)) == [None]
    assert decode(said, grammar, Declining(max_misfit=2)) == ["go go go", None, "да да да"]


def test_a_doubtful_sentence_stands_alone_but_not_amid_other_speech():
    decoder = Decoder(LEXICON, 25, Grammar.parse("go left"), None, Declining())
    doubtful = outputs(LEXICON, spoken(LEXICON, "_ go left _"), sure=0.25)
    other = outputs(LEXICON, spoken(LEXICON, "да да да да да"), sure=0.99)
    assert [part.text for part in decoder(doubtful, 0)] == ["go left"]
    assert {part.text for part in decoder(np.concatenate([other, doubtful]), 0)} == {"[unread]"}


def test_a_doubtful_word_is_withheld_where_the_video_is_cut():
    decoder = Decoder(LEXICON, 25, Grammar.parse("да go left"), None, Declining())
    cut = [
        outputs(LEXICON, spoken(LEXICON, "_ да go")),
        outputs(LEXICON, spoken(LEXICON, "left"), 0.12),
    ]
    whole = [*cut, outputs(LEXICON, spoken(LEXICON, "_ _"))]
    assert [part.text for part in decoder(np.concatenate(whole), 0)] == ["да go left"]
    assert [part.text for part in decoder(np.concatenate(cut), 0)] == ["да go", "[unread]"]


def test_speech_outside_the_grammar_is_unread_beside_speech_inside_it():
    assert decode("_ да да да _ go left _", "go left", Declining()) == [None, "go left"]


@given(st.permutations(list(LEXICON.units)), st.integers(0, 8), st.integers(0, 8))
def test_any_part_of_a_sentence_gives_only_words_that_it_shows(words, one, other):
    sentence = words * 2
    first, last = sorted([one, other])
    shown = sentence[first : last + 1]
    text = " ".join(["_"] * (first == 0) + shown + ["_"] * (last >= 7))
    read = " ".join(filter(None, decode(text, " ".join(sentence), Declining())))
    assert read in " ".join(shown)
    assert len(shown) < 4 or len(read.split()) >= len(shown) - 2


def test_calibration_changes_the_probabilities_and_not_the_words():
    log_probs = outputs(LEXICON, spoken(LEXICON, "_ go _"), sure=0.5)
    (raw,), (calibrated,) = (
        Decoder(LEXICON, 25, ANY_WORDS, None, Declining(), calibration)(log_probs, 0)
        for calibration in (None, Calibration(slope=1, offset=-np.log(3)))
    )
    assert calibrated.text == raw.text
    odds = raw.confidence / (1 - raw.confidence) / 3
    assert calibrated.confidence == pytest.approx(odds / (1 + odds), abs=0.002)


def test_covers_are_found_through_flicker():
    units = np.repeat([SILENCE, COVERED, SILENCE], 10)
    units[[3, 15]] = COVERED, SILENCE
    stretches = list(split_at_covers(outputs(LEXICON, units, sure=0.99), 25))
    assert stretches == [(False, 0, 10), (True, 10, 20), (False, 20, 30)]
