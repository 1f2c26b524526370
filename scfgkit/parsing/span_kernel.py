"""Earley's algorithm over a lattice, keeping the inner weight of every span, or its cheapest derivation.

The spans that end at a column are settled from the shortest. A finished symbol walks down the run of entries that wait
for it, and is queued at the origin of each in turn. So all that a span sums is at hand together, in arrays the size
of the grammar, and spans with nothing in them cost nothing.

This is not chart_kernel.py with another semiring, because that one is fast by what it forgets: it reuses a column once
a sentence is read, never makes an item of a finished nonterminal, merges words into terminals and collapses right
recursion. Parses and outer weights need each of those, and a lattice has no one prefix probability to scale by.
"""

from scfgkit.parsing.agenda import is_waiting, pop, push
from scfgkit.parsing.costed import COST, MANTISSA, ONE, Costed, accumulate, load, normal, settled, store, times
from scfgkit.parsing.rule_tries import HEAD, SYMBOL, TARGET, RuleTries
from scfgkit.parsing.span_storage import (
    ARC,
    AWAITED,
    CURSOR,
    FIRST_ENTRY,
    FIRST_ITEM,
    FIRST_RUN,
    FIRST_WORD_RUN,
    FROM_ENTRY,
    FROM_ITEM,
    GAP,
    GAP_FROM,
    ITEM,
    LEADS_TO,
    LINK,
    NEXT_WORD,
    NODE,
    ORIGIN,
    QUEUE,
    ROOT,
    RUN,
    START,
    STEPS,
    STOP,
    WORD,
    WORD_FROM,
    SpanChart,
    SpanScratch,
)
from scfgkit.plain.scfg import Array
from scfgkit.plumbing.jit import kernel, subroutine, unsigned

DONE, PAUSED, ITEMS_FULL, ENTRIES_FULL = range(4)


@kernel("parsing")
def fill(tries: RuleTries, chart: SpanChart, lattice: Array, first: int, pause_at: int) -> tuple[int, int]:
    """Goes on from the column `first`. Gives a status, and the column that is next."""
    columns = chart.columns
    for column in range(first, len(lattice)):
        if columns[column, STEPS] > pause_at:
            return PAUSED, column
        viable, steps = _find_viable(tries, chart.scratch, lattice[column, NEXT_WORD])
        columns[column, ROOT] = columns[column, QUEUE] = -1
        count = columns[column, FIRST_ITEM]
        if count + 2 * tries.symbols > len(chart.items):
            return ITEMS_FULL, column
        count = _scan(tries, chart, lattice, column, count)
        while is_waiting(chart.origins):
            if count + len(tries.first_arc) > len(chart.items):
                return ITEMS_FULL, column
            origin = pop(chart.origins)
            touched, advanced = _advance(chart, origin, tries.takes_best)
            count = _complete(tries, chart, origin, column, touched, count)
            count = _keep_states(tries, chart, origin, touched, count)
            steps += advanced + touched
        columns[column + 1, FIRST_ITEM] = count
        opened = _predict(tries, chart.scratch, viable, column == 0)
        if not _lay_runs(tries, chart, column, viable):
            return ENTRIES_FULL, column
        _enter(tries, chart, column, viable, opened)
        entered = columns[column + 1, FIRST_ENTRY] - columns[column, FIRST_ENTRY]
        columns[column + 1, STEPS] = columns[column, STEPS] + steps + entered
    return DONE, len(lattice)


@subroutine()
def _find_viable(tries: RuleTries, scratch: SpanScratch, word: int) -> tuple[int, int]:
    """Marks the symbols that can begin with the word, and links their openings. Gives their number, and the steps."""
    low, high = (tries.nonterminals + word, tries.nonterminals + word + 1) if word >= 0 else (0, 0)
    if word == GAP:
        low, high = tries.nonterminals, tries.symbols
    for symbol in range(low, high):
        scratch.is_viable[symbol], scratch.viable[symbol - low] = True, symbol
    count, done, steps = high - low, 0, 1
    while done < count:
        symbol = scratch.viable[done]
        for arc in range(tries.first_opening[symbol], tries.first_opening[symbol + 1]):
            head = tries.arcs[arc, HEAD]
            scratch.earlier_opening[arc], scratch.last_opening[head] = scratch.last_opening[head], arc
            if not scratch.is_viable[head]:
                scratch.is_viable[head], scratch.viable[count] = True, head
                count += 1
            steps += 1
        done += 1
    return count, steps


@subroutine()
def enqueue(items: Array, columns: Array, origins: Array, item: int, entry: int, origin: int, key: float) -> None:
    if columns[origin, QUEUE] < 0:
        push(origins, key, int(origin))
    items[item, CURSOR], items[item, LINK], columns[origin, QUEUE] = entry, columns[origin, QUEUE], item


@subroutine(inline=True)
def _queue_at(chart: SpanChart, item: int, entry: int) -> None:
    origin = chart.entries[entry, ORIGIN]
    enqueue(chart.items, chart.columns, chart.origins, item, entry, origin, -float(origin))


@subroutine(inline=True)
def _new_item(chart: SpanChart, item: int, node: int, origin: int, weight: Costed) -> None:
    items, made_from = chart.items, chart.scratch.made_from
    items[item, ORIGIN], items[item, NODE], items[item, RUN] = origin, node, -1
    items[item, FROM_ENTRY], items[item, FROM_ITEM] = made_from[node, 0], made_from[node, 1]
    store(chart.item_weights, item, weight)


@subroutine()
def _scan(tries: RuleTries, chart: SpanChart, lattice: Array, column: int, count: int) -> int:
    for side in range(WORD_FROM, GAP_FROM + 1):
        origin = lattice[column, side]
        if origin < 0:
            continue
        for run in range(chart.columns[origin, FIRST_WORD_RUN], chart.columns[origin + 1, FIRST_RUN]):
            symbol = chart.runs[run, AWAITED]
            if symbol + 1 < tries.symbols if side == GAP_FROM else symbol == tries.nonterminals + lattice[column, WORD]:
                _new_item(chart, count, symbol, origin, ONE)
                chart.items[count, RUN] = run
                _queue_at(chart, count, chart.runs[run, START])
                count += 1
    return count


@subroutine(inline=True)
def _offer(sums: Array, made_from: Array, node: int, weight: Costed, entry: int, item: int, takes_best: bool) -> bool:
    """Whether it is the node's first weight in this span, or replaces a dearer one."""
    if sums[node, MANTISSA] == 0 or (takes_best and weight[COST] < sums[node, COST]):
        store(sums, node, (weight[0], weight[1], weight[0] * weight[2]))
        made_from[node, 0], made_from[node, 1] = entry, item
        return True
    if not takes_best:
        accumulate(sums, node, weight)
    return False


@subroutine()
def _advance(chart: SpanChart, origin: int, takes_best: bool) -> tuple[int, int]:
    """Joins each item queued at the origin to its entries from there. Gives the nodes touched, and the steps."""
    entries, entry_weights, sums, made_from = (
        chart.entries,
        chart.entry_weights,
        chart.scratch.sums,
        chart.scratch.made_from,
    )
    touched = steps = 0
    item, chart.columns[origin, QUEUE] = chart.columns[origin, QUEUE], -1
    while item >= 0:
        following, entry = chart.items[item, LINK], int(chart.items[item, CURSOR])
        stop, inner = chart.runs[chart.items[item, RUN], STOP], load(chart.item_weights, item)
        while entry < stop and entries[unsigned(entry), ORIGIN] == origin:
            node = unsigned(entries[unsigned(entry), LEADS_TO])
            if sums[node, MANTISSA] == 0:
                chart.scratch.touched[unsigned(touched)] = node
                touched += 1
            _offer(sums, made_from, node, times(load(entry_weights, unsigned(entry)), inner), entry, item, takes_best)
            entry += 1
            steps += 1
        if entry < stop:
            _queue_at(chart, item, entry)
        item = following
    return touched, steps


@subroutine()
def _complete(tries: RuleTries, chart: SpanChart, origin: int, column: int, touched: int, count: int) -> int:
    """Follows the unit rules, in the order of rank or of cost, and queues each nonterminal that is waited for.

    The rules that those begin have this origin too, so it comes up a second time, for states that no other way reaches.
    """
    scratch, first = chart.scratch, count
    sums, item_of, takes_best = scratch.sums, scratch.item_of, tries.takes_best
    for at in range(touched):
        node = int(scratch.touched[at])
        if node < tries.first_state:
            push(scratch.agenda, sums[node, COST] if takes_best else tries.rank[node], node)
    while is_waiting(scratch.agenda):
        node = pop(scratch.agenda)
        if item_of[node] >= 0:
            continue
        inner, item_of[node] = settled(sums, node), count
        _new_item(chart, count, node, origin, inner)
        for step in range(tries.first_arc[node], tries.first_arc[node + 1]):
            target, weight = int(tries.arcs[step, TARGET]), times(load(tries.weights, step), inner)
            if item_of[target] < 0 and _offer(sums, scratch.made_from, target, weight, ~step, count, takes_best):
                push(scratch.agenda, weight[COST] if takes_best else tries.rank[target], target)
        count += 1
    if count > first:
        if origin == 0:
            chart.columns[column, ROOT] = item_of[0]
        for run in range(chart.columns[origin, FIRST_RUN], chart.columns[origin, FIRST_WORD_RUN]):
            item = int(item_of[chart.runs[run, AWAITED]])
            if item >= 0:
                chart.items[item, RUN] = run
                _queue_at(chart, item, chart.runs[run, START])
        for item in range(first, count):
            item_of[chart.items[item, NODE]] = -1
    return count


@subroutine()
def _keep_states(tries: RuleTries, chart: SpanChart, origin: int, touched: int, count: int) -> int:
    """Only those that can go on with the next word."""
    scratch = chart.scratch
    for at in range(touched):
        node = unsigned(scratch.touched[at])
        if node < tries.first_state:
            continue
        goes_on = False
        for arc in range(tries.first_arc[node], tries.first_arc[node + 1]):
            symbol = unsigned(tries.arcs[unsigned(arc), SYMBOL])
            # Which symbols are viable is as good as random, and a branch here would be mispredicted.
            scratch.tally[symbol] += scratch.is_viable[symbol]
            goes_on |= scratch.is_viable[symbol]
        if goes_on:
            _new_item(chart, unsigned(count), node, origin, settled(scratch.sums, node))
            count += 1
        scratch.sums[node, MANTISSA] = 0.0
    return count


@subroutine()
def _predict(tries: RuleTries, scratch: SpanScratch, viable: int, is_first: bool) -> int:
    """Lists the viable openings of all that is waited for, but for unit rules, and gives their number."""
    pending, opened = int(is_first), 0
    scratch.predicted[0] = 0
    for at in range(viable):
        if scratch.viable[at] < tries.nonterminals and scratch.tally[scratch.viable[at]]:
            scratch.predicted[pending] = scratch.viable[at]
            pending += 1
    while pending:
        pending -= 1
        head = scratch.predicted[pending]
        arc, scratch.last_opening[head] = scratch.last_opening[head], -1
        while arc >= 0:
            symbol = tries.arcs[arc, SYMBOL]
            if symbol < tries.nonterminals:
                scratch.predicted[pending] = symbol
                pending += 1
            if symbol >= tries.nonterminals or tries.arcs[arc, TARGET] >= tries.first_state:
                scratch.tally[symbol] += 1
                scratch.opened[opened] = arc
                opened += 1
            arc = scratch.earlier_opening[arc]
    return opened


@subroutine()
def _lay_runs(tries: RuleTries, chart: SpanChart, column: int, viable: int) -> bool:
    """Turns each tally into the place of the symbol's first entry. False if the entries do not fit."""
    columns, runs, tally = chart.columns, chart.runs, chart.scratch.tally
    run, entry = columns[column, FIRST_RUN], columns[column, FIRST_ENTRY]
    for of_words in range(2):
        columns[column, FIRST_WORD_RUN] = run
        for at in range(viable):
            symbol = chart.scratch.viable[at]
            if (symbol >= tries.nonterminals) == of_words and tally[symbol]:
                stop = entry + tally[symbol]
                if stop > len(chart.entries):
                    return False
                runs[run, AWAITED], runs[run, START], runs[run, STOP], tally[symbol] = symbol, entry, stop, entry
                run, entry = run + 1, stop
    columns[column + 1, FIRST_RUN], columns[column + 1, FIRST_ENTRY] = run, entry
    return True


@subroutine(inline=True)
def _new_entry(tries: RuleTries, chart: SpanChart, arc: int, origin: int, item: int, inner: Costed) -> None:
    symbol, entries = unsigned(tries.arcs[arc, SYMBOL]), chart.entries
    entry = unsigned(chart.scratch.tally[symbol])
    chart.scratch.tally[symbol] += 1
    entries[entry, ORIGIN], entries[entry, LEADS_TO] = origin, tries.arcs[arc, TARGET]
    entries[entry, ARC], entries[entry, ITEM] = arc, item
    store(chart.entry_weights, entry, normal(times(inner, load(tries.weights, arc))))


@subroutine()
def _enter(tries: RuleTries, chart: SpanChart, column: int, viable: int, opened: int) -> None:
    scratch = chart.scratch
    for at in range(opened):
        _new_entry(tries, chart, scratch.opened[at], column, -1, ONE)
    for item in range(chart.columns[column, FIRST_ITEM], chart.columns[column + 1, FIRST_ITEM]):
        node = unsigned(chart.items[item, NODE])
        if node >= tries.first_state:
            origin, inner = chart.items[item, ORIGIN], load(chart.item_weights, item)
            for arc in range(tries.first_arc[node], tries.first_arc[node + 1]):
                if scratch.is_viable[unsigned(tries.arcs[unsigned(arc), SYMBOL])]:
                    _new_entry(tries, chart, unsigned(arc), origin, item, inner)
    for at in range(viable):
        symbol = scratch.viable[at]
        scratch.is_viable[symbol], scratch.tally[symbol] = False, 0
        if symbol < tries.nonterminals:
            scratch.last_opening[symbol] = -1


@kernel("parsing")
def ways_to(tries: RuleTries, chart: SpanChart, item: int, column: int, ways: Array) -> int:
    """Each way to make an item of this column, as FROM_ENTRY and FROM_ITEM. Those that do not fit are only counted."""
    items, entries, count = chart.items, chart.entries, 0
    node, origin = items[item, NODE], items[item, ORIGIN]
    for child in range(chart.columns[column, FIRST_ITEM], chart.columns[column + 1, FIRST_ITEM]):
        symbol = items[child, NODE]
        if symbol < tries.nonterminals and items[child, ORIGIN] == origin:
            for step in range(tries.first_arc[symbol], tries.first_arc[symbol + 1]):
                if tries.arcs[step, TARGET] == node:
                    count = _noted(ways, count, ~step, child)
        if items[child, RUN] < 0:
            continue
        entry, stop = int(chart.runs[items[child, RUN], START]), int(chart.runs[items[child, RUN], STOP])
        high = stop
        while entry < high:
            middle = (entry + high) // 2
            entry, high = (middle + 1, high) if entries[middle, ORIGIN] > origin else (entry, middle)
        while entry < stop and entries[entry, ORIGIN] == origin:
            if entries[entry, LEADS_TO] == node:
                count = _noted(ways, count, entry, child)
            entry += 1
    return count


@subroutine(inline=True)
def _noted(ways: Array, count: int, entry: int, child: int) -> int:
    if count < len(ways):
        ways[count, 0], ways[count, 1] = entry, child
    return count + 1
