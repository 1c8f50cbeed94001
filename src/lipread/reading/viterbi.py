"""Exact search for the best path through a grammar, and forced alignment as its simplest case."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import islice

import numpy as np

from lipread.errors import GrammarError
from lipread.reading.alphabet import Outputs
from lipread.reading.grammar import END, START, Arc, Grammar
from lipread.reading.lexicon import FIRST_WORD, SILENCE, Lexicon
from lipread.reading.search import WORD_COST, Span
from lipread.video.frame import Floats

OTHER_SPEECH = "<other>"  # the word of a span that no sentence of the grammar explains
CUT = "<cut>"  # the word of an empty span, where the frames begin or end in mid-sentence
SENTENCE_COST = 1.0  # where the grammar allows both, one long sentence beats two short ones
CUT_COST = 6.0  # of beginning or ending in mid-sentence
MAX_LINKS = 200_000

_OTHER_SPEECH_FRAMES = 8  # at the least


class GrammarSearch:
    """Finds any number of sentences (exactly one with `once`), with silence between any words.

    Each arc of the grammar is a chain of states, one for each of its word's units, and each state
    lasts a frame or more, but for CTC's blanks. A row of scores holds the nodes, then the states.

    With `other_cost`, not everything need be a whole sentence. Speech between sentences may be left
    unexplained, at that cost a frame below the frame's best word, and the frames may begin or end
    inside any word, which CUT marks.
    """

    def __init__(
        self, grammar: Grammar, outputs: Outputs, other_cost: float = np.inf, once: bool = False
    ) -> None:
        _check_words(grammar, outputs)
        self.outputs, self.other_cost, self.once = outputs, other_cost, once
        self.nodes = 1 + max(max(arc.source, arc.target) for arc in grammar.arcs)
        spoken = [arc for arc in grammar.arcs if arc.word]
        pausing = sorted({START, *(arc.target for arc in spoken)})
        self._lay_out(
            [
                *((Arc(node, node, ""), [SILENCE]) for node in pausing),
                *((arc, chain) for arc in spoken for chain in outputs.chains(arc.word)),
                (Arc(START, START, OTHER_SPEECH), [len(outputs)] * _OTHER_SPEECH_FRAMES),
            ]
        )
        self._link(grammar)
        in_words = (self.units >= FIRST_WORD) & (self.units < len(outputs))
        self.cuts = self.nodes + np.flatnonzero(in_words & (other_cost < np.inf))

    def __call__(self, log_probs: Floats) -> list[list[Span]]:
        """The sentences on the best path; none if there are too few frames for any path."""
        other = log_probs[:, FIRST_WORD:].max(axis=1) - self.other_cost
        emissions = np.column_stack([self.outputs.emissions(log_probs), other])
        nodes = self.nodes
        scores = np.full((len(log_probs) + 1, nodes + len(self.units)), -np.inf, np.float32)
        scores[0, nodes] = 0  # the silence at START
        self._reach_nodes(scores[0])
        scores[0, self.cuts] = -CUT_COST
        for last, row, emitted in zip(scores, scores[1:], emissions, strict=False):
            np.maximum(last[nodes:], last[self.previous] - self.entry_cost, out=row[nodes:])
            if len(self.leaps):
                row[self.leaps] = np.maximum(row[self.leaps], last[self.leaps - 2])
            row[nodes:] += emitted[self.units]
            self._reach_nodes(row)
        scores[-1, self.cuts] -= CUT_COST
        endings = np.append(END if self.once else START, self.cuts)
        final = int(endings[scores[-1, endings].argmax()])
        return self._trace_back(scores, final) if scores[-1, final] > -np.inf else []

    def _reach_nodes(self, row: Floats) -> None:
        row[: self.nodes] = np.maximum.reduceat(row[self.exits] - self.exit_cost, self.links[:-1])

    def _lay_out(self, chains: list[tuple[Arc, Sequence[int]]]) -> None:
        self.arcs = [arc for arc, _ in chains]
        lengths = np.array([len(units) for _, units in chains])
        self.units = np.concatenate([units for _, units in chains])
        self.lasts = self.nodes + lengths.cumsum() - 1
        firsts = lengths.cumsum() - lengths
        self.previous = self.nodes + np.arange(len(self.units)) - 1
        self.previous[firsts] = [arc.source for arc in self.arcs]
        self.entry_cost = np.zeros(len(self.units), np.float32)
        self.entry_cost[firsts] = [WORD_COST if arc.word else 0 for arc in self.arcs]
        # The states that may be reached over a blank.
        blanks = np.setdiff1d(np.flatnonzero(self.units == SILENCE), firsts)
        self.leaps = self.nodes + 1 + blanks[self.units[blanks - 1] != self.units[blanks + 1]]

    def _link(self, grammar: Grammar) -> None:
        """Link each node to the chains from whose end it is reached by free steps alone."""
        steps = defaultdict(list)
        for arc in grammar.arcs:
            if not arc.word:
                steps[arc.source].append(arc.target)
        after_restart = _reachable(START, steps)
        links: list[tuple[int, float, int]] = []
        for chain, arc in enumerate(self.arcs):
            reached = _reachable(arc.target, steps)
            links += [(node, 0.0, chain) for node in reached]
            if END in reached and not self.once:
                links += [(node, SENTENCE_COST, chain) for node in after_restart - reached]
            if len(links) > MAX_LINKS:
                raise GrammarError(f"{grammar.name}: too many optional parts in a row to search")
        targets, costs, chains = zip(*sorted(links), strict=True)
        self.links = np.searchsorted(targets, np.arange(self.nodes + 1))  # each node's first link
        self.exits = self.lasts[list(chains)]
        self.exit_cost = np.array(costs, np.float32)

    def _trace_back(self, scores: Floats, place: int) -> list[list[Span]]:
        frame = len(scores) - 1
        sentences = [[Span(CUT, frame, frame)] if place >= self.nodes else []]
        while frame:
            restarts = False
            if place < self.nodes:
                links = slice(self.links[place], self.links[place + 1])
                best = (scores[frame, self.exits[links]] - self.exit_cost[links]).argmax()
                place, restarts = self.exits[links][best], self.exit_cost[links][best] > 0
            word, end = self.arcs[np.searchsorted(self.lasts, place)].word, frame
            while frame and place >= self.nodes:
                state, frame = place - self.nodes, frame - 1
                source = int(self.previous[state])
                if len(self.leaps) and place in self.leaps:
                    source -= bool(scores[frame, source - 1] > scores[frame, source])
                if scores[frame, source] - self.entry_cost[state] > scores[frame, place]:
                    place = source
            if restarts or word == OTHER_SPEECH:
                sentences.append([])
            if word:
                sentences[-1].append(Span(word, frame, end))
        if place > self.nodes:  # the first state is the silence at START
            sentences[-1].append(Span(CUT, 0, 0))
        return [spans[::-1] for spans in sentences[::-1] if spans]


def align(words: list[str], log_probs: Floats, outputs: Outputs) -> list[Span]:
    """Where in the frames each of the known words lies; empty if they do not fit."""
    sentences = GrammarSearch(Grammar.of_sentence(words), outputs, once=True)(log_probs)
    return sentences[0] if sentences else []


def align_parts(words: list[str], log_probs: Floats, lexicon: Lexicon) -> list[list[int]]:
    """For each word, the frame at which each of its parts starts, and then the word's end."""
    each_part = Lexicon({str(unit): 1 for unit in range(FIRST_WORD, len(lexicon))})
    spans = align([str(unit) for w in words for unit in lexicon.units[w]], log_probs, each_part)
    remaining = iter(spans)
    by_word = [list(islice(remaining, len(lexicon.units[word]))) for word in words]
    return [[*(part.start for part in parts), parts[-1].end] for parts in by_word if parts]


def _reachable(node: int, steps: dict[int, list[int]]) -> set[int]:
    reached, frontier = {node}, [node]
    while frontier:
        new = set(steps.get(frontier.pop(), ())) - reached
        reached |= new
        frontier += new
    return reached


def _check_words(grammar: Grammar, outputs: Outputs) -> None:
    if unknown := [word for word in grammar.words if not outputs.chains(word)]:
        more = f" and {len(unknown) - 10} more" if len(unknown) > 10 else ""
        raise GrammarError(
            f"{grammar.name}: the model cannot produce {', '.join(map(repr, unknown[:10]))}{more}: "
            "it knows only the words, or the letters, that it was trained on"
        )
