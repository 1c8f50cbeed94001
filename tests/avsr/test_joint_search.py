from collections import defaultdict
from itertools import groupby, product
from zlib import crc32

import numpy as np
import pytest
from helpers import outputs
from hypothesis import given
from hypothesis import strategies as st

from lipread.reading.config import Declining
from lipread.reading.decoding import Decoder
from lipread.reading.grammar import Grammar
from lipread.reading.joint import CtcPrefixes, joint_search
from lipread.reading.pieces import UNKNOWN, Pieces

END = 3
PIECES = Pieces([" ", " a", " play", " pla", "y", "ing", "'", "s", "a", "=", " it"])


def noise(seed, rows):
    return np.log(np.random.default_rng(seed).dirichlet([0.6] * (END + 1), rows), dtype=np.float32)


def chances_of_texts(log_probs):
    totals = defaultdict(float)
    for path in product(range(END + 1), repeat=len(log_probs)):
        text = tuple(unit for unit, _ in groupby(path) if unit)
        totals[text] += np.exp(log_probs[range(len(path)), path].sum(dtype=float))
    return totals


@given(st.integers(0, 10**6), st.integers(1, 4), st.lists(st.integers(1, 2), max_size=3))
def test_prefix_scores_are_the_sums_over_all_paths(seed, frames, prefix):
    log_probs = noise(seed, frames)
    ctc, totals = CtcPrefixes(log_probs), chances_of_texts(log_probs)
    for token in prefix:
        ctc.grow(np.array([0]), np.array([token]))
    assert np.exp(ctc.whole()[0]) == pytest.approx(totals[*prefix], rel=1e-4)
    for token, score in zip([1, 2], ctc.begin_with(np.array([[1, 2]]))[0], strict=True):
        start = (*prefix, token)
        expected = sum(chance for text, chance in totals.items() if text[: len(start)] == start)
        assert np.exp(score) == pytest.approx(expected, rel=1e-4)


@given(st.integers(0, 10**6), st.integers(1, 4), st.sampled_from([0.1, 0.6]))
def test_a_wide_beam_finds_the_best_sentence(seed, frames, weight):
    log_probs, prefixes = noise(seed, frames), [()]

    def after(prefix):
        return noise([seed, crc32(bytes(prefix))], 1)[0]

    def follow(parents, tokens):
        prefixes[:] = [(*prefixes[p], int(t)) for p, t in zip(parents, tokens, strict=True)]
        return np.array([*map(after, prefixes)])

    def score(text, chance):
        tokens = (END, *text, END)[: frames + 1]  # with a token in every frame, no end is scored
        attended = sum(after(tokens[:at])[tokens[at]] for at in range(1, len(tokens)))
        return (1 - weight) * attended + weight * np.log(chance)

    scores = {t: score(t, c) for t, c in chances_of_texts(log_probs).items() if END not in t}
    found = joint_search(log_probs, follow, beam=100, ctc_weight=weight)
    assert found.score == pytest.approx(max(scores.values()), abs=1e-4)
    assert found.score == pytest.approx(scores[*found.tokens], abs=1e-4)


def units(pieces):
    named = {"_": 0, "?": UNKNOWN}
    return [named.get(p, p in PIECES.names and PIECES.names.index(p)) for p in pieces.split("|")]


def read(frames, searched=None, grammar=None):
    """Both are pieces between bars, with _ for the blank."""
    decoder = Decoder(PIECES, 25, grammar and Grammar.parse(grammar), None, Declining())
    log_probs = outputs(PIECES, units(f"_|_|_|{frames}|_|_|_"), sure=0.995)
    return list(decoder(log_probs, 0, lambda: [u for u in units(searched or frames) if u]))


@pytest.mark.parametrize(
    ("frames", "text"),
    [
        (" it|'|s| play|ing", "it's playing"),
        (" pla|y|_| |a| | a", "play a a"),  # not in their fewest pieces
        (" |=|a", "a"),  # nothing that a spreadsheet or a subtitle would act on
    ],
)
def test_pieces_join_into_words(frames, text):
    (segment,) = read(frames)
    assert (segment.text, {type(word.word) for word in segment.words}) == (text, {str})
    assert segment.confidence > 0.9


def test_a_word_is_timed_by_its_pieces_and_the_gaps_around_them():
    (segment,) = read(" it|_|_| play|ing" + "|_" * 20 + "| a")
    assert [(w.start, w.end) for w in segment.words] == [(0, 0.2), (0.2, 0.52), (0.92, 1.28)]


def test_what_only_the_decoder_believes_is_withheld():
    parts = read(" it|_|_|_|_|_|_| play|ing", searched=" it| a| play|ing")
    assert [part.text for part in parts] == ["it", "[unread]", "playing"]
    assert [part.text for part in read("_|_|_", searched=" it| a")] == ["[unread]"]
    assert [p.text for p in read(" it| a| pla|?|ing")] == ["it a", "[unread]"]


@pytest.mark.parametrize("held", [2, 3])
def test_a_word_that_the_decoder_says_twice_is_given_once(held):
    parts = read(" it|_|_|" + " a|" * held + "_|_|_| play|ing", searched=" it| a| a| play|ing")
    assert " ".join(part.text for part in parts).split().count("a") == 1
    (twice,) = read(" a" + "|_" * 30 + "| a")
    assert [(word.word, word.start) for word in twice.words] == [("a", 0), ("a", 1.16)]


def test_speech_that_the_decoder_passes_over_is_marked():
    parts = read(" pla|y|ing|_| a|_| pla|y|'|s", searched=" pla|y|ing| pla|y|'|s")
    assert [part.text for part in parts] == ["playing", "[unread]", "play's"]
    (missed,) = read(" it|_| a" + "|_|_|_|_| play" * 10, searched=" it| a")
    assert (missed.text, missed.end > 2.2) == ("[unread]", True)


def test_a_weak_stretch_does_not_sink_a_whole_window():
    pause = "|_" * 9
    sure, faint = f" it{pause}| a{pause}|" * 6, f"_{pause}|" * 24
    parts = read(f"{sure}_{pause}|{faint}_", searched=" it| a|" * 6 + " play|ing|" * 24 + "_")
    given = [word.word for part in parts for word in getattr(part, "words", [])]
    assert len(given) >= 8
    assert "playing" not in given


@pytest.mark.parametrize("frames", [" play|ing", " pla|y|ing"])
def test_a_grammar_takes_a_word_however_it_is_split(frames):
    (segment,) = read(frames, grammar="playing\nplays\nit")
    assert segment.text == "playing"
    assert segment.confidence > 0.9
