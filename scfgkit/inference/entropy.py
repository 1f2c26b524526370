"""The entropy over whole derivations given a prefix, and its fall at each word (Hale, 2006).

If the derivations that begin with a prefix have the probability Z and the mean cost C, their entropy is C + log Z.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from scfgkit.corpora.sentences import Sentence, Words
from scfgkit.inference.engine import Engine
from scfgkit.inference.forward_kernel import Forward, read_forward
from scfgkit.inference.inside import Inside, inside_of
from scfgkit.inference.reading import batches
from scfgkit.parsing.agenda import new_agenda
from scfgkit.parsing.chains import summed_steps
from scfgkit.parsing.costed import COST, MANTISSA, costed, logarithms
from scfgkit.parsing.span_parser import LINES_A_STEP
from scfgkit.parsing.span_storage import FIRST_ENTRY, in_a_row
from scfgkit.plain.scfg import Array, sums

# Of the two terms of an entropy, this much may be rounding.
_NOISE = 1e-14


class DerivationEntropies(NamedTuple):
    """One sentence with its end marker, and two figures in bits for each of its words."""

    words: tuple[str, ...]
    derivation_entropy: Array
    entropy_reduction: Array


class _PrefixReader:
    def __init__(self, inside: Inside) -> None:
        self.inside = inside
        rules, arc_count = inside.rules, len(inside.tries.arcs)
        totals = inside.entropies(rules, inside.cost)
        self.at_start = float(totals[0])

        # For each symbol of each rule: the rule's cost, and the mean cost of the symbols after that one.
        own, owners = np.append(totals, 0)[np.maximum(rules.symbols, -1)], rules.owners
        last = rules.first_symbol[1:] - 1
        cost = inside.cost[owners]
        position, first = last, rules.first_symbol[:-1]
        while (goes_on := position > first).any():
            position, first = position[goes_on] - 1, first[goes_on]
            cost[position] = cost[position + 1] + own[position + 1]

        # The last arc of a rule has the rule's weight already.
        inner = np.delete(np.arange(len(owners)), last)
        arcs, probability = inside.arc_at[inner], rules.probability[owners[inner]]
        through = sums(arcs, probability, arc_count)
        through[through == 0] = 1
        self.onward = costed(through, sums(arcs, probability * cost[inner], arc_count) / through)

        first = rules.first_symbol[:-1]
        corner, is_corner = rules.symbols[first].astype(np.int64), rules.symbols[first] >= 0
        escape = sums(rules.heads[~is_corner], rules.probability[~is_corner], rules.size)
        heads, corner, probability, cost = (
            each[is_corner] for each in (rules.heads, corner, rules.probability, cost[first])
        )
        self.corners = summed_steps(rules.size, heads, corner, probability, cost, escape, False, inside.source_of)

    def prefix_weights(self, words: Sequence[int]) -> Array:
        """Unsettled rows, one for each word."""
        nodes = len(self.corners.rank)
        # The last column would only complete the sentence.
        with self.inside.parser.chart_of(in_a_row(words)[:-1]) as chart:
            entries = int(chart.columns[len(words), FIRST_ENTRY])
            forward = Forward(
                np.zeros((len(words), 3)),
                np.empty((entries, 3)),
                np.empty((nodes, 3)),
                np.zeros((nodes, 3)),
                new_agenda(nodes),
            )
            steps = LINES_A_STEP * (entries + len(words) * len(self.corners.target) // 4)
            read_forward.sized(steps)(self.inside.tries, self.corners, self.onward, chart, forward)
        return forward.prefixes


_OF_ENGINES: WeakKeyDictionary[Engine, _PrefixReader] = WeakKeyDictionary()


def derivation_entropies(engine: Engine, sentences: Sequence[Words], jobs: int | None = None) -> tuple[Array, Array]:
    """In bits, for each token of these closed sentences: the entropy after it, and the fall to that, or 0.

    The derivations are those of the engine's rules. Both are nan from an impossible word on.
    """
    if engine not in _OF_ENGINES:
        _OF_ENGINES[engine] = _PrefixReader(inside_of(engine))
    reader = _OF_ENGINES[engine]
    corpus = engine.vocabulary.encode_verbatim(sentences)
    numbered = list(map(tuple, corpus.sentences()))
    distinct = list(dict.fromkeys(numbered))
    known = dict(zip(distinct, reader.inside.map(reader.prefix_weights, distinct, jobs), strict=True))
    weights = np.concatenate([np.empty((0, 3)), *map(known.__getitem__, numbered)])
    with np.errstate(invalid="ignore", divide="ignore"):
        # An infinite cost is nan once a negligible weight has multiplied it.
        cost = np.where(np.isnan(weights[:, COST]), np.inf, weights[:, COST]) / weights[:, MANTISSA]
        entropy = np.where(weights[:, MANTISSA] > 0, cost + logarithms(weights), np.nan)
        position = np.arange(len(cost)) - np.repeat(corpus.offsets[:-1], np.diff(corpus.offsets))
        noise = _NOISE * np.sqrt(position + 1) * (1 + np.where(np.isinf(cost), 0, cost))
        entropy[entropy < noise] = 0
        fall = np.where(position > 0, np.roll(entropy, 1), reader.at_start) - entropy
        fall[fall < 2 * noise] = 0
    return entropy / math.log(2), fall / math.log(2)


def entropies_by_sentence(
    engine: Engine, sentences: Iterable[Sentence], jobs: int | None = None
) -> Iterator[DerivationEntropies]:
    for batch in batches(engine.vocabulary.finished(sentences)):
        entropy, reduction = derivation_entropies(engine, batch, jobs)
        for words, (start, stop) in zip(batch, pairwise(np.cumsum([0, *map(len, batch)]).tolist()), strict=True):
            yield DerivationEntropies(words, entropy[start:stop], reduction[start:stop])
