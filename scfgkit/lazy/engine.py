"""The engine of a lazy grammar."""

import threading
from collections.abc import Iterator
from functools import cached_property
from itertools import chain, islice, pairwise
from typing import TYPE_CHECKING

import numpy as np

from scfgkit.corpora.sentences import Words
from scfgkit.corpora.vocabulary import UNKNOWN, Corpus, Vocabulary
from scfgkit.inference.capabilities import Lists, Reads, Traces
from scfgkit.language.program import Program
from scfgkit.lazy import sampler
from scfgkit.lazy.chart import LazyChart, LazyColumn
from scfgkit.lazy.cycles import Untangling
from scfgkit.lazy.exploring import explore
from scfgkit.lazy.left_corners import NEVER
from scfgkit.lazy.loops import Read
from scfgkit.lazy.uses import Uses
from scfgkit.lazy.vocabulary import sentence_words
from scfgkit.plain.scfg import Array, runs, sums
from scfgkit.plain.trees import Tree
from scfgkit.plumbing import limits
from scfgkit.plumbing.errors import LimitError, error_at, whole_number

if TYPE_CHECKING:
    from scfgkit.parsing.storage import Reading

_USES_AT_LOADING = 1_000
_CELLS_AT_ONCE = 1 << 16
_PREFIXES_KEPT = 5_000
_LEAST, _TINY = 5e-324, 1e-300


class LazyEngine(Reads, Lists, Traces):
    def __init__(self, program: Program, max_rules: int, outputs: tuple[str, ...] = ()) -> None:
        self.program, self.max_rules, self._outputs = program, max_rules, outputs
        self.prints_end = program.source.end is not None
        self.limitation = (
            f"{program.source.file} is lazy, and its nonterminals may be endless in number; "
            "with an upper bound on --length it is compiled to a plain SCFG, if that fits"
        )
        self._explored = explore(program, max_rules, _USES_AT_LOADING)
        self._possible = sentence_words(program, self._explored.words)
        words = self._explored.words if not self._explored.unexplored else self._possible.tables.keys()
        if self._explored.unexplored and self._possible.unknown and not program.source.word_lists:
            message = "the vocabulary cannot be worked out: these words are made from arguments that may grow"
            hint = "list them in a statement such as `words range(100)`"
            raise error_at(self._possible.unknown[0].place, message, hint)
        met = () if self._possible.unknown else self._explored.words  # a remainder of fractions can escape the analysis
        self.words = frozenset([*words, *met, *(word for word, _ in program.listed_words)])
        self.vocabulary = Vocabulary([*sorted(self.words), program.end])
        self._corners = Untangling(Uses(program, max_rules, self.words))
        self._chart, self._lock = LazyChart(self._corners, program.end), threading.RLock()

    @property
    def categories(self) -> dict[str, str]:
        tables = {word: set(self._possible.tables.get(word) or ()) for word in self.vocabulary.words}
        for word, table in self.program.listed_words:
            tables[word].add(table)
        parents = self._possible.parents
        return {word: "|".join(sorted(own - {""} or parents.get(word) or ())) or word for word, own in tables.items()}

    def draw(self, count: int | None, seed: int, cut: int | None = None) -> Iterator[Words]:
        for stream in islice(sampler.streams(whole_number("seed", seed, most=float("inf"))), count):
            with self._lock:
                words = sampler.told(self._corners, stream, cut)
            yield words

    def traced(self, seed: int, arguments: bool = False, most_words: int | None = None) -> Iterator[Tree | None]:
        evaluator, cut = self._corners.uses.evaluator, None if most_words is None else most_words + 1
        for stream in sampler.streams(whole_number("seed", seed, most=float("inf"))):
            choices: list[sampler.Choice] = []
            with self._lock:
                is_whole = len(sampler.told(self._corners, stream, cut, choices)) != cut
                tree = sampler.tree_of(choices, self._outputs, arguments, evaluator) if is_whole else None
            yield tree

    def start(self) -> "_LazyStep":
        with self._lock:
            return _LazyStep(self, self._chart.first())

    def after(self, column: LazyColumn, word: int) -> tuple[LazyColumn | None, float]:
        if word == UNKNOWN:
            return None, NEVER
        with self._lock:
            return self._chart.after(column, self.vocabulary.words[word])

    def row(self, column: LazyColumn) -> Array:
        with self._lock:
            (read := Read()).add(0.0, *self._chart.row(column))
        return self._rows(read)[0]

    def read_corpus(
        self, corpus: Corpus, rows: bool = False, entropies: bool = False, jobs: int | None = None
    ) -> "Reading":
        from scfgkit.parsing.storage import Reading

        size, width = len(corpus.tokens), len(self.vocabulary)
        out = Reading(np.full(size, np.nan), np.full(size * entropies, np.nan), np.zeros((size * rows, width)))
        at_once, spelt = max(1, _CELLS_AT_ONCE // width), [*self.vocabulary.words, ""]  # no option has an unknown word
        # The tokens that are read but not yet written out.
        tokens: list[int] = []
        read, wants_rows = Read(), rows or entropies

        def flush() -> None:
            out.log_probabilities[tokens] = read.logs
            if wants_rows:
                block = self._rows(read)
                if rows:
                    out.rows[tokens] = block
                if entropies:
                    out.entropies[tokens] = np.abs(np.einsum("ij,ij->i", block, np.log(np.maximum(block, _TINY))))

        with self._lock:
            for first, stop in pairwise(corpus.offsets.tolist()):
                if stop - first > limits.SENTENCE_WORDS + 1:
                    raise LimitError(f"this sentence passes the limit of {limits.SENTENCE_WORDS:,} words")
                words, at = list(map(spelt.__getitem__, corpus.tokens[first:stop].tolist())), 0
                column: LazyColumn | None = self._chart.first()
                while column and at < len(words):
                    column, count = self._chart.read(column, words, at, at_once - len(tokens), wants_rows, read)
                    tokens += range(first + at, first + (at := at + count))
                    if len(tokens) >= at_once:
                        flush()
                        tokens, read = [], Read()
        if tokens:
            flush()
        return out

    def _rows(self, read: Read) -> Array:
        """Each row is the sum of some spreads, times their shares."""
        spreads, size = read.spreads, len(read.counts)
        width, distinct = len(self.vocabulary), {spread: at for at, spread in enumerate(dict.fromkeys(spreads))}
        lengths = np.array([len(spread.words) for spread in distinct], np.int64)
        spelt = chain.from_iterable([spread.words for spread in distinct])
        words, first = (
            np.fromiter(map(self.vocabulary.numbers.__getitem__, spelt), np.int64),
            lengths.cumsum() - lengths,
        )
        chances = np.repeat(1 / lengths, lengths)
        for spread, at in distinct.items():
            if spread.chances:
                chances[first[at] : first[at] + len(spread.chances)] = spread.chances
        which = np.fromiter(map(distinct.__getitem__, spreads), np.int64)
        cells, counts = runs(first[which], lengths[which]), lengths[which]
        row_starts = np.repeat(np.arange(size) * width, read.counts)
        weights = np.maximum(chances[cells] * np.array(read.shares).repeat(counts), _LEAST)
        block = sums(np.repeat(row_starts, counts) + words[cells], weights, size * width)
        return np.minimum(block, 1, out=block).reshape(size, width)

    @cached_property
    def is_finite(self) -> bool:
        return self._explored.is_finite

    def listed(self) -> Iterator[tuple[Words, float]]:
        """Every prefix of each length is tried, from the last length at which they were few enough to keep."""
        with self._lock:
            kept: list[tuple[Words, LazyColumn, float]] = [((), self._chart.first(), 0.0)]
        beyond = fruitless = 0
        while kept:
            reached: list[tuple[Words, LazyColumn, float]] = []
            for prefix in chain.from_iterable(self._longer(each, beyond) for each in kept):
                words, column, log = prefix
                if len(reached) <= _PREFIXES_KEPT:
                    reached.append(prefix)
                fruitless += 1
                if column.log_end > NEVER:
                    fruitless = 0
                    yield words, min(log + column.log_end, 0.0)
                elif fruitless > limits.LAZY_PREFIXES:
                    raise LimitError(
                        f"no further sentence was found among {limits.LAZY_PREFIXES:,} prefixes of up to "
                        f"{len(words):,} words, which is the limit; ask for fewer with -n"
                    )
            kept, beyond = (reached, 1) if len(reached) <= _PREFIXES_KEPT else (kept, beyond + 1)

    def _longer(self, prefix: tuple[Words, LazyColumn, float], more: int) -> Iterator[tuple[Words, LazyColumn, float]]:
        """In code-point order."""
        pending, length = [prefix], len(prefix[0]) + more
        while pending:
            words, column, log = prefix = pending.pop()
            if len(words) == length:
                yield prefix
                continue
            with self._lock:
                spreads, _ = self._chart.row(column)
                for word in sorted({word for each in spreads for word in each.words} - {self.end}, reverse=True):
                    longer, log_word = self._chart.after(column, word)
                    assert longer
                    pending.append(((*words, word), longer, log + log_word))


class _LazyStep:
    __slots__ = ("_column", "_engine")

    def __init__(self, engine: LazyEngine, column: LazyColumn) -> None:
        self._engine, self._column = engine, column

    def row(self) -> Array:
        return self._engine.row(self._column)

    def extended(self, word: int, ahead: Array | None = None) -> tuple["_LazyStep | None", float]:
        column, log_probability = self._engine.after(self._column, word)
        return _LazyStep(self._engine, column) if column else None, log_probability
