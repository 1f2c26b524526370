"""The likeliest derivations of a sentence, and the likeliest partial analyses of a prefix."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice

import numpy as np

from scfgkit.parsing.ranking import Derivation, Forest, Ranker
from scfgkit.parsing.span_storage import in_a_row
from scfgkit.plain.productions import Productions
from scfgkit.plain.scfg import Scfg, runs, starts
from scfgkit.plumbing import limits
from scfgkit.plumbing.errors import LimitError


class BestParser:
    """Words are numbers in the vocabulary, and rules are those of the grammar given."""

    def __init__(self, scfg: Scfg) -> None:
        self._marked, self._words = scfg.with_marker(), len(scfg.vocabulary)

    @cached_property
    def _whole(self) -> Ranker:
        return Ranker(self._marked, self._marked.leaf_word, self._words)

    @cached_property
    def _partial(self) -> Ranker:
        return Ranker(_prefix_grammar(self._marked), self._marked.leaf_word, self._words)

    def ranked(self, words: Sequence[int]) -> Iterator[Derivation]:
        """All derivations of a sentence without its end marker, from the likeliest. Cycles make them endless."""
        lattice = in_a_row([*words, self._words - 1])
        with self._whole.parser.chart_of(lattice) as chart:
            for log_probability, rules in Forest(self._whole, chart, len(lattice)).derivations(len(lattice) - 1):
                yield Derivation(log_probability, [rule - 1 for rule in rules[1:]])

    def beginnings(self, words: Sequence[int], most: int) -> list[list[Derivation]]:
        """After each word, the likeliest leftmost derivations that stop as soon as they have produced it."""
        lattice = in_a_row(words)
        rule_of = np.append(self._marked.owners, np.arange(len(self._marked.probability))) - 1
        with self._partial.parser.chart_of(lattice) as chart:
            forest = Forest(self._partial, chart, len(lattice))
            return [
                [Derivation(log_probability, rule_of[rules[1:]].tolist()) for log_probability, rules in ranked]
                for ranked in (islice(forest.derivations(column), most) for column in range(1, len(lattice)))
            ]


def _prefix_grammar(rules: Productions) -> Productions:
    """A grammar whose derivations are the beginnings of the given one's.

    Its first nonterminals are open copies, with a rule for each entry of `symbols`: that entry's rule, cut off after
    it, with that entry open. The given rules follow.
    """
    owners = rules.owners
    lengths = np.arange(len(owners)) - rules.first_symbol[owners] + 1
    if lengths.sum() > limits.CHART_ITEMS:
        raise LimitError(
            f"the beginnings of this grammar's rules pass the limit of {limits.CHART_ITEMS:,} symbols; "
            f"its longest rule has {lengths.max():,}"
        )
    closed = np.where(rules.symbols >= 0, rules.symbols + rules.size, rules.symbols)
    symbols = closed[runs(rules.first_symbol[owners], lengths)]
    symbols[np.cumsum(lengths) - 1] = rules.symbols
    return Productions(
        starts(np.append(rules.heads[owners], rules.heads + rules.size), 2 * rules.size),
        np.append(0, np.cumsum(np.append(lengths, rules.lengths))),
        np.append(symbols, closed),
        np.append(rules.probability[owners], rules.probability),
    )
