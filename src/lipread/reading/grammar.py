"""The text format that says which sentences may be read. docs/grammars.md describes it."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from lipread.errors import GrammarError
from lipread.files import read_text
from lipread.text import words_of

MAX_CHARACTERS = 1_000_000
MAX_SIZE = 20_000  # words and operators, with every rule written out
MAX_DEPTH = 50

START, END = 0, 1

_DEFINITION = re.compile(r"\s*(<[^<>]+>)\s*=(.*)")
_TOKEN = re.compile(r"<[^<>]+>|[()\[\]|+*<>={}/?]|[^\s()\[\]|+*<>={}/?]+")
_CLOSER = {"(": ")", "[": "]"}


class Arc(NamedTuple):
    source: int
    target: int
    word: str  # empty for a free step


@dataclass(frozen=True)
class Grammar:
    """A graph in which each path from node START to node END spells a sentence."""

    arcs: tuple[Arc, ...]
    name: str = "grammar"

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Grammar:
        return cls.parse(read_text(Path(path), GrammarError), str(path))

    @classmethod
    def parse(cls, text: str, name: str = "grammar") -> Grammar:
        try:
            return cls(tuple(_Builder(*_parse(text)).arcs), name)
        except GrammarError as error:
            raise GrammarError(f"{name}: {error}") from None

    @classmethod
    def of_sentence(cls, words: list[str]) -> Grammar:
        nodes = [START, *range(END + 1, END + len(words)), END]
        return cls(tuple(map(Arc, nodes, nodes[1:], words, strict=False)))

    @property
    def words(self) -> list[str]:
        return list(dict.fromkeys(arc.word for arc in self.arcs if arc.word))


class _Term(NamedTuple):
    kind: Literal["word", "rule", "sequence", "choice", "repeat"]
    parts: tuple[_Term, ...] = ()
    text: str = ""


_NOTHING = _Term("word")


def _parse(text: str) -> tuple[_Term, dict[str, _Term]]:
    """The choice of sentences, and the named rules."""
    if len(text) > MAX_CHARACTERS:
        raise GrammarError(f"longer than {MAX_CHARACTERS:,} characters")
    sentences, rules = [], {}
    for number, line in _statements(text):
        try:
            if definition := _DEFINITION.fullmatch(line):
                name = definition[1].lower()
                if name in rules:
                    raise GrammarError(f"{name} is defined twice")
                rules[name] = _choice(_tokens(definition[2]), "", 0)
            else:
                sentences.append(_choice(_tokens(line), "", 0))
        except GrammarError as error:
            raise GrammarError(f"line {number}: {error}") from None
    if not sentences:
        raise GrammarError(
            "no sentence: at least one line must be other than a <rule> = definition"
        )
    return _Term("choice", tuple(sentences)), rules


def _statements(text: str) -> Iterator[tuple[int, str]]:
    statements: list[tuple[int, list[str]]] = []
    for number, written in enumerate(text.splitlines(), 1):
        line = written.partition("#")[0].strip()
        if line.startswith("|") and statements:
            statements[-1][1].append(line)
        elif line:
            statements.append((number, [line]))
    return ((number, " ".join(lines)) for number, lines in statements)


def _tokens(text: str) -> Iterator[str]:
    return iter([*_TOKEN.findall(text), ""])


def _choice(tokens: Iterator[str], closer: str, depth: int) -> _Term:
    """The alternatives up to `closer`, which is empty for the end of the line."""
    if depth > MAX_DEPTH:
        raise GrammarError(f"brackets are nested more than {MAX_DEPTH} deep")
    alternatives: list[list[_Term]] = [[]]
    while (token := next(tokens)) != closer:
        sequence = alternatives[-1]
        if not token:
            raise GrammarError(f"'{closer}' is missing")
        if token == "|":
            alternatives.append([])
        elif token in _CLOSER:
            inner = _choice(tokens, _CLOSER[token], depth + 1)
            sequence.append(inner if token == "(" else _Term("choice", (inner, _NOTHING)))
        elif token in "+*" and sequence:
            again = _Term("repeat", (sequence.pop(),))
            sequence.append(again if token == "+" else _Term("choice", (again, _NOTHING)))
        elif token in ")]+*<>=":
            raise GrammarError(f"unexpected '{token}'")
        elif token in "{}/?":  # operators in other formats, so not safe to drop as punctuation
            raise GrammarError(f"unexpected '{token}': remove it, or write (a | b), [a] or a+")
        elif token.startswith("<"):
            sequence.append(_Term("rule", text=token.lower()))
        else:
            sequence += [_Term("word", text=word) for word in words_of(token)]
    if not all(alternatives):
        raise GrammarError("an alternative has no words; write an optional part as [words]")
    return _joined("choice", [_joined("sequence", terms) for terms in alternatives])


def _joined(kind: Literal["sequence", "choice"], terms: list[_Term]) -> _Term:
    return terms[0] if len(terms) == 1 else _Term(kind, tuple(terms))


class _Builder:
    def __init__(self, sentences: _Term, rules: dict[str, _Term]) -> None:
        self.rules = rules
        self.arcs: list[Arc] = []
        self.last_node, self.size = END, 0
        self.connect(sentences, START, END, ())

    def node(self) -> int:
        self.last_node += 1
        return self.last_node

    def connect(self, term: _Term, source: int, target: int, within: tuple[str, ...]) -> None:
        self.size += 1
        if self.size > MAX_SIZE:
            raise GrammarError(f"more than {MAX_SIZE:,} words and operators once written out")
        if len(within) > MAX_DEPTH:
            raise GrammarError(f"rules and operators are nested more than {MAX_DEPTH} deep")
        inside = (*within, term.text)
        match term.kind:
            case "word":
                self.arcs.append(Arc(source, target, term.text))
            case "rule" if term.text not in self.rules:
                raise GrammarError(f"{term.text} is not defined")
            case "rule" if term.text in within:
                raise GrammarError(f"{term.text} refers to itself; repeat with + or * instead")
            case "rule":
                self.connect(self.rules[term.text], source, target, inside)
            case "choice":
                for part in term.parts:
                    self.connect(part, source, target, inside)
            case "sequence":
                nodes = [source, *(self.node() for _ in term.parts[1:]), target]
                for index, part in enumerate(term.parts):
                    self.connect(part, nodes[index], nodes[index + 1], inside)
            case "repeat":
                first, last = self.node(), self.node()
                self.arcs += [Arc(source, first, ""), Arc(last, first, ""), Arc(last, target, "")]
                self.connect(term.parts[0], first, last, inside)
