"""Minimal pairs: a sentence, and the same with one word changed so that it breaks one constraint."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from numbers import Integral
from typing import Any

import numpy as np
from rapidfuzz.distance import Levenshtein, Prefix
from rapidfuzz.process import cdist

from scfgkit.corpora.sentences import Sentence, Words
from scfgkit.experiments.forms import Forms
from scfgkit.grammar.build import Build
from scfgkit.grammar.grammar import Grammar, build_of
from scfgkit.outputs.distinct import distinct_sentences
from scfgkit.plain.scfg import Array, Scfg
from scfgkit.plumbing.errors import ScfgError, choices_hint, whole_number

_BARREN_IN_A_ROW = 2000


def minimal_pairs(
    grammar: Grammar, violate: str, n: int, seed: int = 0, *, exclude: Iterable[Sentence] = (), at: int | None = None
) -> list[dict[str, str | int]]:
    """`n` pairs in BLiMP's fields, each with a different good sentence, which the conditions of the `grammar` select.

    The bad sentence is outside the language, whatever the conditions, and inside it once the constraint `violate` is
    relaxed. `at` is the word to change: 1 is the first, and -1 the last before the end marker. `seed` and `exclude` are
    as for `Grammar.sample`.

    >>> g = scfgkit.load("rohde-plaut/e")
    >>> [pair["position"] for pair in scfgkit.minimal_pairs(g, g.constraints[0], 2, at=2)]
    [2, 2]
    """
    return list(generate_pairs(grammar, violate, n, seed, exclude, at))


def generate_pairs(
    grammar: Grammar, violate: str, n: int, seed: int, exclude: Iterable[Sentence], at: int | None
) -> Iterator[dict[str, Any]]:
    if violate not in grammar.constraints:
        hint = choices_hint(violate, grammar.constraints, "constraints in force")
        raise ScfgError(f"there is no constraint `{violate}` in force; {hint}")
    if at is not None and not (isinstance(at, Integral) and at):
        raise ScfgError(f"the word to change counts from 1, or back from -1, and cannot be {at!r}")
    if not whole_number("n", n):
        return
    engine, made, barren = build_of(grammar).any_engine, 0, 0
    spoiler = _Spoiler(build_of(grammar), violate)
    random = np.random.default_rng(whole_number("seed", seed, most=np.inf))
    for sentence in distinct_sentences(engine, seed, True, exclude):
        good = next(engine.vocabulary.finished([sentence]))
        positions = range(len(good) - 1)
        if at is not None:
            positions = positions[at - 1 : at] if at > 0 else positions[::-1][-at - 1 : -at]
        if changes := spoiler.changes(good, positions):
            position, word, fails_there = changes[random.integers(len(changes))]
            yield _record(sentence, position, word, fails_there, violate, made)
            made, barren = made + 1, 0
            if made == n:
                return
        elif (barren := barren + 1) == _BARREN_IN_A_ROW:
            raise ScfgError(
                f"after {made:,} pairs, {barren:,} sentences in a row had no one-word change that breaks `{violate}` "
                "alone; select sentences that have one, with --match or --count"
            )
    raise ScfgError(f"{n:,} pairs were asked for, but only {made:,} sentences have one for `{violate}`")


def _record(good: Words, position: int, word: str, fails_there: bool, violate: str, number: int) -> dict[str, Any]:
    record: dict[str, Any] = {
        "sentence_good": " ".join(good),
        "sentence_bad": " ".join(_changed(good, position, word)),
        "position": position + 1,
    }
    if fails_there:
        record["one_prefix_prefix"] = " ".join(good[:position])
        record["one_prefix_word_good"], record["one_prefix_word_bad"] = good[position], word
    return record | {"UID": violate, "simple_LM_method": True, "one_prefix_method": fails_there, "pairID": str(number)}


def _changed(words: Words, position: int, word: str) -> Words:
    return (*words[:position], word, *words[position + 1 :])


class _Spoiler:
    def __init__(self, build: Build, violate: str) -> None:
        build.check_not_lazy("making minimal pairs")
        self._strict, self._lax = build.unconditioned().engine, build.relaxed((violate,)).engine
        self._words = self._lax.scfg.vocabulary[:-1]
        # Words with the same places in both grammars pass or fail together, so the nearest of each kind will do.
        strict, lax = _places(self._strict.scfg), _places(self._lax.scfg)
        kinds: dict[object, int] = {}
        self._kind = np.array([kinds.setdefault((strict.get(word), lax[word]), len(kinds)) for word in self._words])
        self._forms = Forms(build.relaxed((violate,)))
        self._nearest: dict[str, Array] = {}

    def changes(self, good: Words, positions: range) -> list[tuple[int, str, bool]]:
        """The nearest replacement at each position that has one.

        Only those that fail at once are kept, if any does; and of them, only forms of the word's own row, if any is.
        """
        allowed = self._lax.read([good], rows=True)[0].rows > 0
        tries = [
            (position, self._words[word])
            for position, original in enumerate(good)
            if position in positions
            for word in self._by_distance(original)[allowed[position, self._by_distance(original)]].tolist()
        ]
        if tries:
            inside = self._lax.log_probabilities([_changed(good, *each) for each in tries]) > -np.inf
            tries = [each for each, keep in zip(tries, inside, strict=True) if keep]
        reading, _ = self._strict.read([_changed(good, *each) for each in tries])
        nearest: dict[int, tuple[int, str, bool]] = {}
        for (position, word), fails in zip(
            tries, np.isinf(reading.log_probabilities).reshape(-1, len(good)), strict=True
        ):
            if fails.any():
                nearest.setdefault(position, (position, word, bool(fails[position])))
        kept = [change for change in nearest.values() if change[2]] or list(nearest.values())
        return [change for change in kept if change[1] in self._forms.of(good[change[0]])] or kept

    def _by_distance(self, original: str) -> Array:
        """One word of each kind: forms of the same row first, by edit distance, and then by shared beginning."""
        if original not in self._nearest:
            distances = cdist([original], self._words, scorer=Levenshtein.distance, dtype=np.int32)[0]
            shared = cdist([original], self._words, scorer=Prefix.similarity, dtype=np.int32)[0]
            forms = self._forms.of(original)
            order = np.lexsort([-shared, distances, [word not in forms for word in self._words]])
            self._nearest[original] = order[np.sort(np.unique(self._kind[order], return_index=True)[1])]
        return self._nearest[original]


def _places(scfg: Scfg) -> dict[str, frozenset[tuple[int, int]]]:
    """For each word: the heads that have it as a whole rule, and its positions in longer rules."""
    places: defaultdict[str, set[tuple[int, int]]] = defaultdict(set)
    positions = np.flatnonzero(scfg.symbols < 0)
    rules = scfg.owners[positions]
    words, within = scfg.leaf_word[~scfg.symbols[positions]], np.where(scfg.lengths[rules] == 1, -1, positions)
    for word, head, position in zip(words.tolist(), scfg.heads[rules].tolist(), within.tolist(), strict=True):
        places[scfg.vocabulary[word]].add((head, position))
    return {word: frozenset(found) for word, found in places.items()}
