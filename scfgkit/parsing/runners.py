"""One chart with the kernel that fills it: making room, choosing compiled code or not, and refusing too much."""

import threading
from typing import Any

import numpy as np

from scfgkit.parsing import chart_kernel, dense_kernel
from scfgkit.parsing.agenda import new_agenda
from scfgkit.parsing.storage import (
    DEPTH,
    DONE,
    ENTRIES_FULL,
    ITEMS_FULL,
    NODES_FULL,
    OUT_OF_RANGE,
    PAUSED,
    SENTENCE,
    Job,
    Reading,
    enlarged,
    new_chart,
    new_scratch,
)
from scfgkit.parsing.tables import Tables
from scfgkit.plain.scfg import Array
from scfgkit.plumbing import limits
from scfgkit.plumbing.errors import LimitError
from scfgkit.plumbing.jit import Kernel
from scfgkit.plumbing.kernel_forms import Flat

WORK_BETWEEN_PAUSES = 20_000_000
# A job that starts uncompiled and proves large goes on compiled after a pause.
_UNCOMPILED_WORK_BETWEEN_PAUSES = 5_000
_LEAST_STEPS_A_WORD = 30
# A refusal is foreseen once this part of a limit is spent, if the rest of the sentence would pass it by this margin.
_PART_SPENT = 1 / 16
_MARGIN = 1.25
_LEAST_WORDS_TO_JUDGE = 16
_PARTS = {ITEMS_FULL: "items", ENTRIES_FULL: "entries", NODES_FULL: "nodes"}


def _until_a_pause(run: Kernel[..., int], tables: Any, chart: Any, job: Job, *arguments: Any) -> int:
    sentences_left = 1 - job.progress[SENTENCE] / max(len(job.order), 1)
    if not run.is_small(_LEAST_STEPS_A_WORD * (len(job.tokens) * sentences_left - job.progress[DEPTH])):
        return run(tables, chart, job, *arguments, WORK_BETWEEN_PAUSES)
    return run.uncompiled(tables, chart, job, *arguments, _UNCOMPILED_WORK_BETWEEN_PAUSES)


class SparseRunner:
    """For any grammar and sentence. `weight` is np.float64, or np.complex128 for wide numbers."""

    def __init__(self, tables: Tables, weight: Any, most_work: int = limits.CHART_STEPS) -> None:
        self.tables, self.weight, self.most_work = tables, weight, most_work
        self.chart = new_chart(tables, weight)
        self._flat_tables, self._flat_chart = Flat(tables), Flat(self.chart)

    def run(self, job: Job, out: Reading, stop: threading.Event | None = None) -> bool:
        """Goes on from the job's progress. False if the sentence that it has then reached needs wide numbers."""
        tokens, offsets, order, progress = job
        longest = int((offsets[order + 1] - offsets[order]).max(initial=0))
        if longest > limits.SENTENCE_WORDS + 1:
            raise LimitError(f"a sentence of {longest - 1:,} words passes the limit of {limits.SENTENCE_WORDS:,}")
        if longest + 2 > len(self.chart.columns.word):
            room = 2 * longest + 2
            self.chart = self.chart._replace(columns=enlarged(self.chart.columns, room), origins=new_agenda(room))
            self.chart.columns.bucket[:] = -1
        run = chart_kernel.run if self.weight is np.float64 else chart_kernel.run_wide
        while not (stop and stop.is_set()):
            if self._flat_chart.value is not self.chart:
                self._flat_chart = Flat(self.chart)
            status = _until_a_pause(run, self._flat_tables, self._flat_chart, job, out, self.most_work)
            if status == DONE:
                break
            if status != PAUSED:
                self.chart = self.chart._replace(scratch=new_scratch(self.tables, self.weight))
                self.chart.columns.bucket[:], self.chart.origins[0] = -1, 0
                if status == OUT_OF_RANGE:
                    return False
                self._enlarge(_PARTS.get(status), int(progress[DEPTH]))
            sentence, depth = order[progress[SENTENCE]], int(progress[DEPTH])
            self.foresee(depth, tokens[offsets[sentence] + depth : offsets[sentence + 1]])
        return True

    def foresee(self, depth: int, ahead: Array) -> None:
        """Refuses now if the chart, growing as it has over `depth` words, is bound to pass a limit."""
        columns = self.chart.columns
        for used, limit, unit, steepest in [
            (columns.work, self.most_work, "steps", 3),
            (columns.first_item, limits.CHART_ITEMS, "items", 2),
        ]:
            if depth >= _LEAST_WORDS_TO_JUDGE and used[depth] > _PART_SPENT * limit:
                alike = _words_alike(columns.word[depth // 2 : depth], ahead)
                if _extrapolated(used[: depth + 1], alike, steepest) > _MARGIN * limit:
                    raise _too_ambiguous(f"to judge by its first {depth:,} words, before the end", f"{limit:,} {unit}")

    def _enlarge(self, name: str | None, column: int) -> None:
        part = getattr(self.chart, name) if name else None
        if name is None or part is None or len(part[0]) >= limits.CHART_ITEMS:
            passed = f"{limits.CHART_ITEMS:,} items" if name else f"{self.most_work:,} steps"
            raise _too_ambiguous(f"at word {column + 1:,}", passed)
        self.chart = self.chart._replace(**{name: enlarged(part, min(2 * len(part[0]), limits.CHART_ITEMS))})


def _words_alike(recent: Array, ahead: Array) -> float:
    """How much of what is ahead resembles the recent words. Other words may end the ambiguity; an unknown one does."""
    ahead = ahead[: np.append(ahead, -1).argmin()]
    size = int(max(recent.max(), ahead.max(initial=0))) + 1
    expected = np.bincount(recent, minlength=size) * len(ahead) / len(recent)
    return float(np.minimum(np.bincount(ahead, minlength=size), expected).sum())


def _extrapolated(used: Array, more_words: float, steepest: int) -> float:
    """`used` is a running total by word. It is taken to grow as a power of the length, at its lowest recent rate."""
    depth = len(used) - 1
    rate = min((used[-1] - used[-1 - words]) / words for words in (2, depth // 8))
    power = min(max(rate * depth / used[-1], 1), steepest)
    return float(used[-1] + rate * depth / power * ((1 + more_words / depth) ** power - 1))


def _too_ambiguous(when: str, limit: str) -> LimitError:
    return LimitError(
        f"{when} of a sentence the chart passes the limit of {limit}; "
        "the grammar is too ambiguous for a sentence so long"
    )


class DenseRunner:
    """For short sentences of a very ambiguous grammar."""

    def __init__(self, tables: Tables) -> None:
        self.tables, self.chart = tables, dense_kernel.new_dense_chart(tables)

    def run(self, job: Job, out: Reading, stop: threading.Event | None = None) -> bool:
        """Goes on from the job's progress. False if the sentence that it has then reached needs a SparseRunner."""
        status = PAUSED
        while status == PAUSED and not (stop and stop.is_set()):
            status = _until_a_pause(dense_kernel.run, self.tables, self.chart, job, out)
        if status == OUT_OF_RANGE:
            self.chart = dense_kernel.new_dense_chart(self.tables)
        return status != OUT_OF_RANGE
