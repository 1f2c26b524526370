"""Running the chart kernel: over a corpus, on several cores, or a word at a time."""

import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from scfgkit.parsing import chart_kernel as kernel
from scfgkit.parsing.storage import enlarged, new_chart, new_scratch
from scfgkit.parsing.tables import Tables, build_tables
from scfgkit.plain.scfg import Array, Scfg
from scfgkit.plumbing import limits
from scfgkit.plumbing.errors import LimitError, whole_number
from scfgkit.plumbing.jit import usable_cores

_HOPELESS_FLOOR = 1e-30
_SORTED_WORDS = 8
_TOKENS_FOR_THREADS = 500
_MOST_THREADS = 256
_PIECES_PER_THREAD = 4
_WORK_BETWEEN_PAUSES = 50_000_000
# A job that starts uncompiled and proves large goes on compiled after a pause.
_UNCOMPILED_WORK_BETWEEN_PAUSES = 5_000
_LEAST_STEPS_A_WORD = 150
_PARTS = {kernel.ITEMS_FULL: "items", kernel.ENTRIES_FULL: "entries", kernel.NODES_FULL: "nodes"}


class Reading(NamedTuple):
    """By token. An impossible word has -inf; after it come nan, nan and rows of zeros. What was not asked is empty."""

    log_probabilities: Array
    entropies: Array  # in nats
    rows: Array


def _blank(tokens: int, entropies: int, rows: int, words: int) -> Reading:
    return Reading(np.full(tokens, np.nan), np.full(entropies, np.nan), np.zeros((rows, words)))


class _Runner:
    """One chart, which grows as it is needed."""

    def __init__(self, tables: Tables, weight: Any, most_work: int = limits.CHART_STEPS) -> None:
        self.tables, self.weight, self.most_work = tables, weight, most_work
        self.chart = new_chart(tables, weight)

    def run(
        self,
        tokens: Array,
        offsets: Array,
        order: Array,
        progress: Array,
        out: Reading,
        stop: threading.Event | None = None,
    ) -> bool:
        """Goes on from `progress`. False if the sentence that it has then reached needs wide numbers."""
        longest = int((offsets[order + 1] - offsets[order]).max(initial=0))
        if longest > limits.SENTENCE_WORDS + 1:
            raise LimitError(f"a sentence of {longest - 1:,} words passes the limit of {limits.SENTENCE_WORDS:,}")
        if longest + 2 > len(self.chart.columns.word):
            self.chart = self.chart._replace(columns=enlarged(self.chart.columns, 2 * longest + 2))
            self.chart.columns.bucket[:] = -1
        steps = _LEAST_STEPS_A_WORD * (len(tokens) - int(progress[kernel.DEPTH]))
        while not (stop and stop.is_set()):
            run = kernel.run if self.weight is np.float64 else kernel.run_wide
            is_small = run.is_small(steps)
            limits_of_work = self.most_work, _UNCOMPILED_WORK_BETWEEN_PAUSES if is_small else _WORK_BETWEEN_PAUSES
            call = run.uncompiled if is_small else run
            status = call(self.tables, self.chart, tokens, offsets, order, progress, *limits_of_work, *out)
            if status == kernel.DONE:
                break
            if status != kernel.PAUSED:
                self.chart = self.chart._replace(scratch=new_scratch(self.tables, self.weight))
                self.chart.columns.bucket[:] = -1
                if status == kernel.OUT_OF_RANGE:
                    return False
                self._enlarge(_PARTS.get(status), int(progress[kernel.DEPTH]))
        return True

    def _enlarge(self, name: str | None, column: int) -> None:
        part = getattr(self.chart, name) if name else None
        if name is None or part is None or len(part[0]) >= limits.CHART_ITEMS:
            passed = f"{limits.CHART_ITEMS:,} items" if name else f"{self.most_work:,} steps"
            raise LimitError(
                f"at word {column + 1:,} of a sentence the chart passes the limit of {passed}; "
                "the grammar is too ambiguous for a sentence so long"
            )
        self.chart = self.chart._replace(**{name: enlarged(part, min(2 * len(part[0]), limits.CHART_ITEMS))})


class Predictor:
    def __init__(self, scfg: Scfg) -> None:
        self.words = len(scfg.vocabulary)
        self.tables = build_tables(scfg)
        self.usual_weight = np.float64 if self.tables.floor < _HOPELESS_FLOOR else np.complex128
        self._idle: list[_Runner] = []

    def read(
        self, tokens: Array, offsets: Array, rows: bool = False, entropies: bool = False, jobs: int | None = None
    ) -> Reading:
        """Each row depends on its prefix alone, so the result is the same for any number of jobs."""
        out = _blank(len(tokens), len(tokens) * entropies, len(tokens) * rows, self.words)
        tokens, offsets = np.array(tokens, np.int32), np.array(offsets, np.int64)
        if not len(tokens):
            return out
        order = _by_prefix(tokens, offsets)
        cores = usable_cores() if jobs is None else min(whole_number("jobs", jobs, 1), _MOST_THREADS)
        threads = min(cores, len(order)) if len(tokens) >= _TOKENS_FOR_THREADS else 1
        if threads == 1:
            self._read_piece(tokens, offsets, order, out, None)
            return out
        stop = threading.Event()
        with ThreadPoolExecutor(threads) as pool:
            pieces = np.array_split(order, threads * _PIECES_PER_THREAD)
            try:
                list(pool.map(lambda piece: self._read_piece(tokens, offsets, piece, out, stop), pieces))
            finally:
                stop.set()
        return out

    def _read_piece(
        self, tokens: Array, offsets: Array, order: Array, out: Reading, stop: threading.Event | None
    ) -> None:
        try:
            runner = self._idle.pop()
        except IndexError:
            runner = _Runner(self.tables, self.usual_weight)
        progress = np.zeros(3, np.int64)
        while not runner.run(tokens, offsets, order, progress, out, stop):
            at = int(progress[kernel.SENTENCE])
            out.rows[offsets[order[at]] : offsets[order[at] + 1]] = 0
            wide = _Runner(self.tables, np.complex128)
            wide.run(tokens, offsets, order[at : at + 1], np.zeros(3, np.int64), out, stop)
            progress[:] = at + 1, 0, 0
        self._idle.append(runner)

    def work(self, tokens: Array, most_work: int) -> int | None:
        """The steps that reading one sentence takes, or None if they are more than `most_work`."""
        runner = _Runner(self.tables, self.usual_weight, most_work)
        progress = np.zeros(3, np.int64)
        try:
            runner.run(
                np.array(tokens, np.int32),
                np.array([0, len(tokens)]),
                np.array([0]),
                progress,
                _blank(len(tokens), 0, 0, self.words),
            )
        except LimitError:
            return None
        return int(runner.chart.columns.work[progress[kernel.DEPTH]])


class Cursor:
    """One chart that follows a growing prefix, and steps back when `depth` is lowered. Not for two threads."""

    def __init__(self, predictor: Predictor) -> None:
        self._predictor = predictor
        self._runner = _Runner(predictor.tables, predictor.usual_weight)
        self._tokens, self._log_probabilities = np.zeros(64, np.int32), np.zeros(64)
        self.depth = 0

    def feed(self, word: int) -> float:
        """The word's log probability. If that is -inf, the prefix stays as it was."""
        self._step(word, 0)
        log_probability = float(self._log_probabilities[self.depth])
        self.depth += log_probability > -np.inf
        return log_probability

    def row(self) -> Array:
        return self._step(-1, 1).rows[0]

    def _step(self, word: int, rows: int) -> Reading:
        length = self.depth + 1
        if length > len(self._tokens):
            self._tokens, self._log_probabilities = np.tile(self._tokens, 2), np.tile(self._log_probabilities, 2)
        self._tokens[self.depth] = word
        out = Reading(self._log_probabilities, np.empty(0), np.zeros((rows, self._predictor.words)))
        progress = np.array([0, self.depth, 1])
        while not self._runner.run(self._tokens[:length], np.array([0, length]), np.array([0]), progress, out):
            self._runner = _Runner(self._predictor.tables, np.complex128)
            progress[kernel.DEPTH] = 0
        return out


def _by_prefix(tokens: Array, offsets: Array) -> Array:
    """An order in which sentences that begin alike are neighbours."""
    positions = np.minimum(offsets[:-1] + np.arange(_SORTED_WORDS)[::-1, None], offsets[1:] - 1)
    return np.lexsort(tokens[positions])
