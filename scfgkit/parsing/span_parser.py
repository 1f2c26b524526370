"""Running the span kernel, in charts that grow as they must and are used again."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from scfgkit.parsing.agenda import new_agenda
from scfgkit.parsing.rule_tries import RuleTries
from scfgkit.parsing.span_kernel import DONE, ITEMS_FULL, PAUSED, fill
from scfgkit.parsing.span_storage import (
    FIRST_ENTRY,
    FIRST_ITEM,
    FIRST_RUN,
    QUEUE,
    STEPS,
    SpanChart,
    new_span_chart,
    new_span_scratch,
)
from scfgkit.plain.scfg import Array
from scfgkit.plumbing import limits
from scfgkit.plumbing.errors import LimitError

# What a step of the chart takes uncompiled, in the steps of `Kernel.sized`.
LINES_A_STEP = 10
# Between pauses, at which an interrupt is heard and uncompiled code can hand over.
_UNCOMPILED_STEPS, _COMPILED_STEPS = 1_000, 50_000_000
_GROWTH = 4


class SpanParser:
    def __init__(self, tries: RuleTries) -> None:
        self.tries = tries
        self._idle: list[SpanChart] = []

    @contextmanager
    def chart_of(self, lattice: Array) -> Iterator[SpanChart]:
        try:
            chart = self._idle.pop()
        except IndexError:
            chart = new_span_chart(self.tries)
        chart = self._filled(chart, lattice)
        try:
            yield chart
        except GeneratorExit:  # unlike an error, this leaves the scratch clean
            self._idle.append(chart)
            raise
        self._idle.append(chart)

    def _filled(self, chart: SpanChart, lattice: Array) -> SpanChart:
        if len(lattice) >= len(chart.columns):
            chart = chart._replace(
                columns=np.zeros((2 * len(lattice), 7), np.int64), origins=new_agenda(2 * len(lattice))
            )
        column = 0
        while True:
            is_small = fill.is_small(LINES_A_STEP * _UNCOMPILED_STEPS + len(self.tries.arcs))
            pause_at = int(chart.columns[column, STEPS]) + (_UNCOMPILED_STEPS if is_small else _COMPILED_STEPS)
            status, column = (fill.uncompiled if is_small else fill)(self.tries, chart, lattice, column, pause_at)
            if status == DONE:
                return chart
            if chart.columns[column, STEPS] > limits.CHART_STEPS:
                raise _too_long(f"{limits.CHART_STEPS:,} steps")
            if status != PAUSED:
                chart = self._enlarged(chart, column, status == ITEMS_FULL)

    def _enlarged(self, chart: SpanChart, column: int, of_items: bool) -> SpanChart:
        """With more room, and ready to fill this column again."""
        parts = {"items": FIRST_ITEM, "item_weights": FIRST_ITEM}
        if not of_items:
            parts = {"entries": FIRST_ENTRY, "entry_weights": FIRST_ENTRY, "runs": FIRST_RUN}
        room = len(chart.items if of_items else chart.entries)
        if room >= limits.CHART_ITEMS:
            raise _too_long(f"{limits.CHART_ITEMS:,} items")
        # A small last step would hold two large charts at once.
        room = _GROWTH * room if 3 * _GROWTH * room < limits.CHART_ITEMS else limits.CHART_ITEMS
        larger = {}
        for name, first in parts.items():
            old, used = getattr(chart, name), chart.columns[column, first]
            larger[name] = np.empty((room, old.shape[1]), old.dtype)
            larger[name][:used] = old[:used]
        chart.columns[:column, QUEUE] = -1
        return chart._replace(origins=np.zeros_like(chart.origins), scratch=new_span_scratch(self.tries), **larger)  # type: ignore[arg-type]


def _too_long(limit: str) -> LimitError:
    return LimitError(
        f"the chart of a sentence passes the limit of {limit}; parses and their analyses keep every span, "
        "and `surprisal` gives the probability of longer sentences"
    )
