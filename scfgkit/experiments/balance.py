"""Test lists for artificial-grammar learning, in which neither length nor chunk strength gives the labels away."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from scfgkit.corpora.sentences import Sentence, Words
from scfgkit.experiments.chunks import ChunkCounts
from scfgkit.experiments.drawing import examples, text_of
from scfgkit.experiments.edits import KINDS, Editing
from scfgkit.experiments.negatives import LABEL_COLUMNS, Editor, NearMiss, labelled
from scfgkit.grammar.build import Build
from scfgkit.grammar.grammar import build_of
from scfgkit.grammar.protocol import Language
from scfgkit.plain.scfg import Array
from scfgkit.plumbing.errors import ScfgError, whole_number
from scfgkit.plumbing.result_table import ResultTable

_MEASURES = ("length", "global_strength", "anchor_strength", "novel_chunks")
# Sentences share their near misses a batch at a time.
_BATCH, _TRIES = 64, 100
# In standard deviations of the first batch's strengths: how far apart a pair may be, and the two sets' means.
_PAIR_GAP, _MEAN_GAP = 0.25, 0.05
_UNMATCHED_IN_A_ROW = 1000


class BalancedList(NamedTuple):
    """`items` has a row for each string. `balance` has a row for each measure, which compares the two labels."""

    items: ResultTable
    balance: ResultTable


def balanced_negatives(
    grammar: Language,
    training: Iterable[Sentence],
    n: int,
    seed: int = 0,
    *,
    edits: int = 1,
    kinds: Iterable[str] = KINDS,
    exclude: Iterable[Sentence] = (),
) -> BalancedList:
    """Exactly `n` sentences of `grammar` and `n` near misses, matched on length and on chunk strength in `training`.

    No string is given twice, nor any of `training` or `exclude`. `seed`, `edits` and `kinds` are as for
    `negative_examples`. If there are not `n` matches, ScfgError says how many were found.

    >>> reber = scfgkit.load("reber")
    >>> items, balance = scfgkit.balanced_negatives(reber, reber.sample(40), 3)
    >>> items["label"]
    [1, 0, 1, 0, 1, 0]
    """
    build, editing = build_of(grammar), Editing.checked(edits, kinds)
    studied = _training_strings(build, training)
    counts, taken = ChunkCounts(studied), {*studied, *(words[:-1] for words in build.vocabulary.finished(exclude))}
    matcher = _Matcher(counts, whole_number("n", n, 1), taken)
    rows = []
    for pair, (words, source, miss) in enumerate(matcher.pairs(build, seed, editing), 1):
        good, bad = labelled(build, {"sentence": text_of(build, words)}, miss, pair)
        rows.append(good | {"edited_from": ""} | _measured(counts, words))
        rows.append(bad | {"edited_from": text_of(build, source)} | _measured(counts, miss.words))
    items = ResultTable.from_rows(rows, ["sentence", *LABEL_COLUMNS, "edited_from", *_MEASURES])
    return BalancedList(items, ResultTable.from_rows(_compared(name, items[name]) for name in _MEASURES))


def _training_strings(build: Build, training: Iterable[Sentence]) -> list[Words]:
    strings, known = [words[:-1] for words in build.vocabulary.finished(training)], set(build.vocabulary.words)
    for number, words in enumerate(strings, 1):
        for word in (word for word in words if word not in known):
            hint = "; put spaces between the letters" if known.issuperset(word) else ""
            raise ScfgError(f"training string {number:,} has `{word}`, which is no word of the grammar{hint}")
    if all(len(words) < 2 for words in strings):
        raise ScfgError("no training string has two words or more, so there are no chunks to balance")
    return strings


class _Matcher:
    """Takes sentences as they are drawn, and gives each the near miss that brings the two sets' sums closest."""

    def __init__(self, counts: ChunkCounts, n: int, taken: set[Words]) -> None:
        self._counts, self._n, self._taken = counts, n, taken
        self._spread: Array | None = None
        self._excess = np.zeros(2)  # of the near misses' strengths over the sentences'

    def pairs(self, build: Build, seed: int, editing: Editing) -> Iterator[tuple[Words, Words, NearMiss]]:
        """A sentence, the one that its near miss was made from, and that near miss."""
        editor, drawn = Editor(build, seed, editing), examples(build, seed, True, list(self._taken))
        made = seen = last_matched = 0
        while seen - last_matched < _UNMATCHED_IN_A_ROW and (batch := [each.words for each in islice(drawn, _BATCH)]):
            if self._spread is None:
                self._spread = self._strengths(batch).std(axis=0).clip(1e-9)
            pools = defaultdict(list)
            for source, miss in editor.many_near_misses(batch, _TRIES):
                pools[len(miss.words)].append((source, miss))
            strengths = {length: self._strengths(miss.words for _, miss in pool) for length, pool in pools.items()}
            for words in batch:
                seen += 1
                if len(words) in pools and (found := self._match(words, pools[len(words)], strengths[len(words)])):
                    made, last_matched = made + 1, seen
                    yield words, *found
                    if made == self._n:
                        if seen > made:
                            logging.getLogger("scfgkit").info(
                                f"{seen - made:,} of the {seen:,} sentences drawn had no match, and are left out."
                            )
                        return
        raise ScfgError(
            f"no balanced list of {self._n:,} pairs was found: of the {seen:,} new sentences tried, {made:,} have a "
            "near miss of the same length and chunk strength; ask for fewer, or allow more lengths, edits or kinds"
        )

    def _match(
        self, words: Words, pool: list[tuple[Words, NearMiss]], strengths: Array
    ) -> tuple[Words, NearMiss] | None:
        gaps = (strengths - self._strengths([words])) / self._spread
        excesses = self._excess + gaps
        fitting = np.flatnonzero((abs(gaps) <= _PAIR_GAP).all(1) & (abs(excesses) <= _MEAN_GAP * self._n).all(1))
        for at in fitting[np.argsort((excesses[fitting] ** 2).sum(1), kind="stable")].tolist():
            if pool[at][1].words not in self._taken:
                self._taken.add(pool[at][1].words)
                self._excess = excesses[at]
                return pool[at]
        return None

    def _strengths(self, strings: Iterable[Words]) -> Array:
        counts = self._counts
        return np.array([(counts.global_strength(words), counts.anchor_strength(words)) for words in strings])


def _measured(counts: ChunkCounts, words: Words) -> dict[str, float]:
    values = len(words), counts.global_strength(words), counts.anchor_strength(words), counts.novel_chunks(words)
    return dict(zip(_MEASURES, values, strict=True))


def _compared(measure: str, values: list[float]) -> dict[str, str | float]:
    good, bad = np.array(values[::2], float), np.sort(np.array(values[1::2], float))
    below = sum(chain(bad.searchsorted(good, "left"), bad.searchsorted(good, "right"))) / 2
    return {
        "measure": measure,
        "grammatical_mean": float(good.mean()),
        "grammatical_sd": float(good.std(ddof=len(good) > 1)),
        "ungrammatical_mean": float(bad.mean()),
        "ungrammatical_sd": float(bad.std(ddof=len(bad) > 1)),
        "auc": float(below / len(good) ** 2),
    }
