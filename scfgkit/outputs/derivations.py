"""Every derivation of a grammar, a sentence at a time: shortest first, and in code-point order within a length.

The grammar is split by length, which leaves no dead ends. Its leftmost derivations are then grown together, a word at
a time, so those of one sentence end together, and a prefix is derived once for all the sentences that share it.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from scfgkit.plain.binary import Binary, source_of
from scfgkit.plain.graphs import Components, reachable
from scfgkit.plain.intersection import Intersection, counting
from scfgkit.plain.intersection_kernel import AMOUNT
from scfgkit.plain.origins import RuleLimitError, located
from scfgkit.plain.scfg import NOTHING, Array, Scfg
from scfgkit.plumbing import limits
from scfgkit.plumbing.errors import ScfgError

_FIRST_BOUND = 8

# Linked lists of (first, rest), ending in None, which share their tails.
_Linked = Any
# The symbols still to expand, the origins so far from last to first, and the log probability.
_Partial = tuple[_Linked, _Linked, float]
# A rule's symbols from right to left, its origin, and its log probability.
_Option = tuple[list[int], int, float]
# The origins of a leftmost derivation, and its log probability.
WeightedDerivation = tuple[list[int], float]

_JUST_A_WORD: _Option = [], -1, 0.0
_ENDLESS = (
    "a sentence has infinitely many derivations, so its outputs cannot be listed: `{}` can recur without adding a "
    "word; bound it with --count"
)


def lengths(scfg: Scfg, most_rules: int) -> Iterator[tuple[int, Binary, int]]:
    """For each number of words that some sentence has: rules split by length, and the start symbol for that one."""
    shortest, longest = 0, _FIRST_BOUND
    while True:
        counted = Intersection(scfg, counting(scfg, (0, longest)), most_rules)
        roots = dict(zip(counted.variables[counted.roots, AMOUNT].tolist(), counted.roots.tolist(), strict=True))
        yield from ((length, counted.rules, roots[length]) for length in sorted(roots) if shortest <= length <= longest)
        if longest + 1 not in roots:
            return
        shortest, longest = longest + 1, longest + longest // 2


def by_sentence(
    scfg: Scfg, most_rules: int, stands_for_all: Array, passed_over: Array, trouble: str = _ENDLESS
) -> Iterator[tuple[int, list[WeightedDerivation]]]:
    """The derivations of each sentence, with its number of words.

    Of a choice that does not matter, the origins `passed_over` are left out, and one `stands_for_all`. `trouble` is
    the error for a nonterminal that recurs with no word.
    """
    for length, rules, root in lengths(scfg, most_rules):
        needed = reachable(rules.size, *rules.edges(), np.array([root]))
        rules = rules.select(needed[rules.head] & ~np.isin(rules.origins, passed_over))
        rules = rules._replace(log_weight=np.where(np.isin(rules.origins, stands_for_all), 0, rules.log_weight))
        for nonterminal in np.flatnonzero(Components(rules.size, *rules.edges()).cyclic)[:1].tolist():
            source = source_of(rules, nonterminal)
            raise ScfgError(located(source, trouble.format(source.nonterminal if source else "?")))
        yield from ((length, derivations) for derivations in _Walk(scfg, rules, root).sentences())


class _Walk:
    def __init__(self, scfg: Scfg, rules: Binary, root: int) -> None:
        self._rules, self._root, self._word_of = rules, root, scfg.leaf_word.tolist()
        # A head's rules that begin with a word, by that word; and the others.
        self._by_word: defaultdict[int, defaultdict[int, list[_Option]]] = defaultdict(lambda: defaultdict(list))
        self._others: defaultdict[int, list[_Option]] = defaultdict(list)
        columns = rules.head, rules.left, rules.right, rules.origins, rules.log_weight
        for head, left, right, origin, log_weight in zip(*(column.tolist() for column in columns), strict=True):
            symbols = [symbol for symbol in (right, left) if symbol != NOTHING]
            if symbols and symbols[-1] < 0:
                self._by_word[head][self._word_of[~symbols.pop()]].append((symbols, origin, log_weight))
            else:
                self._others[head].append((symbols, origin, log_weight))

    def sentences(self) -> Iterator[list[WeightedDerivation]]:
        untried = [iter([[((self._root, None), None, 0.0)]])]
        while untried:
            if (partials := next(untried[-1], None)) is None:
                untried.pop()
                continue
            complete, waiting = self._expanded(partials)
            if complete:
                yield [(_unlinked(origins), log_probability) for _, origins, log_probability in complete]
            else:
                untried.append(self._after_each_word(waiting))

    def _expanded(self, pending: list[_Partial]) -> tuple[list[_Partial], dict[int, list[_Partial]]]:
        """Those that are complete, and the others by the symbol that gives their next word, which is taken off."""
        complete: list[_Partial] = []
        waiting: defaultdict[int, list[_Partial]] = defaultdict(list)
        count = 0
        while pending:
            symbols, origins, log_probability = partial = pending.pop()
            if symbols is None:
                complete.append(partial)
            else:
                symbol, rest = symbols
                if symbol < 0 or symbol in self._by_word:
                    waiting[symbol].append((rest, origins, log_probability))
                pending += (_grown(rest, origins, log_probability, each) for each in self._others.get(symbol, ()))
            count += symbols is None or symbols[0] < 0 or symbols[0] in self._by_word
            self._check(count + len(pending))
        return complete, waiting

    def _after_each_word(self, waiting: dict[int, list[_Partial]]) -> Iterator[list[_Partial]]:
        ways: defaultdict[int, list[tuple[list[_Partial], list[_Option]]]] = defaultdict(list)
        for symbol, partials in waiting.items():
            options = self._by_word[symbol] if symbol >= 0 else {self._word_of[~symbol]: [_JUST_A_WORD]}
            for word, own in options.items():
                ways[word].append((partials, own))
        for word in sorted(ways):
            self._check(sum(len(partials) * len(own) for partials, own in ways[word]))
            yield [_grown(*partial, option) for partials, own in ways[word] for partial in partials for option in own]

    def _check(self, count: int) -> None:
        if count > limits.DERIVATIONS:
            raise RuleLimitError.at(
                source_of(self._rules, self._root),
                f"listing outputs would hold more than the limit of {limits.DERIVATIONS:,} derivations at once; "
                "`sample` and `translate` have no such limit",
            )


def _grown(symbols: _Linked, origins: _Linked, log_probability: float, option: _Option) -> _Partial:
    added, origin, log_weight = option
    for symbol in added:
        symbols = symbol, symbols
    return symbols, (origin, origins) if origin >= 0 else origins, log_probability + log_weight


def _unlinked(linked: _Linked) -> list[int]:
    items = []
    while linked:
        item, linked = linked
        items.append(item)
    return items[::-1]
