"""Each token's figures, averaged over the memories of the words before it (Futrell, Gibson & Levy, 2020)."""

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse

from scfgkit.corpora.vocabulary import UNKNOWN, Corpus
from scfgkit.inference.engine import Engine
from scfgkit.memory.chart import NO_TRACE, TraceChart, check_length, distinct
from scfgkit.memory.noise import Noise
from scfgkit.memory.recall import count_memories, recall
from scfgkit.parsing.terminals import Terminals
from scfgkit.plain.scfg import Array, sums
from scfgkit.plumbing import limits
from scfgkit.plumbing.errors import LimitError

_TRACES_AT_ONCE = 1 << 22
_SMALLEST_FLOAT = 5e-324


class Means(NamedTuple):
    """By token. The first four are in bits; the others have a column for each terminal, or none if not asked for.

    A memory that no sentence could leave is left out. A token with no other has nan, and a row of zeros.
    """

    surprisal: Array
    entropy: Array
    pooled_surprisal: Array
    standard_error: Array
    rows: Array
    row_errors: Array


class Averager:
    def __init__(self, engine: Engine, noise: Noise, draws: int | None, seed: int) -> None:
        self._noise, self._draws, self._seed = noise, draws, seed
        self._chart = TraceChart(engine, noise.lost())
        self.terminals = terminals = self._chart.terminals
        likelihoods = self._chart.by_terminal(noise.likelihoods())
        likelihoods.data /= np.repeat(likelihoods.max(axis=1).toarray().ravel(), np.diff(likelihoods.indptr))
        self._likelihoods = likelihoods
        # Traces that point to the same one terminal are one trace, so that they share their cells.
        self._like = np.append(np.arange(likelihoods.shape[0], dtype=np.int32), np.int32(NO_TRACE))
        sure = np.flatnonzero(np.diff(likelihoods.indptr) == 1)
        _, first, which = np.unique(likelihoods.indices[likelihoods.indptr[sure]], True, True)
        self._like[sure] = sure[first[which]]
        self._terminal_of, self._share = np.append(terminals.of_word, 0), np.append(terminals.share, 0)

    def means(self, corpus: Corpus, rows: bool = False, tokens: Array | None = None) -> Means:
        """For these `tokens` of the corpus, or all. A token's figures do not depend on the others."""
        words = np.where(corpus.tokens == UNKNOWN, len(self.terminals.share), corpus.tokens)
        tokens = np.arange(len(words)) if tokens is None else tokens
        lengths = tokens - np.repeat(corpus.offsets[:-1], np.diff(corpus.offsets))[tokens]
        if self._noise.window is not None:
            lengths = np.minimum(lengths, self._noise.window)
        width = int(lengths.max(initial=0))
        check_length(width)
        out = self._blank(len(tokens), rows)
        for some in _pieces(np.full(len(tokens), width + 1)):
            places = (tokens - lengths)[some, None] + np.arange(width)
            contexts = np.where(places < tokens[some, None], words.take(places, mode="clip"), NO_TRACE)
            cases, case = distinct(np.column_stack([contexts, words[tokens[some]]]))
            for whole, part in zip(out, self._of_cases(cases[:, :-1], cases[:, -1], rows), strict=True):
                whole[some] = part[case]
        return out

    def _blank(self, count: int, rows: bool) -> Means:
        width = len(self.terminals.entropy) * rows
        return Means._make(map(np.empty, [*[count] * 4, (count, width), (count, width * bool(self._draws))]))

    def _of_cases(self, contexts: Array, words: Array, rows: bool) -> Means:
        counts, lengths = count_memories(self._noise, contexts), (contexts != NO_TRACE).sum(axis=1)
        if not self._draws and counts.max() > limits.MEMORIES:
            worst = np.where(counts > limits.MEMORIES, lengths, np.inf).argmin()
            raise LimitError(
                f"after {lengths[worst]} words there are {counts[worst]:,.0f} memories, and an exact mean can take "
                f"{limits.MEMORIES:,}; to sample them, give a number of draws, as in --draws 100 (draws=100)"
            )
        is_drawn = counts > (self._draws or np.inf)
        counts = np.minimum(counts, self._draws or np.inf).astype(np.int64)
        out = self._blank(len(words), rows)
        for is_open in (False, True):
            chosen = np.flatnonzero((lengths == self._noise.window) == is_open)
            for some in (chosen[piece] for piece in _pieces(counts[chosen] * (contexts.shape[1] + 4))):
                means = self._averaged(contexts[some], words[some], counts[some], is_drawn[some], is_open, rows)
                for whole, part in zip(out, means, strict=True):
                    whole[some] = part
        return out

    def _averaged(
        self, contexts: Array, words: Array, counts: Array, is_drawn: Array, is_open: bool, rows: bool
    ) -> Means:
        case, traces, chance = recall(self._noise, contexts, counts, is_drawn, self._seed)
        memories, memory = distinct(self._like[traces])
        order = np.argsort(memory, kind="stable")
        case, memory, chance = case[order], memory[order], chance[order]
        probability, entropy, is_possible = np.empty(len(case)), np.empty(len(case)), np.empty(len(case), bool)
        *_, pooled_rows, squares = (np.zeros_like(each) for each in self._blank(len(words), rows))
        legal = np.zeros(pooled_rows.shape, bool)
        for some, weights in self._chart.weights(memories, self._likelihoods, is_open):
            totals, at = weights.sum(axis=1), slice(*memory.searchsorted([some.start, some.stop]))
            found, own = weights / np.where(totals, totals, 1)[:, None], memory[at] - some.start
            probability[at], is_possible[at] = found[own, self._terminal_of[words[case[at]]]], totals[own] > 0
            entropy[at] = entropies(found, self.terminals.entropy)[own]
            if rows:
                cases, local = np.unique(case[at], return_inverse=True)
                mixing = sparse.csr_matrix((chance[at], (local, own)), (len(cases), len(found)))
                pooled_rows[cases] += mixing @ found
                legal[cases] |= mixing.sign() @ found > 0
                if self._draws:
                    squares[cases] += mixing @ found**2
        case, chance = case[is_possible], chance[is_possible]
        probability, entropy = probability[is_possible], entropy[is_possible]
        total, share = sums(case, chance, len(words)), self._share[words]
        with np.errstate(divide="ignore", invalid="ignore"):

            def mean(values: Array) -> Array:
                return sums(case, chance * values, len(words)) / total

            # What a variance is multiplied by to give that of the mean.
            spread = np.where(is_drawn, 1 / (np.bincount(case, minlength=len(words)) - 1), 0)
            bits = np.abs(np.log2(probability) + np.log2(share)[case])
            surprisal = mean(bits)
            error = np.where(is_drawn, np.sqrt(mean((bits - surprisal[case]) ** 2) * spread), 0)
            pooled = np.maximum(mean(probability), _SMALLEST_FLOAT * (sums(case, probability, len(words)) > 0))
            pooled_rows = np.where(legal, np.maximum(pooled_rows / total[:, None], _SMALLEST_FLOAT), 0)
            if squares.size:
                squares = np.sqrt(np.maximum(squares / total[:, None] - pooled_rows**2, 0) * spread[:, None])
            pooled = np.abs(np.log2(pooled) + np.log2(share))
            return Means(surprisal, mean(entropy), pooled, error, pooled_rows, squares)


def entropies(rows: Array, within: Array) -> Array:
    """In bits, over words, from rows over terminals and the entropy `within` each of those, in nats."""
    return np.abs((rows * (within - np.log(np.where(rows, rows, 1)))).sum(axis=1)) / math.log(2)


def over_words(rows: Array, terminals: Terminals) -> Array:
    """From rows over terminals."""
    rows = rows[..., terminals.of_word]
    return np.clip(rows * terminals.share, _SMALLEST_FLOAT * (rows > 0), 1)


def _pieces(costs: Array) -> list[slice]:
    bounds = [*np.flatnonzero(np.diff(np.cumsum(costs) // _TRACES_AT_ONCE, prepend=-1)).tolist(), len(costs)]
    return list(map(slice, bounds, bounds[1:]))
