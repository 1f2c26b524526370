"""The next word after a string of *traces*: what a memory holds of words, each a likelihood for every terminal.

Such a string is a weighted automaton: a chain of states, each with a loop for the words that left no trace. The
chart is the grammar's intersection with it (Nederhof & Satta, 2008), solved from left to right. The loops give
every symbol a weight for leaving no trace, which is a partition function. With that known, each cell is a linear system
whose matrix is the same everywhere, like Stolcke's (1995) sums over unit rules and left corners.

An inner weight depends only on the traces that it spans, and a forward weight only on those before it. So each is
found once for all the memories, and all those of one length in one step of NumPy.
"""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from scfgkit.inference.engine import Engine
from scfgkit.plain.binary import Binary, binarise
from scfgkit.plain.empties import null_probabilities, without_empty_rules
from scfgkit.plain.partition import factorise, imprecise
from scfgkit.plain.scfg import NOTHING, Array
from scfgkit.plumbing import limits
from scfgkit.plumbing.errors import LimitError, ScfgError

NO_TRACE = -1  # pads a short memory

_CELLS_IN_A_CHART = 1 << 25
_MOST_SYMBOLS_TO_INVERT = 1_500
_DENSE = 1 / 10
_MOST_MAGNIFIED = 1e7
_LEAST_WEIGHT = 1e-290

Closure = Callable[[Array], Array]


class _Pairs(NamedTuple):
    """The distinct pairs of symbols whose weights are multiplied, and what each product adds to each symbol."""

    first: Array
    second: Array
    weights: sparse.csr_matrix


class _Strings(NamedTuple):
    """The strings of one length."""

    weights: Array  # (symbols, strings)
    is_live: Array  # by symbol: whether it has weight for any of them
    least: float  # of the weights above 0


class _Start(NamedTuple):
    """What depends on the loop of the first state."""

    forward: _Strings
    inner_closure: Closure


class TraceChart:
    """Its symbols are the nonterminals, and then the terminals."""

    def __init__(self, engine: Engine, lost: Array | None = None) -> None:
        """`lost` is each word's chance of leaving no trace."""
        self._engine, self.terminals = engine, engine.predictor.tables.terminals
        scfg = without_empty_rules(engine.scfg.with_marker())
        rules = binarise(scfg)
        self._first_terminal, self.size = rules.size, rules.size + len(self.terminals.entropy)
        # NOTHING is the last index, -1, in both.
        symbol = np.append(np.arange(rules.size), rules.size + self.terminals.of_word[scfg.leaf_word[:0:-1]])
        symbol = np.append(symbol, NOTHING)
        self._rules = rules = rules._replace(left=symbol[rules.left], right=symbol[rules.right])
        self._probability = np.exp(rules.log_weight)
        self._traceless = np.zeros(self.size) if lost is None or not lost.any() else self._chances_of_no_trace(lost)
        self._least_factor = self._probability.min() * self._traceless.min(initial=1, where=self._traceless > 0)
        self._inner_closure = self._closure(self._traceless, self._traceless)
        self._forward_closure = self._closure(self._traceless, np.ones(self.size), downward=True)
        self._children = self._pairs(rules.left, rules.right, rules.head)
        self._head_and_left = self._pairs(rules.head, rules.left, rules.right)

    def by_terminal(self, likelihoods: Array | sparse.spmatrix) -> sparse.csr_matrix:
        """From traces x words to traces x terminals."""
        of_word, share = self.terminals.of_word, self.terminals.share
        return sparse.csr_matrix(likelihoods) @ sparse.csr_matrix((share, (np.arange(len(share)), of_word)))

    def weights(
        self, memories: Array, likelihoods: sparse.csr_matrix, is_open: bool = False
    ) -> Iterator[tuple[slice, Array]]:
        """For some memories at a time: how often a sentence is expected to leave each, with each terminal next.

        `memories` is as `distinct` gives it, and a trace is a row of `likelihoods`. If `is_open`, any words may
        have come before the first trace.
        """
        start = self._open if is_open else self._closed
        lengths = (memories != NO_TRACE).sum(axis=1)
        longest = int(lengths.max(initial=0))
        check_length(longest)
        if (cells := self.size * longest * (longest + 3) // 2) > limits.MEMORY_CELLS:
            raise LimitError(
                f"under this grammar a memory of {longest} words needs {cells:,} cells, and the limit is "
                f"{limits.MEMORY_CELLS:,}; use a shorter window, or shorter sentences"
            )
        shared = _shared(memories)
        fresh = 1 + (lengths * (lengths + 3) - shared * (shared + 3)) // 2
        piece = np.cumsum(fresh) * self.size // _CELLS_IN_A_CHART
        bounds = np.append(np.flatnonzero(np.diff(piece, prepend=-1)), len(memories)).tolist()
        for some in map(slice, bounds, bounds[1:]):
            yield some, self._fill(memories[some, : lengths[some].max()], likelihoods, start)

    def _fill(self, memories: Array, likelihoods: sparse.csr_matrix, start: _Start) -> Array:
        """Each list is by length. `opening` has the inner weights of the prefixes, and `inner` those of other spans."""
        lengths, shared = (memories != NO_TRACE).sum(axis=1), _shared(memories)
        inner, span = self._inner_weights(memories[:, 1:], likelihoods)
        forward, opening, prefix = [start.forward], [start.forward], [np.zeros(len(memories), np.int64)]
        result = np.empty((len(memories), self.size - self._first_terminal))
        result[lengths == 0] = start.forward.weights[self._first_terminal :, 0]
        for length in range(1, memories.shape[1] + 1):
            is_new = (shared < length) & (length <= lengths)
            prefix.append(np.cumsum(is_new) - 1)
            new = np.flatnonzero(is_new)
            rests = {cut: (inner[length - cut], span[length - cut][new, cut - 1]) for cut in range(1, length)}
            if length == 1:
                direct = self._scanned(likelihoods[memories[new, 0]])
            else:
                direct = self._joined(self._children, [(opening[cut], prefix[cut][new], *rests[cut]) for cut in rests])
            opening.append(self._cells(start.inner_closure(direct)))
            rests[0] = opening[length], np.arange(len(new))
            direct = self._joined(self._head_and_left, [(forward[cut], prefix[cut][new], *rests[cut]) for cut in rests])
            forward.append(self._cells(self._forward_closure(direct)))
            ends = lengths == length
            result[ends] = forward[length].weights[self._first_terminal :, prefix[length][ends]].T
        return result

    def _inner_weights(
        self, strings: Array, likelihoods: sparse.csr_matrix
    ) -> tuple[dict[int, _Strings], dict[int, Array]]:
        """By length: the cells of the distinct spans, and which of them starts at each place of each string."""
        inner: dict[int, _Strings] = {}
        span = {0: np.zeros(strings.shape, np.int32)}
        for length in range(1, strings.shape[1] + 1):
            last = strings[:, length - 1 :]
            string, place = np.nonzero(last != NO_TRACE)
            keys = span[length - 1][string, place].astype(np.int64) * likelihoods.shape[0] + last[string, place]
            _, examples, which = np.unique(keys, return_index=True, return_inverse=True)
            span[length] = np.zeros(last.shape, np.int32)
            span[length][string, place] = which
            string, place = string[examples], place[examples]
            splits = [
                (inner[cut], span[cut][string, place], inner[length - cut], span[length - cut][string, place + cut])
                for cut in range(1, length)
            ]
            direct = self._joined(self._children, splits) if splits else self._scanned(likelihoods[last[string, place]])
            inner[length] = self._cells(self._inner_closure(direct))
        return inner, span

    def _scanned(self, likelihoods: sparse.csr_matrix) -> Array:
        return np.vstack([np.zeros((self._first_terminal, likelihoods.shape[0])), likelihoods.toarray().T])

    def _joined(self, pairs: _Pairs, splits: list[tuple[_Strings, Array, _Strings, Array]]) -> Array:
        """A split has the cells of the strings' first parts, which cell each has, and the same for the rest."""
        products = np.zeros((len(pairs.first), len(splits[0][1])))
        for first, first_at, second, second_at in splits:
            self._check_range(first.least * second.least)
            live = np.flatnonzero(first.is_live[pairs.first] & second.is_live[pairs.second])
            product = _picked(first.weights, pairs.first[live], first_at)
            product *= _picked(second.weights, pairs.second[live], second_at)
            products[live] += product
        return pairs.weights @ products

    def _cells(self, weights: Array) -> _Strings:
        least = np.where(weights > 0, weights, np.inf).min(axis=1)
        self._check_range(least.min())
        return _Strings(weights, np.isfinite(least), float(least.min()))

    def _check_range(self, least: float) -> None:
        """A weight that became 0 would make a possible word impossible."""
        if least * self._least_factor < _LEAST_WEIGHT:
            raise LimitError(
                f"a weight could fall below {_LEAST_WEIGHT}: a memory is too long or unlikely, or the grammar has "
                "phrases too long ever to be deleted whole; use a short window, or shorter sentences"
            )

    def _pairs(self, first: Array, second: Array, result: Array) -> _Pairs:
        has_two = self._rules.right != NOTHING
        keys, pair = np.unique(first[has_two] * self.size + second[has_two], return_inverse=True)
        weights = sparse.csr_matrix((self._probability[has_two], (result[has_two], pair)), (self.size, len(keys)))
        return _Pairs(keys // self.size, keys % self.size, weights)

    @cached_property
    def _closed(self) -> _Start:
        return self._start(self._forward_closure, self._inner_closure)

    @cached_property
    def _open(self) -> _Start:
        self._check_finite_mean()
        ones = np.ones(self.size)
        return self._start(self._closure(ones, ones, downward=True), self._closure(ones, self._traceless))

    def _start(self, forward_closure: Closure, inner_closure: Closure) -> _Start:
        return _Start(self._cells(forward_closure(np.eye(self.size, 1))), inner_closure)

    def _check_finite_mean(self) -> None:
        if np.isinf(self._engine.branching.mean_length):
            raise ScfgError(
                "this grammar has no finite mean length, so a reader who may have lost any number of words cannot "
                "weigh one place in a sentence against another; bound the length, or make its recursion less likely"
            )

    def _chances_of_no_trace(self, lost: Array) -> Array:
        """For each symbol. It is the chance of being empty, once each terminal has an empty rule."""
        if lost.max() == 1:
            self._check_finite_mean()
        chance = self.by_terminal(np.stack([lost, 1 - lost])).toarray().ravel()
        terminals, (fate, some_word) = np.arange(self._first_terminal, self.size), (np.flatnonzero(chance), ~1)
        left, zeros = np.where(fate < len(terminals), NOTHING, some_word), np.zeros(len(fate))
        head, right = terminals[fate % len(terminals)], np.full(len(fate), NOTHING)
        fates = Binary(head, left, right, np.log(chance[fate]), zeros, np.full(len(terminals), -1))
        return null_probabilities(self._rules.plus(fates))[0]

    def _closure(self, left_weight: Array, right_weight: Array, downward: bool = False) -> Closure:
        """Sums over chains of steps between a head and one child, in which the other child has the given weight."""
        rules, probability = self._rules, self._probability
        head, child = np.tile(rules.head, 2), np.append(rules.left, rules.right)
        weight = np.tile(probability, 2) * np.append(np.append(right_weight, 1)[rules.right], left_weight[rules.left])
        real = (child != NOTHING) & (weight > 0)
        steps = sparse.csr_matrix((weight[real], (head[real], child[real])), (self.size, self.size))
        solve = factorise(sparse.identity(self.size) - (steps.T if downward else steps))
        totals = solve(np.ones(self.size))
        if not np.all((totals > 0) & (solve(totals) < _MOST_MAGNIFIED * totals)):
            raise imprecise()
        if self.size > _MOST_SYMBOLS_TO_INVERT:
            return lambda direct: np.ascontiguousarray(solve(direct))
        inverse = solve(np.identity(self.size))
        return (inverse if np.count_nonzero(inverse) > _DENSE * inverse.size else sparse.csr_matrix(inverse)).dot


def check_length(words: int) -> None:
    if words > limits.MEMORY_WORDS:
        raise LimitError(
            f"a memory of {words:,} words passes the limit of {limits.MEMORY_WORDS}; "
            "use a shorter window, or shorter sentences"
        )


def distinct(rows: Array) -> tuple[Array, Array]:
    """The distinct rows of numbers from -1 up, in dictionary order, and which of them each row is."""
    base, keys, bound = int(rows.max(initial=0)) + 2, np.zeros(len(rows), np.int64), 1
    for column in rows.T:
        if bound * base >= 1 << 62:
            keys, bound = np.unique(keys, return_inverse=True)[1], len(rows)
        keys, bound = keys * base + column + 1, bound * base
    _, examples, which = np.unique(keys, return_index=True, return_inverse=True)
    return rows[examples], which


def _shared(memories: Array) -> Array:
    """How many traces each memory begins with that the one before it does too."""
    alike = (memories[1:] == memories[:-1]) & (memories[1:] != NO_TRACE)
    return np.append(0, np.logical_and.accumulate(alike, axis=1).sum(axis=1))[: len(memories)]


def _picked(weights: Array, symbols: Array, strings: Array) -> Array:
    """`weights[symbols][:, strings]`, in whichever order copies less."""
    if weights.shape[1] * len(symbols) < len(weights) * len(strings):
        return weights[symbols].take(strings, axis=1)
    return weights.take(strings, axis=1)[symbols]
