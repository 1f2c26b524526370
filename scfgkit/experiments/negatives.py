"""Negative examples: a sentence after a few edits, proved by the parser to be ungrammatical."""

import logging
import random
from bisect import bisect
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, chain
from typing import Any, NamedTuple

import numpy as np

from scfgkit.corpora.sentences import Sentence, Words
from scfgkit.experiments.drawing import examples, in_batches, probe, text_of
from scfgkit.experiments.edits import KINDS, Editing
from scfgkit.grammar.build import Build
from scfgkit.grammar.grammar import build_of
from scfgkit.grammar.protocol import Language
from scfgkit.inference.capabilities import Reads, need
from scfgkit.inference.redrawing import Redrawn
from scfgkit.plumbing.errors import ScfgError, whole_number

LABEL_COLUMNS = ("label", "pair", "edits", "fails_at")

# Each sentence gets 1 try, then 2 more, and so on: 255 in all. In the last rounds every word is equally likely.
_ROUNDS = 8
_ROUNDS_BY_FREQUENCY = 6
_BARREN_IN_A_ROW = 1000
_REDRAWN_WORDS = 10_000  # to count frequencies in, where each sentence may take thousands of draws


class NearMiss(NamedTuple):
    words: Words
    edits: str
    fails_at: int  # the first word that cannot stand where it does, from 1; past the last, the sentence cannot end


def negative_examples(
    grammar: Language,
    n: int,
    seed: int = 0,
    *,
    edits: int = 1,
    kinds: Iterable[str] = KINDS,
    unique: bool = False,
    exclude: Iterable[Sentence] = (),
) -> list[dict[str, str | int]]:
    """Records of `n` sentences of the `grammar`, with the label 1, each followed by a near miss, with the label 0.

    The grammar's conditions select the sentences, and a near miss is outside the language whatever the conditions. It
    is made by so many `edits`, of these `kinds`, which the `seed` settles. With `unique` nothing is given twice, and
    nothing in `exclude` is given at all.

    >>> records = scfgkit.negative_examples(scfgkit.loads('S -> "a" "b"'), 1, kinds=["swap"])
    >>> [(each["sentence"], each["label"]) for each in records]
    [('a b', 1), ('b a', 0)]
    """
    return list(chain.from_iterable(labelled_pairs(grammar, n, seed, Editing.checked(edits, kinds), unique, exclude)))


def labelled_pairs(
    grammar: Language, n: int, seed: int, editing: Editing, unique: bool, exclude: Iterable[Sentence]
) -> Iterator[list[dict[str, Any]]]:
    build, made = build_of(grammar), 0
    if not whole_number("n", n):
        return
    taken = {sentence[:-1] for sentence in build.vocabulary.finished(exclude)}

    def claim(_: int, words: Words) -> bool:
        is_free = words not in taken
        if unique:
            taken.add(words)
        return is_free

    editor = Editor(build, seed, editing)
    for batch in in_batches(examples(build, seed, unique, list(taken))):
        for example, miss in zip(batch, editor.near_misses([each.words for each in batch], claim), strict=True):
            if editor.tally(miss) and miss:
                made += 1
                yield labelled(build, {"sentence": text_of(build, example.words)}, miss, made)
                if made == n:
                    editor.warn_of_gaps()
                    return
    raise ScfgError(f"{n:,} pairs were asked for, but only {made:,} sentences that may be used have a near miss")


def labelled(build: Build, positive: dict[str, Any], miss: NearMiss, pair: int) -> list[dict[str, Any]]:
    """The records of a pair. A near miss has no outputs."""
    negative = dict.fromkeys(positive, "") | {"sentence": text_of(build, miss.words)}
    return [
        positive | dict(zip(LABEL_COLUMNS, (1, pair, "", 0), strict=True)),
        negative | dict(zip(LABEL_COLUMNS, (0, pair, miss.edits, miss.fails_at), strict=True)),
    ]


class Editor:
    def __init__(self, build: Build, seed: int, editing: Editing) -> None:
        if build.any_engine.cut:
            raise build.any_engine.refusal("making near misses", "whole sentences")
        self._engine, self._seed, self._editing = (
            need(build.unconditioned().any_engine, Reads, "proving a near miss wrong"),
            seed,
            editing,
        )
        self._words = self._engine.vocabulary.words[:-1]
        # A new word is about as frequent as in the language, so that rare words do not give a near miss away.
        is_dear = isinstance(build.any_engine, Redrawn)
        counts = Counter(chain.from_iterable(probe(build, seed, _REDRAWN_WORDS) if is_dear else probe(build, seed)))
        self._cumulative = list(accumulate(counts[word] + 1 for word in self._words))
        self._seen = self._barren = self._barren_in_a_row = 0

    def near_misses(self, sentences: Sequence[Words], claim: Callable[[int, Words], bool]) -> list[NearMiss | None]:
        """One for each sentence, if it can be found. `claim` says whether the sentence at a place may have this one."""
        streams = self._streams(len(sentences))
        found: list[NearMiss | None] = [None] * len(sentences)
        for turn in range(_ROUNDS):
            cumulative = self._cumulative if turn < _ROUNDS_BY_FREQUENCY else range(1, len(self._words) + 1)
            waiting = [at for at, words in enumerate(sentences) if words and not found[at]]
            if not waiting:
                break
            tried = [
                (at, *self._edited(sentences[at], streams[at], cumulative)) for at in waiting for _ in range(2**turn)
            ]
            fails_at = self._failures(words for _, words, _ in tried)
            for at, words, edits in tried:
                if not found[at] and words in fails_at and claim(at, words):
                    found[at] = NearMiss(words, edits, fails_at[words])
        return found

    def many_near_misses(self, sentences: Sequence[Words], tries: int) -> list[tuple[Words, NearMiss]]:
        """All the different ones that so many tries at each sentence find, each after its sentence."""
        tried: dict[Words, tuple[Words, str]] = {}
        for sentence, stream in zip(sentences, self._streams(len(sentences)), strict=True):
            for _ in range(tries if sentence else 0):
                words, edits = self._edited(sentence, stream, self._cumulative)
                tried.setdefault(words, (sentence, edits))
        fails_at = self._failures(tried) if tried else {}
        return [(tried[words][0], NearMiss(words, tried[words][1], place)) for words, place in fails_at.items()]

    def tally(self, miss: NearMiss | None) -> bool:
        """Whether a sentence that was wanted has a near miss. It is an error if too many in a row have none."""
        self._barren += miss is None
        self._barren_in_a_row = 0 if miss else self._barren_in_a_row + 1
        if self._barren_in_a_row == _BARREN_IN_A_ROW:
            raise ScfgError(
                f"{_BARREN_IN_A_ROW:,} sentences in a row had no near miss: what the edits make of them is "
                "grammatical, or is used already; allow more edits or kinds of edit, or select longer sentences"
            )
        return miss is not None

    def warn_of_gaps(self) -> None:
        if self._barren:
            logging.getLogger("scfgkit").warning(
                f"warning: no near miss was found for {self._barren:,} of the sentences drawn, so they are left out"
            )

    def _streams(self, count: int) -> list[Callable[[], float]]:
        self._seen += count
        return [random.Random(f"{self._seed} {at}").random for at in range(self._seen - count, self._seen)]

    def _edited(self, sentence: Words, uniform: Callable[[], float], cumulative: Sequence[int]) -> tuple[Words, str]:
        return self._editing.applied(
            sentence, uniform, lambda share: self._words[bisect(cumulative, int(share * cumulative[-1]))]
        )

    def _failures(self, strings: Iterable[Words]) -> dict[Words, int]:
        """Those that are outside the language, each with the place of its first impossible word."""
        distinct = list(dict.fromkeys(strings))
        reading, offsets = self._engine.read([(*words, self._engine.vocabulary.end) for words in distinct])
        impossible = np.flatnonzero(np.isinf(reading.log_probabilities))
        owners = offsets.searchsorted(impossible, side="right") - 1
        return dict(zip((distinct[at] for at in owners), (impossible - offsets[owners] + 1).tolist(), strict=True))
