import itertools
import re

import numpy as np
import pytest
from helpers import outputs, spoken
from hypothesis import given
from hypothesis import strategies as st

from lipread.errors import GrammarError
from lipread.reading.grammar import Grammar
from lipread.reading.lexicon import Lexicon
from lipread.reading.search import WORD_COST
from lipread.reading.viterbi import GrammarSearch

LEXICON = Lexicon({"a": 2, "b": 2})

# A grammar, and the regular expression that means the same.
grammars = st.recursive(
    st.sampled_from([("a", "a"), ("b", "b")]),
    lambda inner: st.one_of(
        st.builds(lambda x, y: (f"{x[0]} {y[0]}", x[1] + y[1]), inner, inner),
        st.builds(lambda x, y: (f"({x[0]} | {y[0]})", f"({x[1]}|{y[1]})"), inner, inner),
        inner.map(lambda x: (f"[{x[0]}]", f"({x[1]})?")),
        inner.map(lambda x: (f"({x[0]})+", f"({x[1]})+")),
        inner.map(lambda x: (f"({x[0]})*", f"({x[1]})*")),
    ),
    max_leaves=5,
)


@given(grammars, st.integers(0, 1000))
def test_the_search_finds_the_very_best_path_that_the_grammar_allows(grammar, seed):
    text, pattern = grammar
    log_probs = np.random.default_rng(seed).normal(0, 4, (5, 6)).astype(np.float32)

    def score(units):
        merged = "".join(str(unit) for unit, _ in itertools.groupby(units))
        words = merged.replace("23", "a").replace("45", "b").replace("0", "")
        if not re.fullmatch(pattern, words):
            return -np.inf
        return log_probs[range(5), units].sum() - WORD_COST * len(words)

    best = max(map(score, itertools.product([0, 2, 3, 4, 5], repeat=5)))
    units = np.zeros(5, int)
    for sentence in GrammarSearch(Grammar.parse(text), LEXICON, once=True)(log_probs):
        for word, start, end in sentence:
            splits = [
                np.repeat(LEXICON.units[word], [n, end - start - n]) for n in range(1, end - start)
            ]
            units[start:end] = max(splits, key=lambda s: log_probs[range(start, end), s].sum())
    assert score(units) == pytest.approx(best, abs=1e-4)


def sentences(grammar, text):
    path = GrammarSearch(Grammar.parse(grammar), LEXICON)(outputs(LEXICON, spoken(LEXICON, text)))
    return [" ".join(span.word for span in sentence) for sentence in path]


def test_an_utterance_may_hold_any_number_of_sentences():
    assert sentences("a b", "_ a b a _ b _") == ["a b", "a b"]
    assert sentences("a b", "_ _") == []
    assert sentences("a+ [b]", "a a _ a b") == ["a a a b"]


def test_a_grammar_as_people_type_it(tmp_path):
    path = tmp_path / "grammar.txt"
    path.write_bytes(
        "\ufeff# Phrases\r\n\r\nA, <Rest>!  # why\r\n<rest> = A\r\n  | B.\r\n".encode()
    )
    assert Grammar.load(path).arcs == Grammar.parse("a (a | b)").arcs


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no sentence"),
        ("<x> = a", "no sentence"),
        ("a\n(a | b", r"line 2: '\)' is missing"),
        ("a ]", "unexpected ']'"),
        ("a b?", r"unexpected '\?'"),
        ("a/b", "unexpected '/'"),
        ("+ a", r"unexpected '\+'"),
        ("x = a", "unexpected '='"),
        ("a | | b", "no words"),
        ("<x>", "<x> is not defined"),
        ("<x>\n<x> = a\n<x> = b", "line 3: <x> is defined twice"),
        ("<x>\n<x> = a [<x>]", "<x> refers to itself"),
        ("a hello b", "cannot produce 'hello'"),
    ],
)
def test_a_faulty_grammar_names_its_fault(text, cause):
    with pytest.raises(GrammarError, match=cause):
        GrammarSearch(Grammar.parse(text), LEXICON)


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("(" * 5000 + "a" + ")" * 5000, "nested"),
        ("a" + "+" * 5000, "nested"),
        ("a " * 600_000, "characters"),
        ("[a] " * 2000, "optional parts"),
        (
            "<0>\n<20> = a\n" + "".join(f"<{n}> = <{n + 1}> <{n + 1}>\n" for n in range(20)),
            "20,000",
        ),
    ],
    ids=["brackets", "operators", "length", "links", "expansion"],
)
def test_a_grammar_past_a_limit_is_refused(text, limit):
    with pytest.raises(GrammarError, match=limit):
        GrammarSearch(Grammar.parse(text), LEXICON)
