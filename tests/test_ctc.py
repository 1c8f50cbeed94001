from collections import defaultdict
from itertools import groupby, product

import numpy as np
import pytest
from helpers import outputs
from hypothesis import given
from hypothesis import strategies as st

from lipread.face.sighting import Sighting
from lipread.face.utterances import MouthTrack
from lipread.reading.alphabet import Alphabet
from lipread.reading.config import Declining
from lipread.reading.ctc import best_prefix
from lipread.reading.decoding import Decoder
from lipread.reading.grammar import Grammar
from lipread.reading.viterbi import GrammarSearch

LETTERS = Alphabet.of(["see", "set", "to"], spells=True)


def noise(seed, frames, units):
    return np.log(np.random.default_rng(seed).dirichlet([0.6] * units, frames)).astype(np.float32)


def paths(log_probs, units):
    """Every path's symbols and log probability."""
    for path in product(units, repeat=len(log_probs)):
        symbols = tuple(unit for unit, _ in groupby(path) if unit)
        yield symbols, sum(frame[unit] for frame, unit in zip(log_probs, path, strict=True))


def read(frames, method=None, grammar=None, sure=0.95, **options):
    """One character for each frame, with _ for the blank."""
    units = [0 if each == "_" else LETTERS.names.index(each) for each in frames]
    decoder = Decoder(
        LETTERS, 25, grammar and Grammar.parse(grammar), method, Declining(), **options
    )
    return list(decoder(outputs(LETTERS, units, sure), start=1))


@given(st.integers(0, 10**6), st.integers(1, 5))
def test_a_wide_beam_finds_the_likeliest_text(seed, frames):
    log_probs, totals = noise(seed, frames, 3), defaultdict(float)
    for symbols, log_probability in paths(log_probs, range(3)):
        totals[symbols] += np.exp(log_probability)
    assert tuple(best_prefix(log_probs, width=64)) == max(totals, key=totals.get)


@given(st.integers(0, 10**6), st.integers(3, 5))
def test_the_grammar_search_finds_the_word_with_the_best_path(seed, frames):
    words, alphabet = ["aa", "ab", "aba", "ba", "bb"], Alphabet("ab", spells=True)
    log_probs = noise(seed, frames, 4)
    scored = paths(alphabet.emissions(log_probs), [0, 2, 3])
    best = max((score, w) for s, score in scored for w in alphabet.decode(s) if w in words)[1]
    ((span,),) = GrammarSearch(Grammar.parse("\n".join(words)), alphabet, once=True)(log_probs)
    assert span.word == best


@given(st.integers(0, 10**6), st.integers(3, 5), st.sampled_from(["a", "aa", "ab", "aba"]))
def test_support_sums_over_every_path_that_spells_the_word(seed, frames, word):
    alphabet, log_probs = Alphabet("ab", spells=True), noise(seed, frames, 4)
    scored = paths(alphabet.emissions(log_probs), [0, 2, 3])
    total = sum(np.exp(score) for symbols, score in scored if alphabet.decode(symbols) == [word])
    support = alphabet.support(word, alphabet.chances(log_probs), slice(0), slice(None))
    assert support ** len(word) == pytest.approx(total, rel=1e-4)


@pytest.mark.parametrize("method", ["greedy", "beam", "grammar"])
def test_words_are_spelled_and_timed(method):
    (segment,) = read("____sse_e_ __to_____", method, "(see | set) to")
    times = [(word.word, word.start, word.end) for word in segment.words]
    assert times == [("see", 1.0, 1.44), ("to", 1.44, 1.8)]  # their symbols, and the gaps nearby
    assert 0.6 < segment.confidence < 0.95


def test_what_is_faint_or_outside_the_grammar_is_withheld():
    assert [part.text for part in read("____set_ __to_____", "greedy", sure=0.3)] == ["[unread]"]
    assert [part.text for part in read("____soe_ _tot____", None, "see set")] == ["[unread]"]


def test_a_phrase_is_given_whole_or_not_at_all():
    phrases = {"grammar": "see to\nset", "phrases": True}
    assert [part.text for part in read("se_e to", **phrases)] == ["see to"]
    assert [part.text for part in read("___to_ to_ to___", **phrases)] == ["[unread]"]
    for other in ("_" * 20, "___se_e o to___", "___sot___"):
        assert [part.text for part in read(other, **phrases)] == ["[unread]"]


@given(st.integers(0, 10**6), st.integers(1, 600), st.sampled_from([5, 25, 120]), st.integers(1, 9))
def test_pieces_cover_a_track_and_none_is_too_long(seed, frames, fps, longest):
    activity = np.random.default_rng(seed).random(frames).tolist()
    track = MouthTrack([Sighting(index / fps, None) for index in range(frames)], activity)
    pieces = list(track.pieces(longest))
    assert [each for piece in pieces for each in piece.sightings] == track.sightings
    assert all(0 <= np.ptp(piece.times) <= longest + 1e-9 for piece in pieces)


def test_a_long_track_is_cut_in_its_pause():
    activity = [0.0 if 70 <= index < 82 else 1.0 for index in range(150)]
    first, _ = MouthTrack([Sighting(index / 25, None) for index in range(150)], activity).pieces(4)
    assert 70 < len(first.sightings) < 82
