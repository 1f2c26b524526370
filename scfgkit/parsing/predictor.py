"""Running the chart kernels: over a corpus, on several cores, or a word at a time."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from scfgkit.parsing import dense_kernel
from scfgkit.parsing.runners import WORK_BETWEEN_PAUSES, DenseRunner, SparseRunner
from scfgkit.parsing.storage import DEPTH, SENTENCE, Job, Reading
from scfgkit.parsing.tables import build_tables
from scfgkit.plain.scfg import Array, Scfg
from scfgkit.plumbing.errors import LimitError
from scfgkit.plumbing.threads import thread_count

_HOPELESS_FLOOR = 1e-30
_MOST_SORTED_WORDS = 12
_TOKENS_FOR_THREADS = 500
_PIECES_PER_THREAD = 4
# The ways to read a sentence. One that fails hands it to the next.
DENSE, SPARSE, WIDE = range(3)


def _blank(tokens: int, entropies: int, rows: int, width: int) -> Reading:
    return Reading(np.full(tokens, np.nan), np.full(entropies, np.nan), np.zeros((rows, width)))


class Predictor:
    def __init__(self, scfg: Scfg) -> None:
        self.words = len(scfg.vocabulary)
        self.tables = tables = build_tables(scfg)
        self.way = DENSE if dense_kernel.suits(tables) else SPARSE if tables.floor < _HOPELESS_FLOOR else WIDE
        # The last place is that of an unknown word, -1.
        self.terminal_of = np.append(tables.terminals.of_word, np.int32(-1))
        self.log_share = np.append(np.log(tables.terminals.share), 0)
        self._idle: dict[int, list[DenseRunner | SparseRunner]] = {DENSE: [], SPARSE: []}

    def read(
        self,
        tokens: Array,
        offsets: Array,
        rows: bool = False,
        entropies: bool = False,
        jobs: int | None = None,
        by_terminal: bool = False,
    ) -> Reading:
        """A sentence's figures do not depend on the others, so they are the same for any number of jobs.

        `by_terminal` gives rows a column for each terminal, not each word.
        """
        width = len(self.tables.terminals.entropy) if by_terminal else self.words
        out = _blank(len(tokens), len(tokens) if entropies else 0, len(tokens) if rows else 0, width)
        cores = thread_count(jobs)
        if not len(tokens):
            return out
        terminals, offsets = self.terminal_of.take(tokens), np.array(offsets, np.int64)
        order = _by_prefix(terminals, offsets, len(self.tables.terminals.entropy))
        threads = min(cores, len(order)) if len(tokens) >= _TOKENS_FOR_THREADS else 1
        if threads == 1:
            self._read_piece(self.way, terminals, offsets, order, out, None)
        else:
            stop = threading.Event()
            with ThreadPoolExecutor(threads) as pool:
                pieces = np.array_split(order, threads * _PIECES_PER_THREAD)
                try:
                    list(pool.map(lambda each: self._read_piece(self.way, terminals, offsets, each, out, stop), pieces))
                finally:
                    stop.set()
        out.log_probabilities[:] += self.log_share.take(tokens)
        return out

    def _read_piece(
        self, way: int, tokens: Array, offsets: Array, order: Array, out: Reading, stop: threading.Event | None
    ) -> None:
        if way == DENSE and (is_long := offsets[order + 1] - offsets[order] > dense_kernel.MOST_TOKENS).any():
            self._read_piece(SPARSE, tokens, offsets, order[is_long], out, stop)
            order = order[~is_long]
        idle = self._idle.get(way, [])
        try:
            runner = idle.pop()
        except IndexError:
            runner = DenseRunner(self.tables) if way == DENSE else self.sparse_runner(way)
        job = Job(tokens, offsets, order, np.zeros(3, np.int64))
        while not runner.run(job, out, stop):
            at = int(job.progress[SENTENCE])
            out.rows[offsets[order[at]] : offsets[order[at] + 1]] = 0
            self._read_piece(way + 1, tokens, offsets, order[at : at + 1], out, stop)
            job.progress[:] = at + 1, 0, 0
        idle.append(runner)

    def sparse_runner(self, way: int) -> SparseRunner:
        return SparseRunner(self.tables, np.complex128 if way == WIDE else np.float64)

    def work(self, tokens: Array, most_work: int) -> int | None:
        """The steps that reading one sentence takes, or None if they are more than `most_work`."""
        runner = self.sparse_runner(self.way)
        runner.most_work = most_work
        job = Job(self.terminal_of.take(tokens), np.array([0, len(tokens)]), np.array([0]), np.zeros(3, np.int64))
        try:
            runner.run(job, _blank(len(tokens), 0, 0, self.words))
        except LimitError:
            return None
        return int(runner.chart.columns.work[job.progress[DEPTH]])


class Cursor:
    """One chart that follows a growing prefix, and steps back when `depth` is lowered. Not for two threads."""

    def __init__(self, predictor: Predictor) -> None:
        self._predictor = predictor
        self._runner = predictor.sparse_runner(predictor.way)
        self._tokens, self._log_probabilities = np.zeros(64, np.int32), np.zeros(64)
        self.depth = 0

    def feed(self, word: int, ahead: Array | None = None) -> float:
        """The word's log probability. If that is -inf, the prefix stays as it was.

        Given the words `ahead` of it, a prefix that will prove too long is refused sooner.
        """
        self._step(word, 0)
        log_probability = float(self._log_probabilities[self.depth] + self._predictor.log_share[word])
        if log_probability > -np.inf:
            self.depth += 1
            if ahead is not None:
                before, after = self._runner.chart.columns.work[self.depth - 1 : self.depth + 1] // WORK_BETWEEN_PAUSES
                if after > before:
                    self._runner.foresee(self.depth, self._predictor.terminal_of.take(ahead))
        return log_probability

    def row(self) -> Array:
        return self._step(-1, 1).rows[0]

    def _step(self, word: int, rows: int) -> Reading:
        length = self.depth + 1
        if length > len(self._tokens):
            self._tokens, self._log_probabilities = np.tile(self._tokens, 2), np.tile(self._log_probabilities, 2)
        self._tokens[self.depth] = self._predictor.terminal_of[word]
        out = Reading(self._log_probabilities, np.empty(0), np.zeros((rows, self._predictor.words)))
        job = Job(self._tokens[:length], np.array([0, length]), np.array([0]), np.array([0, self.depth, 1]))
        while not self._runner.run(job, out):
            self._runner = self._predictor.sparse_runner(WIDE)
            job.progress[DEPTH] = 0
        return out


def _by_prefix(tokens: Array, offsets: Array, terminals: int) -> Array:
    """An order in which sentences that begin alike are neighbours. Their first words are packed into one number."""
    bits, keys = terminals.bit_length(), np.zeros(len(offsets) - 1, np.int64)
    first, last = offsets[:-1], offsets[1:] - 1
    for position in range(min(62 // bits, _MOST_SORTED_WORDS)):
        keys = (keys << bits) + tokens.take(np.minimum(first + position, last))
    return np.argsort(keys)
