from collections import Counter
from itertools import islice, product

import pytest
from helpers import outputs, spoken
from hypothesis import given
from hypothesis import strategies as st

from lipread import Grammar
from lipread.corpus.manifest import read_manifest
from lipread.reading.lexicon import Lexicon
from lipread.reading.prompts import propose_prompts, word_columns
from lipread.reading.viterbi import GrammarSearch


def test_the_fewest_possible_prompts_cover_the_bundled_words(run, reader, tmp_path):
    code, out, _ = run("adapt", "--prompts", 25)
    (tmp_path / "prompts.csv").write_text(out)
    clips = read_manifest(tmp_path / "prompts.csv")
    assert (code, len({clip.video for clip in clips})) == (0, 25)
    assert {word for clip in clips for word in clip.words} == set(reader.model.config.words)


@pytest.mark.parametrize(
    ("text", "needed"),
    [("a (b | c)+ [d]", 2), ("a b\nc\nd a", 3), ("([a] [b])* c | d+", 2), ("[a | b | c | d]", 4)],
)
def test_prompts_are_sentences_of_the_grammar_and_cover_it(text, needed):
    grammar, lexicon = Grammar.parse(text), Lexicon(dict.fromkeys("abcd", 2))
    prompts = list(islice(propose_prompts(grammar, list("abcd")), 30))
    assert set(" ".join(prompts[:needed]).split()) == set("abcd")
    for prompt in prompts:
        (spans,) = GrammarSearch(grammar, lexicon, once=True)(
            outputs(lexicon, spoken(lexicon, prompt))
        )
        assert [span.word for span in spans] == prompt.split()


def test_without_a_grammar_every_word_gets_its_turn():
    words = [f"w{number}" for number in range(15)]
    said = Counter(" ".join(islice(propose_prompts(None, words), 6)).split())
    assert said == dict.fromkeys(words, 2)


COLUMNS = st.lists(st.sets(st.sampled_from("abcd"), min_size=1).map(sorted), min_size=1, max_size=4)


@given(COLUMNS)
def test_a_grammar_of_columns_is_shown_as_them(columns):
    grammar = Grammar.parse(" ".join(f"({' | '.join(column)})" for column in columns))
    assert [*map(sorted, word_columns(grammar))] == columns


@given(st.lists(st.text("abc", min_size=1, max_size=3), min_size=1, max_size=5))
def test_columns_offer_only_sentences_that_can_be_read(sentences):
    columns = word_columns(Grammar.parse("\n".join(map(" ".join, sentences))))
    assert columns is None or {*map("".join, product(*columns))} == set(sentences)
