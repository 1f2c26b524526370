"""What both chart kernels do: sums over chains, prediction, the report of each column, and the loop over sentences."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from scfgkit.parsing.storage import (
    ACTIVE_STATES,
    DEPTH,
    DONE,
    IMPOSSIBLE,
    OUT_OF_RANGE,
    PAUSED,
    PREDICTED_COLUMN,
    PREDICTED_SYMBOLS,
    RESUMES,
    SENTENCE,
    TOO_LONG,
    WORK,
    Job,
    Reading,
    Scratch,
)
from scfgkit.parsing.tables import Tables
from scfgkit.plain.closure import Closure
from scfgkit.plain.scfg import Array
from scfgkit.plain.wide import SMALLEST_FLOAT, add, is_unsafe, logarithm, multiply, to_float
from scfgkit.plumbing.jit import subroutine, trailing_zeros, unsigned

_u = unsigned
_i: Any = np.int64  # one type for an argument spares compiling its function twice


@subroutine(inline=True)
def mark(bits: Array, rank: int) -> None:
    bits[_u(rank >> 6)] |= np.uint64(1) << np.uint64(rank & 63)


@subroutine(inline=True)
def sum_chains(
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
                mark(bits, closure.rank[target])
                high = max(high, closure.rank[target])
    return count


@subroutine(inline=True)
def predict(tables: Tables, scratch: Scratch, column: int, active: int, floor: float) -> int:
    """From the `state_forward` of the first so many `active_states`, sets `forward`.

    For a nonterminal that is the forward probability of all ways to it; for a terminal, of the items alone.
    """
    arcs, forward, counters, size = tables.arcs, scratch.forward, scratch.counters, len(tables.tail_recursive)
    for at in range(counters[PREDICTED_SYMBOLS]):
        forward[_u(scratch.predicted[_u(at)])] = 0
    awaited = 0
    low, high = size, 0
    if column == 0:
        forward[0] = 1
        low = high = tables.left_corners.rank[0]
        mark(scratch.bits, low)
    for at in range(active):
        state = _u(scratch.active_states[at])
        for arc in range(arcs.first[state], arcs.first[state + 1]):
            symbol = _u(arcs.symbol[_u(arc)])
            if symbol < size:
                rank = tables.left_corners.rank[symbol]
                mark(scratch.bits, rank)
                low, high = min(low, rank), max(high, rank)
            elif forward[symbol] == 0:
                scratch.predicted[_u(awaited)] = symbol
                awaited += 1
            forward[symbol] = add(forward[symbol], multiply(scratch.state_forward[state], arcs.probability[_u(arc)]))
    corners = tables.left_corners
    count = sum_chains(
        corners, forward, scratch.bits, _i(low), _i(high), scratch.block, scratch.predicted, _i(awaited), floor
    )
    counters[PREDICTED_COLUMN], counters[PREDICTED_SYMBOLS], counters[ACTIVE_STATES] = column, count, active
    return min(count, DONE)


@subroutine(inline=True)
def _add_terminals(tables: Tables, scratch: Scratch, row: Array) -> None:
    """Adds the distribution of the next terminal to a row of zeros."""
    firsts, size = tables.first_terminals, len(tables.tail_recursive)
    for at in range(scratch.counters[PREDICTED_SYMBOLS]):
        symbol = _u(scratch.predicted[_u(at)])
        forward = scratch.forward[symbol]
        if symbol >= size:
            row[_u(symbol - size)] += to_float(forward)
            continue
        for arc in range(firsts.first[symbol], firsts.first[_u(symbol + 1)]):
            row[_u(firsts.terminal[_u(arc)])] += to_float(multiply(forward, firsts.probability[_u(arc)]))


@subroutine(inline=True)
def _fill_row(tables: Tables, scratch: Scratch, row: Array) -> None:
    terminals, by_terminal = tables.terminals, scratch.terminal_probability
    is_by_terminal = len(row) == len(by_terminal)
    _add_terminals(tables, scratch, row if is_by_terminal else by_terminal)
    if not is_by_terminal:
        for word in range(len(row)):
            probability = by_terminal[_u(terminals.of_word[word])]
            row[word] = max(probability * terminals.share[word], min(probability, SMALLEST_FLOAT))
        for terminal in range(len(by_terminal)):
            by_terminal[terminal] = 0


@subroutine(inline=True)
def _entropy(tables: Tables, scratch: Scratch) -> float:
    """Of the next word, in nats. The private terminals of a head are summed in one step."""
    firsts, by_terminal, size = tables.first_terminals, scratch.terminal_probability, len(tables.tail_recursive)
    entropy, count = 0.0, 0
    for at in range(scratch.counters[PREDICTED_SYMBOLS]):
        symbol = scratch.predicted[at]
        forward = scratch.forward[symbol]
        if symbol >= size:  # these come first in the list
            scratch.shared_terminals[count], by_terminal[symbol - size] = symbol - size, to_float(forward)
            count += 1
            continue
        if firsts.private_probability[symbol]:
            entropy += to_float(forward) * (
                firsts.private_entropy[symbol] - firsts.private_probability[symbol] * logarithm(forward)
            )
        for arc in range(firsts.first[symbol], firsts.first_private[symbol]):
            terminal = _u(firsts.terminal[_u(arc)])
            if not by_terminal[terminal]:
                scratch.shared_terminals[count] = terminal
                count += 1
            by_terminal[terminal] += to_float(multiply(forward, firsts.probability[_u(arc)]))
    for at in range(count):
        terminal = _u(scratch.shared_terminals[at])
        entropy += by_terminal[terminal] * (tables.terminals.entropy[terminal] - math.log(by_terminal[terminal]))
        by_terminal[terminal] = 0
    return max(entropy, 0.0)


@subroutine(inline=True)
def _report(tables: Tables, scratch: Scratch, job: Job, out: Reading, token: int) -> None:
    """Writes what was asked of the column that is predicted."""
    row = token - len(job.tokens) + len(out.rows)
    if row >= 0:
        _fill_row(tables, scratch, out.rows[row])
    if len(out.entropies):
        out.entropies[token] = _entropy(tables, scratch)


@subroutine(inline=True)
def _share_prefix(read: Array, job: Job, out: Reading) -> None:
    """Begins a sentence where it parts from the one before, whose terminals are `read`."""
    tokens, offsets, order, progress = job.tokens, job.offsets, job.order, job.progress
    start, stop = offsets[order[progress[SENTENCE]]], offsets[order[progress[SENTENCE]] + 1]
    previous, shared = offsets[order[progress[SENTENCE] - 1]], 0
    while shared < min(progress[DEPTH], stop - start) and read[_u(shared)] == tokens[start + shared]:
        out.log_probabilities[start + shared] = out.log_probabilities[previous + shared]
        if len(out.entropies):
            out.entropies[start + shared] = out.entropies[previous + shared]
        if len(out.rows):
            row, same = out.rows[start + shared], out.rows[previous + shared]
            for word in range(len(row)):
                row[word] = same[word]
        shared += 1
    progress[DEPTH], progress[RESUMES] = shared, 1


def sentence_reader(predict_column: Callable[..., int], read_word: Callable[..., int]) -> Callable[..., int]:
    """The loop for one kind of chart, which keeps each column's word in `words`, and the steps before it in `work`."""

    @subroutine(inline=True)
    def read(
        tables: Tables, chart: Any, words: Array, work: Array, job: Job, out: Reading, most_work: int, pause_at: int
    ) -> int:
        """Reads until all is DONE or something is needed. Past an impossible word nothing is written."""
        tokens, offsets, order, progress = job.tokens, job.offsets, job.order, job.progress
        counters, spent = chart.scratch.counters, 0
        while progress[SENTENCE] < len(order):
            start, stop = offsets[order[progress[SENTENCE]]], offsets[order[progress[SENTENCE]] + 1]
            if not progress[RESUMES]:
                _share_prefix(words, job, out)
            for token in range(start + progress[DEPTH], stop):
                column = token - start
                if spent > pause_at:
                    return PAUSED
                if work[column] > most_work:
                    return TOO_LONG
                if counters[PREDICTED_COLUMN] != column and predict_column(tables, chart, column) != DONE:
                    return OUT_OF_RANGE
                counters[WORK], status = 0, IMPOSSIBLE
                if tokens[token] >= 0:
                    status = read_word(tables, chart, column, _i(tokens[token]), out.log_probabilities[token:])
                if status < 0:
                    return status
                _report(tables, chart.scratch, job, out, token)
                if status == IMPOSSIBLE:
                    out.log_probabilities[token] = -np.inf
                    break
                words[column], work[column + 1] = tokens[token], work[column] + counters[WORK]
                spent += counters[WORK]
                progress[DEPTH] = column + 1
            progress[SENTENCE] += 1
            progress[RESUMES] = 0
        return DONE

    return read
