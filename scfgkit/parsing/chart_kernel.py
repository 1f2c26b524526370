"""Probabilistic Earley parsing with prefix probabilities (Stolcke, 1995), over the arrays of storage.py.

Predicted rules never enter the chart unless they can begin with the next word, and completion works on symbols,
not on rules (Opedal and others, 2023). Each word's probability is divided out as it is read. A *word*
here is the number of its terminal (terminals.py).
"""

from typing import Any

import numpy as np

from scfgkit.parsing.agenda import is_waiting, pop, push
from scfgkit.parsing.steps import mark, predict, sentence_reader, sum_chains
from scfgkit.parsing.storage import (
    ACTIVE_STATES,
    DONE,
    ENTRIES_FULL,
    IMPOSSIBLE,
    ITEMS_FULL,
    NODES_FULL,
    OUT_OF_RANGE,
    PREDICTED_SYMBOLS,
    TOO_LONG,
    WORK,
    Chart,
    Job,
    Reading,
)
from scfgkit.parsing.tables import Tables
from scfgkit.plain.scfg import Array
from scfgkit.plain.wide import add, at_least_trace, divide, is_unsafe, logarithm, multiply
from scfgkit.plumbing.jit import kernel, subroutine, unsigned

# Short sentences gain nothing from collapsing chains, and an ambiguous chart could grow by it without bound.
COLLAPSE_FROM_COLUMN = 48
_COLLAPSE_GROWTH = 512

_u = unsigned
_i: Any = np.int64  # one type for an argument spares compiling its function twice


@subroutine(inline=True)
def _predict(tables: Tables, chart: Chart, column: int) -> int:
    """Sums the forward probabilities of the column's items by state, and predicts from those."""
    items, scratch = chart.items, chart.scratch
    for at in range(scratch.counters[ACTIVE_STATES]):
        state = _u(scratch.active_states[_u(at)])
        scratch.state_forward[state], scratch.state_items[state] = 0, 0
    active = 0
    for item in range(chart.columns.first_item[column], chart.columns.first_item[column + 1]):
        state = _u(items.state[_u(item)])
        if not scratch.state_items[state]:
            scratch.active_states[_u(active)] = state
            active += 1
        scratch.state_items[state] += 1
        scratch.state_forward[state] = add(scratch.state_forward[state], items.weight[_u(item)])
    return predict(tables, scratch, column, _i(active), tables.floor)


@subroutine(inline=True)
def _index_waiting(tables: Tables, chart: Chart, column: int, word: int) -> int:
    """Makes the column's nodes and entries for the next word, whose own node comes first."""
    arcs, openings = tables.arcs, tables.openings
    columns, items, entries, nodes, scratch = chart.columns, chart.items, chart.entries, chart.nodes, chart.scratch
    open_node, forward, size = scratch.open_node, scratch.forward, len(tables.tail_recursive)
    first = node = _i(columns.first_node[column])
    if first + size + 1 > len(nodes.symbol):
        return NODES_FULL
    nodes.symbol[first], open_node[size + word] = size + word, first
    stop = first + 1
    while node < stop:  # upward from the word; `nodes.stop` holds counts for now
        symbol, count = _u(nodes.symbol[_u(node)]), 0
        for arc in range(openings.first[symbol], openings.first[symbol + 1]):
            head = _u(openings.head[_u(arc)])
            if forward[head] != 0:
                if openings.target[_u(arc)] >= 0:
                    count += 1
                if open_node[head] < 0:
                    nodes.symbol[_u(stop)], open_node[head] = head, stop
                    stop += 1
        nodes.stop[_u(node)] = count
        node += 1
    for at in range(scratch.counters[ACTIVE_STATES]):
        state = _u(scratch.active_states[at])
        for arc in range(arcs.first[state], arcs.first[state + 1]):
            awaited = open_node[_u(arcs.symbol[_u(arc)])]
            if awaited >= 0:
                nodes.stop[_u(awaited)] += scratch.state_items[state]
    top = _i(columns.first_entry[column])
    for node in range(first, stop):
        symbol, entry = _u(nodes.symbol[_u(node)]), top
        top += nodes.stop[_u(node)]
        if top > len(entries.origin):
            return ENTRIES_FULL
        nodes.first[_u(node)], nodes.forward[_u(node)] = entry, forward[symbol]
        for arc in range(openings.first[symbol], openings.first[symbol + 1] if top > entry else 0):
            predicted = forward[_u(openings.head[_u(arc)])]
            if predicted != 0 and openings.target[_u(arc)] >= 0:
                entries.origin[_u(entry)], entries.state[_u(entry)] = column, openings.target[_u(arc)]
                entries.weight[_u(entry)] = multiply(predicted, openings.probability[_u(arc)])
                entry += 1
        nodes.stop[_u(node)] = entry
    for item in range(columns.first_item[column], columns.first_item[column + 1]):
        state = _u(items.state[_u(item)])
        for arc in range(arcs.first[state], arcs.first[state + 1]):
            awaited = open_node[_u(arcs.symbol[_u(arc)])]
            if awaited >= 0:
                free = _u(nodes.stop[_u(awaited)])
                entries.origin[free], entries.state[free] = items.origin[_u(item)], arcs.target[_u(arc)]
                entries.weight[free] = multiply(items.weight[_u(item)], arcs.probability[_u(arc)])
                nodes.stop[_u(awaited)] += 1
    for node in range(first, stop):
        open_node[_u(nodes.symbol[_u(node)])] = -1
    columns.first_node[column + 1], columns.first_entry[column + 1] = stop, top
    scratch.counters[WORK] += top - columns.first_entry[column] + scratch.counters[PREDICTED_SYMBOLS]
    return DONE


@subroutine(inline=True)
def _enqueue(chart: Chart, node: int, origin: int) -> None:
    bucket = chart.columns.bucket
    if bucket[_u(origin)] < 0:
        push(chart.origins, -float(origin), _i(origin))
    chart.nodes.next_in_bucket[_u(node)], bucket[_u(origin)] = bucket[_u(origin)], node


@subroutine(inline=True)
def _gather(chart: Chart, origin: int, count: int) -> int:
    """Adds up, by state, the entries with this origin of all the nodes being completed, and moves those nodes on."""
    columns, entries, nodes, scratch = chart.columns, chart.entries, chart.nodes, chart.scratch
    node = columns.bucket[_u(origin)]
    while node >= 0:
        following = nodes.next_in_bucket[_u(node)]
        entry, stop, inner = _i(nodes.position[_u(node)]), nodes.stop[_u(node)], nodes.inner[_u(node)]
        while entry < stop and entries.origin[_u(entry)] == origin:
            state = _u(entries.state[_u(entry)])
            earlier = scratch.gathered[state]
            if earlier == 0:
                scratch.touched[_u(count)] = state
                count += 1
            scratch.gathered[state] = add(earlier, at_least_trace(multiply(inner, entries.weight[_u(entry)])))
            entry += 1
        scratch.counters[WORK] += entry - nodes.position[_u(node)] + 4
        if entry < stop:
            nodes.position[_u(node)] = entry
            _enqueue(chart, _i(node), entries.origin[_u(entry)])
        node = following
    columns.bucket[_u(origin)] = -1
    return count


@subroutine(inline=True)
def _complete(tables: Tables, chart: Chart, node: int, top: int, collapse_within: int) -> int:
    """Follows all that comes of completing the node with its `inner` weight, origin by origin from the latest.

    The resulting items are written from `top`, and their end is returned. If `collapse_within` is not 0, only
    tail-recursive nonterminals are completed, and the result is TOO_LONG if there are more items than that.
    """
    columns, items, entries, nodes, scratch = chart.columns, chart.items, chart.entries, chart.nodes, chart.scratch
    size, limit = len(tables.tail_recursive), top + collapse_within
    nodes.position[node] = nodes.first[node]
    _enqueue(chart, node, entries.origin[nodes.first[node]])
    while is_waiting(chart.origins):
        origin = pop(chart.origins)
        if collapse_within and top > limit:
            columns.bucket[origin] = -1
            continue
        count = _gather(chart, origin, _i(0))
        first, stop = columns.first_node[origin], columns.first_node[origin + 1]
        low, high = size, -1
        for at in range(count):
            head = _u(scratch.touched[_u(at)])
            if head < size and (not collapse_within or tables.tail_recursive[head]):
                if high < 0:
                    for each in range(first, stop):
                        scratch.slot[_u(nodes.symbol[_u(each)])] = each
                if is_unsafe(scratch.gathered[head], tables.floor):
                    return OUT_OF_RANGE
                scratch.done[head] = divide(scratch.gathered[head], nodes.forward[_u(scratch.slot[head])])
                scratch.gathered[head] = 0
                rank = tables.units.rank[head]
                mark(scratch.bits, rank)
                low, high = min(low, rank), max(high, rank)
        if high >= 0:
            done, found = scratch.done, scratch.finished
            finished = sum_chains(
                tables.units, done, scratch.bits, _i(low), _i(high), scratch.block, found, _i(0), tables.floor
            )
            if finished < 0:
                return finished
            for at in range(finished):
                symbol = _u(scratch.finished[_u(at)])
                each = scratch.slot[symbol]
                if (
                    first <= each < stop
                    and nodes.symbol[_u(each)] == symbol
                    and nodes.first[_u(each)] < nodes.stop[_u(each)]
                ):
                    nodes.position[_u(each)], nodes.inner[_u(each)] = nodes.first[_u(each)], scratch.done[symbol]
                    nodes.next_in_bucket[_u(each)], columns.bucket[_u(origin)] = columns.bucket[_u(origin)], each
                scratch.done[symbol] = 0
            # These begin rules at the same origin, which cannot end here too, as unit rules are done.
            count = _gather(chart, origin, count)
        if top + count > len(items.origin):
            return ITEMS_FULL
        for at in range(count):
            state = _u(scratch.touched[_u(at)])
            weight = scratch.gathered[state]
            if weight != 0:
                if is_unsafe(weight, tables.floor):
                    return OUT_OF_RANGE
                items.origin[_u(top)], items.state[_u(top)], items.weight[_u(top)] = origin, state, weight
                scratch.gathered[state] = 0
                top += 1
    return TOO_LONG if collapse_within and top > limit else top


@subroutine(inline=True)
def _scan(tables: Tables, chart: Chart, column: int, word: int, log_probability: Array) -> int:
    """Reads a word after a predicted column, and puts its log probability in the first cell of `log_probability`."""
    columns, items, entries, nodes = chart.columns, chart.items, chart.entries, chart.nodes
    status = _index_waiting(tables, chart, column, word)
    if status != DONE:
        return status
    word_node, top = _i(columns.first_node[column]), _i(columns.first_item[column + 1])
    if nodes.first[word_node] == nodes.stop[word_node]:
        return IMPOSSIBLE
    probability = entries.weight[nodes.first[word_node]]
    for entry in range(nodes.first[word_node] + 1, nodes.stop[word_node]):
        probability = add(probability, entries.weight[entry])
    if is_unsafe(probability, tables.floor):
        return OUT_OF_RANGE
    # An entry that only ends a recursive rule is replaced by what that would lead to (after Leo, 1991).
    for node in range(word_node + 1, columns.first_node[column + 1] if column >= COLLAPSE_FROM_COLUMN else 0):
        ends_recursion = False
        for entry in range(nodes.first[node], nodes.stop[node]):
            state = entries.state[entry]
            ends_recursion |= state < len(tables.tail_recursive) and tables.tail_recursive[state]
        if not ends_recursion:
            continue
        nodes.inner[node] = 1
        stop = _complete(tables, chart, node, top, nodes.stop[node] - nodes.first[node] + _COLLAPSE_GROWTH)
        if stop == TOO_LONG:
            continue
        if stop < 0:
            return stop
        first = columns.first_entry[column + 1]
        if first + stop - top > len(entries.origin):
            return ENTRIES_FULL
        for at in range(stop - top):
            entries.origin[first + at], entries.state[first + at] = items.origin[top + at], items.state[top + at]
            entries.weight[first + at] = items.weight[top + at]
        nodes.first[node] = first
        nodes.stop[node] = columns.first_entry[column + 1] = first + stop - top
    nodes.inner[word_node] = divide(1.0, probability)
    stop = _complete(tables, chart, word_node, top, _i(0))
    if stop < 0:
        return stop
    columns.first_item[column + 2] = stop
    log_probability[0] = min(logarithm(probability), 0.0)
    return DONE


_read = sentence_reader(_predict, _scan)


@kernel("prediction", patience=5, only_indexes=True)
def run(tables: Tables, chart: Chart, job: Job, out: Reading, most_work: int, work_before_pause: int) -> int:
    return _read(tables, chart, chart.columns.word, chart.columns.work, job, out, most_work, work_before_pause)


@kernel("very small probabilities", patience=5, only_indexes=True)
def run_wide(tables: Tables, chart: Chart, job: Job, out: Reading, most_work: int, work_before_pause: int) -> int:
    """A kernel of its own, so that a small job in wide numbers starts uncompiled even after a large one in floats."""
    return _read(tables, chart, chart.columns.word, chart.columns.work, job, out, most_work, work_before_pause)
