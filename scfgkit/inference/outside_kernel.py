"""Outer weights over a filled span chart: the steps of the span kernel, taken backward."""

from typing import NamedTuple

from scfgkit.parsing.agenda import is_waiting, pop
from scfgkit.parsing.costed import MANTISSA, Costed, accumulate, as_float, load, normal, store, times
from scfgkit.parsing.rule_tries import TARGET, RuleTries
from scfgkit.parsing.span_kernel import enqueue
from scfgkit.parsing.span_storage import (
    ARC,
    CURSOR,
    FIRST_ENTRY,
    FIRST_ITEM,
    ITEM,
    LEADS_TO,
    LINK,
    NODE,
    ORIGIN,
    QUEUE,
    RUN,
    START,
    STOP,
    SpanChart,
)
from scfgkit.plain.scfg import Array
from scfgkit.plumbing.jit import kernel, subroutine, unsigned


class Outer(NamedTuple):
    """Weights whose costs mean nothing. They start at 0, but for the root's."""

    items: Array
    entries: Array
    uses: Array  # by arc: outer times inner weight is added to it


@kernel("outer weights")
def read_backward(tries: RuleTries, chart: SpanChart, last_column: int, outer: Outer) -> None:
    items, item_of = chart.items, chart.scratch.item_of
    for column in range(last_column, -1, -1):
        _leave_entries(tries, chart, column, outer)
        first, stop = chart.columns[column, FIRST_ITEM], chart.columns[column + 1, FIRST_ITEM]
        for item in range(first, stop):
            if items[item, RUN] >= 0:
                _queue_at(tries, chart, item, chart.runs[items[item, RUN], STOP] - 1)
        while is_waiting(chart.origins):
            origin, start = pop(chart.origins), stop
            while start > first and items[start - 1, ORIGIN] == origin and not _is_word(tries, chart, start - 1):
                start -= 1
                item_of[items[start, NODE]] = start
            _settle_span(tries, chart, start, stop, outer)
            if len(outer.uses):
                _count_unit_rules(tries, chart, start, stop, outer)
            item, chart.columns[origin, QUEUE] = chart.columns[origin, QUEUE], -1
            while item >= 0:
                following = items[item, LINK]
                _queue_at(tries, chart, item, _pass_back(chart, item, items[item, CURSOR], -1, origin, outer))
                item = following
            for item in range(start, stop):
                item_of[items[item, NODE]] = -1
            stop = start


@subroutine(inline=True)
def _is_word(tries: RuleTries, chart: SpanChart, item: int) -> bool:
    return tries.nonterminals <= chart.items[item, NODE] < tries.symbols


@subroutine()
def _queue_at(tries: RuleTries, chart: SpanChart, item: int, entry: int) -> None:
    """From the earliest origin up. The rules that a nonterminal begins are left to its own span."""
    if entry >= chart.runs[chart.items[item, RUN], START]:
        origin = chart.entries[entry, ORIGIN]
        if origin < chart.items[item, ORIGIN] or _is_word(tries, chart, item):
            enqueue(chart.items, chart.columns, chart.origins, item, entry, origin, float(origin))


@subroutine()
def _pass_back(chart: SpanChart, item: int, first: int, direction: int, origin: int, outer: Outer) -> int:
    """From what the item made with its entries of this origin. Gives the entry after those."""
    entries, item_of, inner = chart.entries, chart.scratch.item_of, load(chart.item_weights, item)
    start, stop = chart.runs[chart.items[item, RUN], START], chart.runs[chart.items[item, RUN], STOP]
    entry = first
    while start <= entry < stop and entries[unsigned(entry), ORIGIN] == origin:
        made = item_of[unsigned(entries[unsigned(entry), LEADS_TO])]
        if made >= 0 and outer.items[unsigned(made), MANTISSA]:
            around = load(outer.items, unsigned(made))
            accumulate(outer.entries, unsigned(entry), times(around, inner))
            accumulate(outer.items, unsigned(item), times(around, load(chart.entry_weights, unsigned(entry))))
        entry += direction
    return entry


@subroutine()
def _settle_span(tries: RuleTries, chart: SpanChart, start: int, stop: int, outer: Outer) -> None:
    """An item is used, within its span, only by later ones."""
    items = chart.items
    for item in range(stop - 1, start - 1, -1):
        if items[item, RUN] >= 0:
            _pass_back(chart, item, chart.runs[items[item, RUN], START], 1, items[item, ORIGIN], outer)
        if items[item, NODE] < tries.first_state:
            _step_back(tries, chart, items[item, NODE], outer, outer.items, item)
        store(outer.items, item, normal(load(outer.items, item)))


@subroutine()
def _step_back(tries: RuleTries, chart: SpanChart, node: int, outer: Outer, sums: Array, at: int) -> None:
    for step in range(tries.first_arc[node], tries.first_arc[node + 1]):
        around = load(outer.items, chart.scratch.item_of[tries.arcs[step, TARGET]])
        if around[MANTISSA]:
            accumulate(sums, at, times(around, load(tries.weights, step)))


@subroutine()
def _count_unit_rules(tries: RuleTries, chart: SpanChart, start: int, stop: int, outer: Outer) -> None:
    """An entrance that nothing reached from outside its cycle has no item, so its outer weight is found here."""
    scratch, found = chart.scratch, 0
    for item in range(start, stop):
        node = chart.items[item, NODE]
        if node >= tries.nonterminals:
            continue
        for arc in range(tries.first_opening[node], tries.first_opening[node + 1]):
            head = tries.arcs[arc, TARGET]
            if head >= tries.first_state:
                continue
            if scratch.item_of[head] >= 0:
                around = load(outer.items, scratch.item_of[head])
            else:
                if scratch.sums[head, MANTISSA] == 0:
                    _step_back(tries, chart, head, outer, scratch.sums, head)
                    if scratch.sums[head, MANTISSA]:
                        scratch.touched[found] = head
                        found += 1
                around = normal(load(scratch.sums, head))
            _count(outer, arc, around, times(load(tries.weights, arc), load(chart.item_weights, item)))
    for at in range(found):
        scratch.sums[scratch.touched[at], MANTISSA] = 0.0


@subroutine()
def _leave_entries(tries: RuleTries, chart: SpanChart, column: int, outer: Outer) -> None:
    for entry in range(chart.columns[column, FIRST_ENTRY], chart.columns[column + 1, FIRST_ENTRY]):
        if outer.entries[entry, MANTISSA]:
            around, arc = normal(load(outer.entries, entry)), chart.entries[entry, ARC]
            _count(outer, arc, around, load(chart.entry_weights, entry))
            item = chart.entries[entry, ITEM]
            if item >= 0:
                accumulate(outer.items, item, times(around, load(tries.weights, arc)))


@subroutine(inline=True)
def _count(outer: Outer, arc: int, around: Costed, inner: Costed) -> None:
    if around[MANTISSA] and len(outer.uses):
        outer.uses[arc] += as_float(normal(times(around, inner)))
