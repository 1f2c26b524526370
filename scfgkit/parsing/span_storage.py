"""The arrays of the span chart, and the lattices that it reads.

An *item* is a node over a span. An *entry* is an item, or the start of a rule, together with an arc that waits for
its symbol. A column's entries are gathered in *runs*, one for each symbol, with the latest origin first.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scfgkit.parsing.agenda import new_agenda
from scfgkit.parsing.rule_tries import RuleTries
from scfgkit.plain.scfg import Array

# Of an item. RUN is the run that waits for it, or -1. CURSOR and LINK queue it at the origin of its next entry there.
# It was made from the entry FROM_ENTRY, or the step ~FROM_ENTRY, and the item FROM_ITEM: in the cheapest way, if the
# chart takes the best.
ORIGIN, NODE, RUN, CURSOR, LINK, FROM_ENTRY, FROM_ITEM = range(7)
# Of an entry, after its ORIGIN: the node that it leads to, its arc, and its item, or -1 for an opening.
LEADS_TO, ARC, ITEM = range(1, 4)
# Of a run.
AWAITED, START, STOP = range(3)
# Of a column. The runs for words come last. ROOT is the item of the start symbol over all that was read, or -1.
FIRST_ITEM, FIRST_ENTRY, FIRST_RUN, FIRST_WORD_RUN, ROOT, STEPS, QUEUE = range(7)
# Of a column of a lattice: the word that leads to it, and from where; from where a gap does; and the word after it.
# A gap is any word but the end marker.
WORD, WORD_FROM, GAP_FROM, NEXT_WORD = range(4)
GAP = -2

_FIRST_ROOM = 1 << 12


class SpanScratch(NamedTuple):
    """Between columns it is as it was made."""

    sums: Array  # by node, within one span
    made_from: Array  # by node
    item_of: Array  # by node, or -1
    touched: Array  # a list of nodes
    agenda: Array  # of nodes
    is_viable: Array  # by symbol: whether it can begin with the next word
    viable: Array  # a list of those
    tally: Array  # by symbol: its entries in this column
    last_opening: Array  # by head, or -1: its viable openings, linked by `earlier_opening`
    earlier_opening: Array
    predicted: Array  # a list of heads
    opened: Array  # a list of arcs


class SpanChart(NamedTuple):
    items: Array
    item_weights: Array
    entries: Array
    entry_weights: Array
    runs: Array
    columns: Array
    origins: Array  # an agenda
    scratch: SpanScratch


def new_span_scratch(tries: RuleTries) -> SpanScratch:
    nodes, arcs = len(tries.first_arc) - 1, len(tries.arcs)
    return SpanScratch(
        np.zeros((nodes, 3)),
        np.empty((nodes, 2), np.int32),
        np.full(nodes, -1, np.int32),
        np.empty(nodes, np.int32),
        new_agenda(tries.first_state + (int(tries.first_arc[tries.first_state]) if tries.takes_best else 0)),
        np.zeros(tries.symbols, np.bool_),
        np.empty(tries.symbols, np.int32),
        np.zeros(tries.symbols, np.int64),
        np.full(tries.nonterminals, -1, np.int32),
        np.empty(arcs, np.int32),
        np.empty(arcs + tries.nonterminals + 1, np.int32),
        np.empty(arcs, np.int32),
    )


def new_span_chart(tries: RuleTries) -> SpanChart:
    items, entries = 3 * len(tries.first_arc) + _FIRST_ROOM, len(tries.arcs) + _FIRST_ROOM
    return SpanChart(
        np.empty((items, 7), np.int32),
        np.empty((items, 3)),
        np.empty((entries, 4), np.int32),
        np.empty((entries, 3)),
        np.empty((entries, 3), np.int32),
        np.zeros((0, 7), np.int64),
        new_agenda(0),
        new_span_scratch(tries),
    )


def in_a_row(words: Sequence[int] | Array) -> Array:
    """The lattice of one string, in which GAP may stand for a word. No word matches a number of -1."""
    lattice = np.full((len(words) + 1, 4), -1, np.int64)
    lattice[1:, WORD] = lattice[:-1, NEXT_WORD] = words
    lattice[np.arange(1, len(lattice)), np.where(lattice[1:, WORD] == GAP, GAP_FROM, WORD_FROM)] = np.arange(len(words))
    return lattice
