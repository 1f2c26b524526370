"""Negative examples: a sentence after a few edits that keep its length, proved by the parser to be ungrammatical."""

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
from scfgkit.plumbing.errors import ScfgError, whole_number

LABEL_COLUMNS = ("label", "pair", "edits", "fails_at")

# Each sentence gets 1 try, then 2 more, and so on: 255 in all. In the last rounds every word is equally likely.
_ROUNDS = 8
_ROUNDS_BY_FREQUENCY = 6
_BARREN_IN_A_ROW = 1000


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
) -> list[dict[str, Any]]:
    """Records of `n` sentences, with the label 1, each followed by a near miss of its length, with the label 0.

    The grammar's conditions select the sentences, and a near miss is outside the language whatever the conditions.
    With `unique` nothing is given twice, and nothing in `exclude` is given at all.
    """
    return list(chain.from_iterable(labelled_pairs(grammar, n, seed, Editing.checked(edits, kinds), unique, exclude)))


def labelled_pairs(
    grammar: Language, n: int, seed: int, editing: Editing, unique: bool, exclude: Iterable[Sentence]
) -> Iterator[list[dict[str, Any]]]:
    build, made = build_of(grammar), 0
    if not whole_number("n", n):
        return
    taken = {sentence[:-1] for sentence in build.vocabulary.closed(exclude)}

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
        self._engine, self._seed, self._editing = (
            need(build.unconditioned().any_engine, Reads, "proving a near miss wrong"),
            seed,
            editing,
        )
        self._words = self._engine.vocabulary.words[:-1]
        # A new word is about as frequent as in the language, so that rare words do not give a near miss away.
        counts = Counter(chain.from_iterable(probe(build, seed)))
        self._cumulative = list(accumulate(counts[word] + 1 for word in self._words))
        self._seen = self._barren = self._barren_in_a_row = 0

    def near_misses(self, sentences: Sequence[Words], claim: Callable[[int, Words], bool]) -> list[NearMiss | None]:
        """One for each sentence, if it can be found. `claim` says whether the sentence at a place may have this one."""
        streams = [random.Random(f"{self._seed} {self._seen + at}").random for at in range(len(sentences))]
        self._seen += len(sentences)
        found: list[NearMiss | None] = [None] * len(sentences)
        for turn in range(_ROUNDS):
            cumulative = self._cumulative if turn < _ROUNDS_BY_FREQUENCY else range(1, len(self._words) + 1)
            waiting = [at for at, words in enumerate(sentences) if words and not found[at]]
            if not waiting:
                break
            tried = [
                (at, *self._edited(sentences[at], streams[at], cumulative)) for at in waiting for _ in range(2**turn)
            ]
            distinct = list(dict.fromkeys(words for _, words, _ in tried))
            reading, offsets = self._engine.read([(*words, self._engine.vocabulary.end) for words in distinct])
            impossible = np.flatnonzero(np.isinf(reading.log_probabilities))
            owners = offsets.searchsorted(impossible, side="right") - 1
            fails_at = dict(
                zip((distinct[at] for at in owners), (impossible - offsets[owners] + 1).tolist(), strict=True)
            )
            for at, words, edits in tried:
                if not found[at] and words in fails_at and claim(at, words):
                    found[at] = NearMiss(words, edits, fails_at[words])
        return found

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

    def _edited(self, sentence: Words, uniform: Callable[[], float], cumulative: Sequence[int]) -> tuple[Words, str]:
        """Only `random()` is promised to stay the same from one Python to the next."""
        words, done, (edits, kinds) = list(sentence), [], self._editing
        for _ in range(edits):
            kind, at = kinds[int(uniform() * len(kinds))], int(uniform() * len(words))
            if kind == "replace":
                words[at] = self._words[bisect(cumulative, int(uniform() * cumulative[-1]))]
                done.append(f"replace {at + 1}")
            elif len(words) > 1:
                other = (at + 1 + int(uniform() * (len(words) - 1))) % len(words)
                if kind == "swap":
                    words[at], words[other] = words[other], words[at]
                else:
                    words.insert(other, words.pop(at))
                done.append(f"{kind} {at + 1} {other + 1}")
        return tuple(words), ", ".join(done)
