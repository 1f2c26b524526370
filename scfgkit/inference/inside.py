"""The span chart that sums over derivations, and the grammar that it reads.

That grammar has the end marker as a word and no empty rule. The cost of one of its rules is minus its log probability,
plus the entropy of the empty derivations that it leaves out. So the mean cost of its derivations is the entropy of the
given grammar's.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from scfgkit.inference.engine import Engine
from scfgkit.parsing.chains import summed_steps
from scfgkit.parsing.costed import costed
from scfgkit.parsing.folding import fold, over_children, selected
from scfgkit.parsing.rule_tries import lay_out, unit_rules
from scfgkit.parsing.span_parser import SpanParser
from scfgkit.plain.binary import binarise, source_of
from scfgkit.plain.empties import null_probabilities
from scfgkit.plain.mean_matrix import MeanMatrix
from scfgkit.plain.origins import SMALLEST_PROBABILITY, RuleSource, too_improbable
from scfgkit.plain.productions import Productions
from scfgkit.plain.scfg import Array, Scfg, sums
from scfgkit.plumbing.threads import map_ahead, thread_count

Job = TypeVar("Job")
Result = TypeVar("Result")

# Below this many rules, a sentence is over too soon for threads to pay.
_RULES_FOR_THREADS = 2_000


class Inside:
    def __init__(self, scfg: Scfg) -> None:
        self._marked = marked = scfg.with_marker()
        self.words, self.folding = len(scfg.vocabulary), fold(marked)
        cut, variants, empty_rules = self.folding.cut, self.folding.variants, self.folding.empty_rules
        log_empty, log_nonempty = _log_null_probabilities(marked, cut)

        # The grammar of the empty derivations, and that of the others.
        log_weight = np.log(cut.probability) + over_children(cut, log_empty)
        empty_cost = _costs(cut.heads[empty_rules], log_weight[empty_rules], cut.size)
        self.empties = selected(cut, empty_rules, np.exp(-empty_cost))
        log_weight = np.log(variants.probability) + over_children(variants, log_nonempty)
        log_weight += self.folding.of_left_out(log_empty)
        self.variants = np.flatnonzero(np.isfinite(log_weight))
        cost = _costs(variants.heads[self.variants], log_weight[self.variants], cut.size)
        self.rules = rules = selected(variants, self.variants, np.exp(-cost))
        if rules.probability.min() < SMALLEST_PROBABILITY:
            raise too_improbable(self.source_of(rules.heads[rules.probability.argmin()]))
        if len(empty_rules):
            cost += self.folding.of_left_out(self.entropies(self.empties, empty_cost))[self.variants]
        self.cost = cost

        units, children = unit_rules(rules)
        escape = sums(np.delete(rules.heads, units), np.delete(rules.probability, units), rules.size)
        steps = summed_steps(
            rules.size + self.words,
            rules.heads[units],
            children,
            rules.probability[units],
            cost[units],
            escape,
            True,
            self.source_of,
        )
        weights = costed(rules.probability, cost)
        self.tries, self.arc_at = lay_out(rules, weights, marked.leaf_word, self.words, steps, takes_best=False)
        self.parser = SpanParser(self.tries)

    @cached_property
    def last_arcs(self) -> Array:
        """The arc that ends each of `rules`."""
        return self.arc_at[self.rules.first_symbol[1:] - 1]

    def source_of(self, nonterminal: int) -> RuleSource | None:
        return source_of(self._marked, nonterminal) if nonterminal < self._marked.size else None

    def entropies(self, rules: Productions, cost: Array) -> Array:
        """The mean cost of each nonterminal's derivations. A critical recursion makes it infinite."""
        own = sums(rules.heads, rules.probability * cost, rules.size)
        return MeanMatrix(rules, self.source_of).expected_totals(own)

    def map(self, work: Callable[[Job], Result], sentences: Sequence[Job], jobs: int | None) -> list[Result]:
        threads = thread_count(jobs)
        return list(map_ahead(work, sentences, threads if len(self.cost) >= _RULES_FOR_THREADS else 1))


_OF_ENGINES: WeakKeyDictionary[Engine, Inside] = WeakKeyDictionary()


def inside_of(engine: Engine) -> Inside:
    if engine not in _OF_ENGINES:
        _OF_ENGINES[engine] = Inside(engine.scfg)
    return _OF_ENGINES[engine]


def _costs(heads: Array, log_weight: Array, size: int) -> Array:
    """Minus the log of each rule's share of its head's weight. That of a share near 1 keeps all its digits."""
    order = np.lexsort((log_weight, heads))
    heaviest = order[np.diff(heads[order], append=-1) != 0]
    peak = np.zeros(size)
    peak[heads[heaviest]] = log_weight[heaviest]
    behind = peak[heads] - log_weight
    others = np.exp(-behind)
    others[heaviest] = 0
    return behind + np.log1p(sums(heads, others, size))[heads]


def _log_null_probabilities(scfg: Scfg, cut: Productions) -> tuple[Array, Array]:
    empty, nonempty = np.zeros(cut.size), np.ones(cut.size)
    if scfg.lengths.min() == 0:
        empty[: scfg.size], nonempty[: scfg.size] = (each[: scfg.size] for each in null_probabilities(binarise(scfg)))
    with np.errstate(divide="ignore"):
        log_empty, log_nonempty = np.log(empty), np.log(nonempty)
    for tail in reversed(range(scfg.size, cut.size)):
        rule = cut.first_rule[tail]
        side = cut.symbols[cut.first_symbol[rule] : cut.first_symbol[rule + 1]]
        if side.min() >= 0:
            all_empty = np.cumsum(np.append(0, log_empty[side]))
            log_empty[tail], log_nonempty[tail] = (
                all_empty[-1],
                np.logaddexp.reduce(all_empty[:-1] + log_nonempty[side]),
            )
    return log_empty, log_nonempty
