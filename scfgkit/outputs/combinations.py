"""Enumerating with outputs: each distinct combination of texts, with the probability of all its derivations."""

import math
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import groupby, product
from operator import itemgetter
from typing import TypeVar

import numpy as np

from scfgkit.compiler.as_output import pieces_of
from scfgkit.compiler.ending import ending
from scfgkit.compiler.template_errors import template_words
from scfgkit.corpora.sentences import Words
from scfgkit.language.evaluate import Evaluator
from scfgkit.language.tree import SENTENCE, Alternative, Call, Expression, ItemText
from scfgkit.outputs.derivations import WeightedDerivation, by_sentence
from scfgkit.outputs.tracing import Tracer, end_to_end
from scfgkit.outputs.writing import Writer
from scfgkit.plain.draft import Draft, Option
from scfgkit.plain.scfg import Array, Scfg
from scfgkit.plumbing.batches import filled
from scfgkit.plumbing.errors import GrammarError, Place

_FIRST_BATCH, _LARGEST_BATCH = 16, 4096
_CASES_FOR_A_BOUND = 20_000

Key = TypeVar("Key")
Combination = tuple[tuple[Words, ...], float]


def combinations(writer: Writer, unmerged: Scfg, outputs: Sequence[str], most_rules: int) -> Iterator[Combination]:
    """The sentence, without its end marker, and each output, with their log probability. In the sentences' order."""
    groups = (each for _, each in by_sentence(unmerged, most_rules, *_unread_rows(writer.tracer)))
    for found in _written(writer, groups, [SENTENCE, *outputs]):
        yield from sorted(_summed(found).items())


def output_language(
    writer: Writer, output: str, places: dict[str, Place], most_rules: int, uniform: bool = False
) -> Iterator[tuple[Words, float]]:
    """The texts of one output, shortest first, with log probabilities or, if `uniform`, log numbers of derivations.

    An end marker at the end of a text is left out. Derivations are taken in the order of a lower bound on the text's
    length, so once that is n, the texts of up to n words are all known.
    """
    provenance = writer.tracer.provenance
    bounding, rules = _Bounding(writer.tracer, output).grammar()
    first, others = (np.flatnonzero(np.isin(rules, each) & (not uniform)) for each in _unread_rows(writer.tracer))
    trouble = (
        f"the texts of `{output}` cannot be listed by length: `{{}}` can recur without a word of its own in them; "
        "without --as, `enumerate` has a column for them"
    )
    groups = by_sentence(ending(bounding, places, True, []), most_rules, first, others, trouble)
    pending: dict[Words, float] = {}
    for bound, group in groupby(groups, itemgetter(0)):
        derivations = (
            [(rules[origins].tolist(), 0.0 if uniform else weight) for origins, weight in each] for _, each in group
        )
        found = [pair for each in _written(writer, derivations, [output]) for pair in each]
        opened = [(words[:-1] if words[-1:] == (provenance.end,) else words, weight) for (words,), weight in found]
        pending = _summed([*pending.items(), *opened])
        # A later text has more than `bound` words, but one of them may be its marker.
        for words in sorted((words for words in pending if len(words) < bound), key=_shortest_first):
            yield words, pending.pop(words)
    yield from ((words, pending[words]) for words in sorted(pending, key=_shortest_first))


def _shortest_first(words: Words) -> tuple[int, Words]:
    return len(words), words


def _written(
    writer: Writer, groups: Iterable[Sequence[WeightedDerivation]], texts: Sequence[str]
) -> Iterator[list[Combination]]:
    """The texts of each group's derivations. The batches start small, so that the first come at once."""
    for batch in filled(groups, _LARGEST_BATCH, first=_FIRST_BATCH, growth=2):
        frames = writer.tracer.frames(*end_to_end([origins for group in batch for origins, _ in group]), "unmerged")
        words = writer.words(frames, texts)
        yield from ([(tuple(next(words)), weight) for _, weight in group] for group in batch)


def _summed(pairs: Iterable[tuple[Key, float]]) -> dict[Key, float]:
    terms: defaultdict[Key, list[float]] = defaultdict(list)
    for key, log_weight in pairs:
        terms[key].append(log_weight)
    return {
        key: (peak := max(logs)) + math.log(math.fsum(math.exp(x - peak) for x in logs)) for key, logs in terms.items()
    }


def _unread_rows(tracer: Tracer) -> tuple[Array, Array]:
    """The first rule, and the others, of each empty helper that chooses among rows that no template can read."""
    provenance, read = tracer.provenance, set()
    for layout in tracer.layouts:
        for name in {name for each in layout.alternative.template_expressions() for name in each.variables}:
            read |= {id(tracer.values[number]) for number in tracer.possible_values.get((layout.alternative, name), ())}
    firsts: list[int] = []
    others: list[int] = []
    for rules in provenance.empty_helpers():
        if not any(id(row) in read for rule in rules for row in provenance.choices[rule].bindings.values()):
            firsts.append(rules[0])
            others += rules[1:]
    return np.array(firsts, np.int64), np.array(others, np.int64)


class _Bounding:
    """The unmerged grammar, yielding one dummy word for each word that the output is sure to have.

    A nonterminal is split by the set of its texts that the output uses. A text that is used twice counts once.
    """

    def __init__(self, tracer: Tracer, output: str) -> None:
        self._tracer, self._draft, self._output = tracer, Draft(), output
        self._evaluator = Evaluator(sys.maxsize)
        self._numbers: dict[tuple[int, frozenset[str]], int] = {}
        self._pending: list[tuple[int, frozenset[str]]] = []
        self._fewest: dict[Expression, int] = {}

    def grammar(self) -> tuple[Scfg, Array]:
        """With the unmerged rule behind each of its own."""
        provenance = self._tracer.provenance
        scfg, dummy, sides = provenance.unmerged, self._draft.leaf("x"), provenance.unmerged.right_sides()
        self._nonterminal(0, frozenset([self._output]))
        rules = []
        for (head, texts), options in zip(self._pending, self._draft.options, strict=True):
            for rule in range(scfg.first_rule[head], scfg.first_rule[head + 1]):
                choice = provenance.choices[rule]
                assert isinstance(choice.alternative, Alternative)
                words, asked = self._uses(choice.alternative, texts)
                children = zip((symbol for symbol in sides[rule] if symbol >= 0), choice.calls, strict=True)
                symbols = [
                    self._nonterminal(each, frozenset(asked[call]) if call else texts) for each, call in children
                ]
                symbols += [dummy] * (words * choice.chooses_alternative)
                options.append(Option(tuple(symbols), scfg.probability[rule], source=scfg.sources[rule]))
                rules.append(rule)
        return self._draft.finish(provenance.end, False, merge=False), np.array(rules)

    def _nonterminal(self, head: int, texts: frozenset[str]) -> int:
        if (head, texts) not in self._numbers:
            self._numbers[head, texts] = self._draft.nonterminal(self._tracer.provenance.unmerged.label(head), [])
            self._pending.append((head, texts))
        return self._numbers[head, texts]

    def _uses(self, alternative: Alternative, texts: frozenset[str]) -> tuple[int, defaultdict[Call, set[str]]]:
        """The fewest words that the alternative itself adds to these texts, and what it asks of its items."""
        words, asked = 0, defaultdict(set)
        for piece in (piece for text in texts for piece in pieces_of(alternative, text)):
            item = piece if isinstance(piece, Expression) else alternative.items[piece.item]
            if isinstance(item, Expression):
                words += self._fewest_words(alternative, item)
            elif isinstance(piece, ItemText):
                asked[item].add(piece.name)
        return words, asked

    def _fewest_words(self, alternative: Alternative, expression: Expression) -> int:
        """0 where that would take long to find, or hangs on a position."""
        if expression not in self._fewest:
            names, tracer, counts = sorted(expression.variables), self._tracer, []
            domains = [tracer.possible_values.get((alternative, name), ()) for name in names]
            for numbers in product(*domains) if math.prod(map(len, domains)) <= _CASES_FOR_A_BOUND else ():
                with suppress(GrammarError):  # these values need not go together
                    bindings = {name: tracer.values[number] for name, number in zip(names, numbers, strict=True)}
                    counts.append(len(template_words(self._evaluator, expression, bindings)))
            self._fewest[expression] = min(counts, default=0)
        return self._fewest[expression]
