"""Tell a person what to mouth: a few sentences that show every word, or a table of choices."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from graphlib import TopologicalSorter
from random import Random

from lipread.reading.grammar import END, START, Arc, Grammar

_WORDS_WITHOUT_GRAMMAR = 5
_MAX_COLUMNS = 12


def propose_prompts(grammar: Grammar | None, words: list[str]) -> Iterator[str]:
    """Endless sentences. Each adds the most words not yet said, then those said least.

    With no grammar, a sentence is a few of the `words` in any order.
    """
    steps = _steps_onward(grammar or _any_order(words))
    targets = {node: [arc.target for arc in arcs] for node, arcs in steps.items()}
    from_the_end = [node for node in TopologicalSorter(targets).static_order() if node != END]
    said, ahead, random = Counter[str](), {END: 0.0}, Random(0)

    def worth(arc: Arc) -> float:
        """Of taking this step, and the best ones after it."""
        return (10.0 ** -min(said[arc.word], 9) if arc.word else 0) + ahead[arc.target]

    while True:
        for node in from_the_end:
            ahead[node] = max(map(worth, steps[node]), default=-float("inf"))
        node, sentence = START, []
        while node != END:
            random.shuffle(steps[node])  # so that a word's neighbours vary
            _, node, word = max(steps[node], key=worth)
            said[word] += 1
            sentence.append(word)
        yield " ".join(filter(None, sentence))


def word_columns(grammar: Grammar) -> list[list[str]] | None:
    """For a grammar whose sentences are just one word from each of a few columns."""
    steps = defaultdict(list)
    for arc in grammar.arcs:
        steps[arc.source].append(arc)

    def choices(nodes: set[int]) -> frozenset[Arc | None]:
        """The words that may come next. None stands for the sentence's end."""
        reached = list(nodes)
        for node in reached:
            silent = {arc.target for arc in steps[node] if not arc.word} - nodes
            reached += silent
            nodes = nodes | silent
        words = (arc for node in nodes for arc in steps[node] if arc.word)
        return frozenset([*words, *[None] * (END in nodes)])

    columns, ahead = list[list[str]](), choices({START})
    while None not in ahead and len(columns) < _MAX_COLUMNS:
        targets = defaultdict[str, set[int]](set)
        for arc in filter(ahead.__contains__, grammar.arcs):
            targets[arc.word].add(arc.target)
        ahead, *others = {choices(nodes) for nodes in targets.values()}
        if others:
            return None
        columns.append(list(targets))
    return columns if ahead == {None} else None


def _any_order(words: list[str]) -> Grammar:
    slots = Grammar.of_sentence(words[:_WORDS_WITHOUT_GRAMMAR]).arcs
    return Grammar(tuple(slot._replace(word=word) for slot in slots for word in words))


def _steps_onward(grammar: Grammar) -> dict[int, list[Arc]]:
    """The arcs from each node, less those that go back to repeat something."""
    steps = defaultdict(list)
    for arc in grammar.arcs:
        steps[arc.source].append(arc)
    path, visited = {START: iter(steps[START][:])}, {START}
    while path:
        node = next(reversed(path))
        if (step := next(path[node], None)) is None:
            del path[node]
        elif step.target in path:
            steps[node].remove(step)
        elif step.target not in visited:
            visited.add(step.target)
            path[step.target] = iter(steps[step.target][:])
    return {node: steps[node] for node in visited}
