"""Probabilistic Earley parsing with prefix probabilities (Stolcke, 1995), over the arrays of storage.py.

Predicted rules never enter the chart unless they can begin with the next word, and completion works on symbols,
not on rules (Opedal and others, 2023). Each word's probability is divided out as it is read.
"""

import math
from typing import Any

import numpy as np

from scfgkit.parsing.storage import ACTIVE_STATES, ORIGINS, PREDICTED_COLUMN, PREDICTED_SYMBOLS, WORK, Chart
from scfgkit.parsing.tables import Tables
from scfgkit.parsing.wide import add, at_least_trace, divide, is_unsafe, logarithm, multiply, to_float
from scfgkit.plain.scfg import Array
from scfgkit.plumbing.jit import kernel, subroutine, trailing_zeros, unsigned
from scfgkit.solvers.closure import Closure

# What a step can come to. After a negative one the scratch arrays must be replaced.
DONE, IMPOSSIBLE, PAUSED = 0, 1, 2
OUT_OF_RANGE, ITEMS_FULL, ENTRIES_FULL, NODES_FULL, TOO_LONG = -1, -2, -3, -4, -5

# Positions in the `progress` array of run().
SENTENCE, DEPTH, RESUMES = range(3)

# Short sentences gain nothing from collapsing chains, and an ambiguous chart could grow by it without bound.
COLLAPSE_FROM_COLUMN = 48
_COLLAPSE_GROWTH = 512

_u = unsigned
_i: Any = np.int64  # one type for an argument spares compiling its function twice


@subroutine(inline=True)
def _mark(bits: Array, rank: int) -> None:
    bits[_u(rank >> 6)] |= np.uint64(1) << np.uint64(rank & 63)


@subroutine(inline=True)
def _spread(
    closure: Closure,
    values: Array,
    bits: Array,
    low: int,
    high: int,
    block: Array,
    found: Array,
    count: int,
    floor: float,
) -> int:
    """Lets the marked values flow along every path, and appends each symbol reached to `found`.

    `low` and `high` bound the marked ranks. Returns the new count, or OUT_OF_RANGE.
    """
    at = low >> 6
    while at <= high >> 6:
        if not bits[_u(at)]:
            at += 1
            continue
        first = (at << 6) + _i(trailing_zeros(bits[_u(at)]))
        size = closure.group_size[_u(first)]
        if size:
            start = closure.block_first[first]
            first = closure.group_first[first]
            for column in range(size):
                block[_u(column)] = 0
            for row in range(size):
                value = values[closure.order[first + row]]
                if value != 0:
                    for column in range(size):
                        paths = closure.blocks[_u(start + row * size + column)]
                        block[_u(column)] = add(block[_u(column)], multiply(value, paths))
            for column in range(size):
                values[closure.order[first + column]] = block[column]
        for rank in range(first, first + max(size, 1)):
            bits[_u(rank >> 6)] &= ~(np.uint64(1) << np.uint64(rank & 63))
            symbol = closure.order[_u(rank)]
            value = values[_u(symbol)]
            if is_unsafe(value, floor):
                return OUT_OF_RANGE
            found[_u(count)] = symbol
            count += 1
            for edge in range(closure.first_edge[_u(rank)], closure.first_edge[_u(rank + 1)]):
                target = _u(closure.edge_target[_u(edge)])
                values[target] = add(values[target], multiply(value, closure.edge_weight[_u(edge)]))
                _mark(bits, closure.rank[target])
                high = max(high, closure.rank[target])
    return count


@subroutine(inline=True)
def _predict(tables: Tables, chart: Chart, column: int) -> int:
    """Sets `forward`: for a nonterminal, the forward probability of all ways to it; for a word, of the items alone."""
    arcs, items, scratch = tables.arcs, chart.items, chart.scratch
    forward, counters, size = scratch.forward, scratch.counters, len(tables.tail_recursive)
    for at in range(counters[PREDICTED_SYMBOLS]):
        forward[_u(scratch.predicted[at])] = 0
    for at in range(counters[ACTIVE_STATES]):
        state = _u(scratch.active_states[at])
        scratch.state_mass[state], scratch.state_items[state] = 0, 0
    active = words = 0
    for item in range(chart.columns.first_item[column], chart.columns.first_item[column + 1]):
        state = _u(items.state[_u(item)])
        if not scratch.state_items[state]:
            scratch.active_states[_u(active)] = state
            active += 1
        scratch.state_items[state] += 1
        scratch.state_mass[state] = add(scratch.state_mass[state], items.weight[_u(item)])
    low, high = size, 0
    if column == 0:
        forward[0] = 1
        low = high = tables.left_corners.rank[0]
        _mark(scratch.bits, low)
    for at in range(active):
        state = _u(scratch.active_states[at])
        for arc in range(arcs.first[state], arcs.first[state + 1]):
            symbol = _u(arcs.symbol[_u(arc)])
            if symbol < size:
                rank = tables.left_corners.rank[symbol]
                _mark(scratch.bits, rank)
                low, high = min(low, rank), max(high, rank)
            elif forward[symbol] == 0:
                scratch.predicted[_u(words)] = symbol
                words += 1
            forward[symbol] = add(forward[symbol], multiply(scratch.state_mass[state], arcs.probability[_u(arc)]))
    corners = tables.left_corners
    count = _spread(
        corners, forward, scratch.bits, _i(low), _i(high), scratch.block, scratch.predicted, _i(words), tables.floor
    )
    counters[PREDICTED_COLUMN], counters[PREDICTED_SYMBOLS], counters[ACTIVE_STATES] = column, count, active
    return min(count, DONE)


@subroutine(inline=True)
def _fill_row(tables: Tables, chart: Chart, row: Array) -> None:
    """Adds the next-word distribution to a row of zeros."""
    words, scratch, size = tables.first_words, chart.scratch, len(tables.tail_recursive)
    for at in range(scratch.counters[PREDICTED_SYMBOLS]):
        symbol = _u(scratch.predicted[at])
        forward = scratch.forward[symbol]
        if symbol >= size:
            row[symbol - size] += to_float(forward)
            continue
        for arc in range(words.first[symbol], words.first[symbol + 1]):
            row[_u(words.word[_u(arc)])] += to_float(multiply(forward, words.probability[_u(arc)]))


@subroutine(inline=True)
def _entropy(tables: Tables, chart: Chart) -> float:
    """In nats. The private words of a head are summed in one step, so a large lexicon costs nothing here."""
    words, scratch, size = tables.first_words, chart.scratch, len(tables.tail_recursive)
    entropy, count = 0.0, 0
    for at in range(scratch.counters[PREDICTED_SYMBOLS]):
        symbol = scratch.predicted[at]
        forward = scratch.forward[symbol]
        if symbol >= size:  # these come first in the list
            scratch.shared_words[count], scratch.word_mass[symbol - size] = symbol - size, to_float(forward)
            count += 1
            continue
        if words.private_mass[symbol]:
            entropy += to_float(forward) * (
                words.private_entropy[symbol] - words.private_mass[symbol] * logarithm(forward)
            )
        for arc in range(words.first[symbol], words.first_private[symbol]):
            word = words.word[arc]
            if not scratch.word_mass[word]:
                scratch.shared_words[count] = word
                count += 1
            scratch.word_mass[word] += to_float(multiply(forward, words.probability[arc]))
    for at in range(count):
        word = scratch.shared_words[at]
        entropy -= scratch.word_mass[word] * math.log(scratch.word_mass[word])
        scratch.word_mass[word] = 0
    return max(entropy, 0.0)


@subroutine(inline=True)
def _file(tables: Tables, chart: Chart, column: int, word: int) -> int:
    """Makes the column's nodes and entries for the next word, whose own node comes first."""
    arcs, openings = tables.arcs, tables.openings
    columns, items, entries, nodes, scratch = chart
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
                count += openings.target[_u(arc)] >= 0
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
            wanted = forward[_u(openings.head[_u(arc)])]
            if wanted != 0 and openings.target[_u(arc)] >= 0:
                entries.origin[_u(entry)], entries.state[_u(entry)] = column, openings.target[_u(arc)]
                entries.weight[_u(entry)] = multiply(wanted, openings.probability[_u(arc)])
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
def _enqueue(bucket: Array, heap: Array, next_in_bucket: Array, counters: Array, node: int, origin: int) -> None:
    next_in_bucket[_u(node)] = bucket[_u(origin)]
    if bucket[_u(origin)] < 0:
        at = counters[ORIGINS]
        counters[ORIGINS] += 1
        while at and heap[_u((at - 1) >> 1)] < origin:
            heap[_u(at)] = heap[_u((at - 1) >> 1)]
            at = (at - 1) >> 1
        heap[_u(at)] = origin
    bucket[_u(origin)] = node


@subroutine(inline=True)
def _pop_latest(heap: Array, counters: Array) -> int:
    counters[ORIGINS] -= 1
    count = counters[ORIGINS]
    latest, moved, at = heap[0], heap[_u(count)], 0
    while 2 * at + 1 < count:
        child = 2 * at + 1
        child += child + 1 < count and heap[_u(child + 1)] > heap[_u(child)]
        if heap[_u(child)] <= moved:
            break
        heap[_u(at)], at = heap[_u(child)], child
    heap[_u(at)] = moved
    return latest


@subroutine(inline=True)
def _gather(chart: Chart, origin: int, count: int) -> int:
    """Adds up, by state, the entries with this origin of all the nodes being completed, and moves those nodes on."""
    columns, _, entries, nodes, scratch = chart
    node = columns.bucket[_u(origin)]
    while node >= 0:
        following = nodes.next_in_bucket[_u(node)]
        entry, stop, inner = _i(nodes.position[_u(node)]), nodes.stop[_u(node)], nodes.inner[_u(node)]
        while entry < stop and entries.origin[_u(entry)] == origin:
            state = _u(entries.state[_u(entry)])
            earlier = scratch.gathered[state]
            scratch.touched[_u(count)] = state
            count += earlier == 0
            scratch.gathered[state] = add(earlier, at_least_trace(multiply(inner, entries.weight[_u(entry)])))
            entry += 1
        scratch.counters[WORK] += entry - nodes.position[_u(node)] + 4
        if entry < stop:
            nodes.position[_u(node)] = entry
            _enqueue(
                columns.bucket,
                columns.heap,
                nodes.next_in_bucket,
                scratch.counters,
                _i(node),
                entries.origin[_u(entry)],
            )
        node = following
    columns.bucket[_u(origin)] = -1
    return count


@subroutine(inline=True)
def _complete(tables: Tables, chart: Chart, node: int, top: int, collapse_within: int) -> int:
    """Follows all that comes of completing the node with its `inner` weight, origin by origin from the latest.

    The resulting items are written from `top`, and their end is returned. If `collapse_within` is not 0, only
    tail-recursive nonterminals are completed, and the result is TOO_LONG if there are more items than that.
    """
    columns, items, entries, nodes, scratch = chart
    size, counters, limit = len(tables.tail_recursive), scratch.counters, top + collapse_within
    nodes.position[node] = nodes.first[node]
    _enqueue(columns.bucket, columns.heap, nodes.next_in_bucket, counters, node, entries.origin[nodes.first[node]])
    while counters[ORIGINS]:
        origin = _pop_latest(columns.heap, counters)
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
                _mark(scratch.bits, rank)
                low, high = min(low, rank), max(high, rank)
        if high >= 0:
            done, found = scratch.done, scratch.finished
            finished = _spread(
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
def _advance(tables: Tables, chart: Chart, column: int, word: int, log_probability: Array) -> int:
    """Reads a word after a predicted column, and puts its log probability in the first cell of `log_probability`."""
    columns, items, entries, nodes, _ = chart
    status = _file(tables, chart, column, word)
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
    columns.first_item[column + 2], columns.word[column] = stop, word
    log_probability[0] = min(logarithm(probability), 0.0)
    return DONE


def _run(
    tables: Tables,
    chart: Chart,
    tokens: Array,
    offsets: Array,
    order: Array,
    progress: Array,
    most_work: int,
    work_before_pause: int,
    log_probabilities: Array,
    entropies: Array,
    rows: Array,
) -> int:
    """Reads the sentences in `order`, going on from `progress`, until all are DONE or something is needed.

    Fills `log_probabilities`, `entropies` unless it is empty, and `rows`, which are those of the last len(rows)
    tokens. A token of -1 is an unknown word. Past an impossible word nothing is written.
    """
    columns, counters = chart.columns, chart.scratch.counters
    first_row, spent = len(tokens) - len(rows), 0
    while progress[SENTENCE] < len(order):
        start, stop = offsets[order[progress[SENTENCE]]], offsets[order[progress[SENTENCE]] + 1]
        if not progress[RESUMES]:
            previous, shared = offsets[order[progress[SENTENCE] - 1]], 0
            while shared < min(progress[DEPTH], stop - start) and columns.word[shared] == tokens[start + shared]:
                log_probabilities[start + shared] = log_probabilities[previous + shared]
                if len(entropies):
                    entropies[start + shared] = entropies[previous + shared]
                if len(rows):
                    for word in range(rows.shape[1]):
                        rows[_u(start + shared), _u(word)] = rows[_u(previous + shared), _u(word)]
                shared += 1
            progress[DEPTH], progress[RESUMES] = shared, 1
        for token in range(start + progress[DEPTH], stop):
            column = token - start
            if spent > work_before_pause:
                return PAUSED
            if columns.work[column] > most_work:
                return TOO_LONG
            if counters[PREDICTED_COLUMN] != column and _predict(tables, chart, column) != DONE:
                return OUT_OF_RANGE
            counters[WORK] = 0
            status = IMPOSSIBLE
            if tokens[token] >= 0:
                status = _advance(tables, chart, column, tokens[token], log_probabilities[token:])
            if status < 0:
                return status
            if token >= first_row:
                _fill_row(tables, chart, rows[token - first_row])
            if len(entropies):
                entropies[token] = _entropy(tables, chart)
            if status == IMPOSSIBLE:
                log_probabilities[token] = -np.inf
                break
            columns.work[column + 1] = columns.work[column] + counters[WORK]
            spent += counters[WORK]
            progress[DEPTH] = column + 1
        progress[SENTENCE] += 1
        progress[RESUMES] = 0
    return DONE


# The same code twice, so that a small job in wide numbers starts uncompiled even after a large one in floats.
run, run_wide = (kernel(allocates=False, name=name)(_run) for name in ("run", "run_wide"))
