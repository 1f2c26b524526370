"""Forward weights (Stolcke, 1995) over a filled span chart, with the mean cost of the derivations that they sum."""

from typing import NamedTuple

from scfgkit.parsing.agenda import is_waiting, pop, push
from scfgkit.parsing.chains import Chains
from scfgkit.parsing.costed import MANTISSA, ONE, Costed, accumulate, load, settled, store, times
from scfgkit.parsing.rule_tries import HEAD, SYMBOL, RuleTries
from scfgkit.parsing.span_storage import ARC, FIRST_ENTRY, FROM_ENTRY, ITEM, SpanChart
from scfgkit.plain.scfg import Array
from scfgkit.plumbing.jit import kernel, subroutine, unsigned


class Forward(NamedTuple):
    """A context is all of a derivation around a nonterminal: the words before it, and anything after it."""

    prefixes: Array  # the result: by word, the weight of the derivations that begin with the words up to it
    contexts: Array  # by entry: those of its head
    predicted: Array  # by nonterminal: its contexts at this column
    sums: Array  # by node of the left corners
    agenda: Array


@kernel("derivation entropy")
def read_forward(tries: RuleTries, corners: Chains, onward: Array, chart: SpanChart, forward: Forward) -> None:
    """`onward` is the weight of all that may follow each arc in its rules."""
    entries, contexts = chart.entries, forward.contexts
    for column in range(len(forward.prefixes)):
        first, stop = chart.columns[column, FIRST_ENTRY], chart.columns[column + 1, FIRST_ENTRY]
        if column == 0:
            _predict(corners, forward, corners.entrance[0], ONE)
        for each in range(first, stop):
            entry = unsigned(each)
            item = entries[entry, ITEM]
            if item >= 0:
                store(contexts, entry, load(contexts, unsigned(chart.items[unsigned(item), FROM_ENTRY])))
                symbol = tries.arcs[unsigned(entries[entry, ARC]), SYMBOL]
                if symbol < tries.nonterminals:
                    _predict(corners, forward, corners.entrance[symbol], _whole(chart, onward, contexts, entry))
        while is_waiting(forward.agenda):
            node = pop(forward.agenda)
            context = settled(forward.sums, node)
            store(forward.predicted, node, context)
            for step in range(corners.first[node], corners.first[node + 1]):
                _predict(corners, forward, corners.target[step], times(context, load(corners.weights, step)))
        for each in range(first, stop):
            entry = unsigned(each)
            arc = unsigned(entries[entry, ARC])
            if entries[entry, ITEM] < 0:
                store(contexts, entry, load(forward.predicted, tries.arcs[arc, HEAD]))
            if tries.arcs[arc, SYMBOL] >= tries.nonterminals:
                accumulate(forward.prefixes, column, _whole(chart, onward, contexts, entry))


@subroutine(inline=True)
def _whole(chart: SpanChart, onward: Array, contexts: Array, entry: int) -> Costed:
    around = times(load(contexts, entry), load(onward, unsigned(chart.entries[entry, ARC])))
    return times(around, load(chart.entry_weights, entry))


@subroutine(inline=True)
def _predict(corners: Chains, forward: Forward, node: int, context: Costed) -> None:
    if forward.sums[unsigned(node), MANTISSA] == 0:
        push(forward.agenda, corners.rank[node], node)
    accumulate(forward.sums, unsigned(node), context)
