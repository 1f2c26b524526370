"""The same parser for grammars like a treebank's, where a rule in progress could have begun almost anywhere.

An item is then a state with a *row* of forward probabilities, one for each origin, and completion adds whole rows,
eight origins at a time. Zeros pass unnoticed in a row, so every other weight must be so far from underflow that a
product of three is safe. A sentence that is too long, or breaks that rule, is left to chart_kernel.py.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from scfgkit.parsing.steps import mark, predict, sentence_reader, sum_chains
from scfgkit.parsing.storage import (
    DONE,
    IMPOSSIBLE,
    OUT_OF_RANGE,
    WORK,
    Job,
    Reading,
    Scratch,
    new_scratch,
)
from scfgkit.parsing.tables import Tables
from scfgkit.plain.scfg import Array
from scfgkit.plain.wide import TRACE, is_unsafe
from scfgkit.plumbing import limits
from scfgkit.plumbing.jit import kernel, subroutine, unsigned
from scfgkit.plumbing.vectors import BYTES, aligned_zeros, load, store, total

LANES = BYTES // 8
# An odd number of vectors, so that the rows of different nonterminals do not compete for the same lines of the cache.
MOST_TOKENS = 15 * LANES
_FLOOR = 1e-100
_FLOOR_BITS = np.float64(_FLOOR).view(np.uint64)
# `cells` begins with three rows for each nonterminal, of MOST_TOKENS origins each: the forward probability of its
# completed rules, its scaled inner probability, and the forward probability with which it was predicted.
_COMPLETED, _INNER, _PREDICTED = range(3)
_LEAST_GROUP = 4
_LEAST_OPENINGS_A_HEAD = 6
_MOST_NONTERMINALS = 5_000
_MOST_ARCS = 200_000

_u = unsigned
_i: Any = np.int64


class DenseChart(NamedTuple):
    """A column's entries are the arcs out of its items that read a nonterminal, sorted by that."""

    word: Array  # by column
    work: Array
    first_item: Array
    first_cell: Array
    first_entry: Array  # by column and nonterminal
    item_state: Array
    item_forward: Array  # the sum of its row
    entry_row: Array
    entry_target: Array
    entry_probability: Array
    row_of: Array  # by state: its row in the column that is being made, or -1
    cells: Array
    cell_bits: Array  # the same memory
    scratch: Scratch


def suits(tables: Tables) -> bool:
    """Whether many nonterminals, each with many rules, can all begin with one another."""
    corners, size = tables.left_corners, len(tables.tail_recursive)
    group = corners.order[corners.group_first[corners.group_size.argmax()] :][: corners.group_size.max()]
    openings = np.bincount(tables.openings.head[: tables.openings.first[size]], minlength=size)[group].sum()
    is_ambiguous = len(group) >= _LEAST_GROUP and openings >= _LEAST_OPENINGS_A_HEAD * len(group)
    fits = size <= _MOST_NONTERMINALS and len(tables.arcs.symbol) <= _MOST_ARCS
    return bool(is_ambiguous and fits and tables.floor <= TRACE / _FLOOR)


def new_dense_chart(tables: Tables) -> DenseChart:
    """Memory that is never touched costs nothing, so there is room for the longest sentence from the start."""
    size, states, columns = len(tables.tail_recursive), len(tables.arcs.first) - 1, MOST_TOKENS + 2
    fixed, entries = 3 * size * MOST_TOKENS, columns * len(tables.arcs.symbol)
    cells = aligned_zeros(fixed + min(states * columns * MOST_TOKENS, limits.CHART_ITEMS), np.float64)
    row_of = np.where(np.arange(states) < size, 3 * MOST_TOKENS * np.arange(states), -1).astype(np.int32)
    return DenseChart(
        np.zeros(columns, np.int32),
        np.zeros(columns, np.int64),
        np.zeros(columns, np.int32),
        np.full(columns, fixed, np.int32),
        np.zeros((columns, size + 2), np.int32),
        np.empty(columns * states, np.int32),
        np.empty(columns * states),
        np.empty(entries, np.int32),
        np.empty(entries, np.int32),
        np.empty(entries),
        row_of,
        cells,
        cells.view(np.uint64),
        new_scratch(tables, np.float64),
    )


@subroutine(inline=True)
def _add_scaled(cells: Array, target: int, source: int, factor: float) -> None:
    store(cells, target, load(cells, target) + load(cells, source) * factor)


@subroutine(inline=True)
def _width(column: int) -> int:
    return (column + LANES - 1) & -LANES


@subroutine(inline=True)
def _fixed_row(nonterminal: int, kind: int) -> int:
    return (3 * _i(nonterminal) + kind) * MOST_TOKENS


@subroutine(inline=True)
def _row(chart: DenseChart, column: int, state: int) -> int:
    """The state's row in the column that is being made. It becomes an item if it is not one yet."""
    row = chart.row_of[_u(state)]
    if row < 0:
        row = chart.row_of[_u(state)] = chart.first_cell[column + 1]
        for lane in range(0, _width(column), LANES):
            store(chart.cells, row + lane, 0.0)
        chart.item_state[_u(chart.first_item[column + 1])] = state
        chart.first_item[column + 1] += 1
        chart.first_cell[column + 1] += _width(column)
    return row


@subroutine(inline=True)
def _predict(tables: Tables, chart: DenseChart, column: int) -> int:
    scratch, first = chart.scratch, chart.first_item[column]
    active = _i(chart.first_item[column + 1] - first)
    for at in range(active):
        state = scratch.active_states[at] = chart.item_state[_u(first + at)]
        scratch.state_forward[_u(state)] = chart.item_forward[_u(first + at)]
    status = predict(tables, scratch, column, _i(active), _FLOOR)
    for head in range(len(tables.tail_recursive)):
        chart.cells[_u(_fixed_row(head, _PREDICTED) + column)] = scratch.forward[head]
    return status


@subroutine(inline=True)
def _index_waiting(tables: Tables, chart: DenseChart, column: int) -> None:
    """Makes the entries of a column, by a counting sort."""
    arcs, size, first = tables.arcs, len(tables.tail_recursive), chart.first_entry[column]
    for symbol in range(size + 2):
        first[symbol] = 0
    for item in range(chart.first_item[column], chart.first_item[column + 1]):
        state = _u(chart.item_state[_u(item)])
        for arc in range(arcs.first[state], arcs.first[_u(state + 1)]):
            if arcs.symbol[_u(arc)] < size:
                first[_u(arcs.symbol[_u(arc)] + 2)] += 1
    first[0] = first[1] = chart.first_entry[column - 1, size]
    for symbol in range(size):
        first[symbol + 2] += first[symbol + 1]
    row = chart.first_cell[column]
    for item in range(chart.first_item[column], chart.first_item[column + 1]):
        state = _u(chart.item_state[_u(item)])
        for arc in range(arcs.first[state], arcs.first[_u(state + 1)]):
            symbol = arcs.symbol[_u(arc)]
            if symbol < size:
                entry = _u(first[_u(symbol + 1)])
                first[_u(symbol + 1)] += 1
                chart.entry_row[entry], chart.entry_target[entry] = row, arcs.target[_u(arc)]
                chart.entry_probability[entry] = arcs.probability[_u(arc)]
        row += _width(column)


@subroutine(inline=True)
def _scan(tables: Tables, chart: DenseChart, column: int, symbol: int, scale: float) -> None:
    """Moves all that waits on a terminal into the next column."""
    arcs, openings, forward = tables.arcs, tables.openings, chart.scratch.forward
    source = chart.first_cell[column]
    for item in range(chart.first_item[column], chart.first_item[column + 1] if forward[symbol] else 0):
        state = _u(chart.item_state[_u(item)])
        for arc in range(arcs.first[state], arcs.first[_u(state + 1)]):
            if arcs.symbol[_u(arc)] == symbol:
                row = _row(chart, column + 1, _i(arcs.target[arc]))
                for lane in range(0, _width(column), LANES):
                    _add_scaled(chart.cells, row + lane, source + lane, arcs.probability[arc] * scale)
        source += _width(column)
    for arc in range(openings.first[symbol], openings.first[symbol + 1]):
        if forward[openings.head[arc]]:
            row = _row(chart, column + 1, _i(openings.target[arc]))
            chart.cells[row + column] += forward[openings.head[arc]] * openings.probability[arc] * scale


@subroutine(inline=True)
def _complete(tables: Tables, chart: DenseChart, column: int, origin: int) -> int:
    """Finishes the nonterminals that span from `origin` to `column`, and moves on the items that wait for them."""
    cells, scratch, size, width = chart.cells, chart.scratch, len(tables.tail_recursive), _width(origin)
    low, high = size, -1
    for head in range(size):
        completed = cells[_u(_fixed_row(head, _COMPLETED) + origin)]
        cells[_u(_fixed_row(head, _INNER) + origin)] = 0
        if completed:
            cells[_u(_fixed_row(head, _COMPLETED) + origin)] = 0
            scratch.done[head] = completed / cells[_u(_fixed_row(head, _PREDICTED) + origin)]
            if is_unsafe(scratch.done[head], _FLOOR):
                return OUT_OF_RANGE
            rank = tables.units.rank[head]
            mark(scratch.bits, rank)
            low, high = min(low, rank), max(high, rank)
    found = scratch.finished
    count = sum_chains(tables.units, scratch.done, scratch.bits, _i(low), _i(high), scratch.block, found, _i(0), _FLOOR)
    for at in range(count):
        symbol = _u(found[at])
        inner = cells[_u(_fixed_row(_i(symbol), _INNER) + origin)] = scratch.done[symbol]
        scratch.done[symbol], scratch.slot[symbol] = 0, 1
        first, stop = chart.first_entry[origin, symbol], chart.first_entry[origin, _u(symbol + 1)]
        for entry in range(first, stop):
            row, source = _row(chart, column, _i(chart.entry_target[_u(entry)])), _i(chart.entry_row[_u(entry)])
            factor = inner * chart.entry_probability[_u(entry)]
            _add_scaled(cells, row, source, factor)
            for lane in range(LANES, width, LANES):
                _add_scaled(cells, row + lane, source + lane, factor)
        scratch.counters[WORK] += stop - first
    return min(count, DONE)


@subroutine(inline=True)
def _open_rules(tables: Tables, chart: DenseChart, column: int) -> None:
    """Makes the items of the rules that begin with a finished nonterminal, for all origins at once."""
    openings, cells, width = tables.openings, chart.cells, _width(column)
    item, row = _i(chart.first_item[column + 1]), _i(chart.first_cell[column + 1])
    for symbol in range(len(tables.tail_recursive)):
        if not chart.scratch.slot[symbol]:
            continue
        chart.scratch.slot[symbol], inner = 0, _fixed_row(symbol, _INNER)
        for lane in range(column, width):  # left by a longer sentence
            cells[_u(inner + lane)] = 0
        for arc in range(openings.first[symbol], openings.first[symbol + 1]):
            predicted, forward = _fixed_row(_i(openings.head[_u(arc)]), _PREDICTED), 0.0
            for lane in range(0, width, LANES):
                product = load(cells, inner + lane) * load(cells, predicted + lane) * openings.probability[_u(arc)]
                store(cells, row + lane, product)
                forward += total(product)
            chart.item_state[_u(item)], chart.item_forward[_u(item)] = openings.target[_u(arc)], forward
            if forward and openings.target[_u(arc)] >= 0:
                item, row = item + 1, row + width
    chart.first_item[column + 1], chart.first_cell[column + 1] = item, row


@subroutine(inline=True)
def _advance(tables: Tables, chart: DenseChart, column: int, word: int, log_probability: Array) -> int:
    """Reads a word after a predicted column, and puts its log probability in the first cell of `log_probability`."""
    openings, forward, symbol = tables.openings, chart.scratch.forward, len(tables.tail_recursive) + word
    probability = forward[symbol]
    for arc in range(openings.first[symbol], openings.first[symbol + 1]):
        probability += forward[openings.head[arc]] * openings.probability[arc]
    if not probability:
        return IMPOSSIBLE
    new = column + 1
    row = chart.first_cell[new + 1] = chart.first_cell[new]
    chart.first_item[new + 1] = chart.first_item[new]
    if is_unsafe(probability, _FLOOR) or row + len(chart.row_of) * _width(new) > len(chart.cells):
        return OUT_OF_RANGE
    _scan(tables, chart, column, symbol, 1 / probability)
    for origin in range(column, -1, -1):
        if _complete(tables, chart, new, origin) != DONE:
            return OUT_OF_RANGE
    for item in range(chart.first_item[new], chart.first_item[new + 1]):
        item_forward = 0.0
        for lane in range(0, _width(new), LANES):
            item_forward += total(load(chart.cells, row + lane))
        chart.row_of[_u(chart.item_state[_u(item)])], chart.item_forward[_u(item)] = -1, item_forward
        row += _width(new)
    _open_rules(tables, chart, new)
    # Floats that are not negative are ordered as their bits are, and taking 1 from those puts zero last.
    least, bits = _FLOOR_BITS, chart.cell_bits[chart.first_cell[new] : chart.first_cell[new + 1]]
    for cell in range(len(bits)):
        least = min(least, bits[cell] - np.uint64(1))
    if least < _FLOOR_BITS:
        return OUT_OF_RANGE
    _index_waiting(tables, chart, new)
    chart.scratch.counters[WORK] += len(bits) + len(tables.tail_recursive) * new
    log_probability[0] = min(math.log(probability), 0.0)
    return DONE


_read = sentence_reader(_predict, _advance)


@kernel("prediction", patience=2.5)
def run(tables: Tables, chart: DenseChart, job: Job, out: Reading, work_before_pause: int) -> int:
    """For sentences of at most MOST_TOKENS. After OUT_OF_RANGE the chart must be replaced."""
    return _read(tables, chart, chart.word, chart.work, job, out, _i(1 << 62), work_before_pause)
