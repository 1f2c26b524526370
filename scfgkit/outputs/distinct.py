"""Samples that leave out some sentences: those of another corpus, and those already drawn.

While it works, a forbidden sentence is simply drawn again. When too little probability is left for that, sentences
are drawn a word at a time from exactly what remains. Both give the same distribution, and the second knows when
nothing remains.
"""

import logging
import math
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import TypeVar

import numpy as np

from scfgkit.corpora.sentences import Sentence, Words
from scfgkit.inference.conditioning import LengthEngine
from scfgkit.inference.engine import Engine
from scfgkit.parsing.prefixes import Prefix
from scfgkit.plain.binary import binarise
from scfgkit.plain.intersection import Intersection
from scfgkit.plain.lengths import is_recursive
from scfgkit.plain.partition import log_partition
from scfgkit.plain.pattern import sentence_automaton
from scfgkit.plain.trees import Tree
from scfgkit.plumbing.errors import ScfgError
from scfgkit.plumbing.limits import CONDITIONED_RULES_PER_RULE, RULES

Item = TypeVar("Item")

_MISSES_IN_A_ROW = 1000
# Near the end of a float's range a row loses digits, and past it all words look alike.
_LOG_LEAST_IN_A_ROW = math.log(1e-250)


def distinct_sentences(engine: Engine, seed: int, unique: bool, excluded: Iterable[Sentence]) -> Iterator[Words]:
    """Sentences as `sample` prints them. They end if they run out."""
    cut = -1 if engine.sampler.scfg.prints_end else None
    drawn = ((sentence[:cut], sentence) for sentence in engine.sampler.sentences(None, seed))
    return _filtered(engine, drawn, seed, unique, excluded, lambda words, _: engine.printed(words))


def distinct_trees(engine: Engine, seed: int, unique: bool, excluded: Iterable[Sentence]) -> Iterator[Tree]:
    def tree_of(words: Words, random: np.random.Generator) -> Tree:
        automaton = sentence_automaton(engine.scfg, list(map(engine.vocabulary.number, words)))
        found = Intersection(engine.scfg, automaton, CONDITIONED_RULES_PER_RULE * RULES).conditioned(for_sampling=True)
        assert found is not None
        only = Engine(found[0])
        return only.trees.from_rules(next(only.sampler.derivations(1, int(random.integers(2**62)))))

    trees = map(engine.trees.from_rules, engine.sampler.derivations(None, seed))
    return _filtered(engine, ((tree.words, tree) for tree in trees), seed, unique, excluded, tree_of)


def exactly(engine: Engine, items: Iterator[Item], count: int, unique: bool) -> Iterator[Item]:
    """The first `count` items; if there are fewer, an error comes before any of them."""
    if unique and not is_recursive(engine.sampler.scfg):
        rules = binarise(engine.sampler.scfg)
        derivations = log_partition(rules._replace(log_weight=0 * rules.log_weight))[0]
        if derivations < 25 and count > (most := round(math.exp(derivations))):
            raise ScfgError(f"{count:,} different sentences were asked for, but the language has at most {most:,}")
    first = list(islice(items, count if unique else min(count, 1)))
    if count and not first:
        raise ScfgError("every sentence of the language is excluded")
    if unique and len(first) < count:
        raise ScfgError(f"{count:,} different sentences were asked for, but only {len(first):,} exist that may be used")
    yield from first
    yield from islice(items, count - len(first))


def _filtered(
    engine: Engine,
    drawn: Iterator[tuple[Words, Item]],
    seed: int,
    unique: bool,
    excluded: Iterable[Sentence],
    item_of: Callable[[Words, np.random.Generator], Item],
) -> Iterator[Item]:
    forbidden = {" ".join(sentence[:-1]) for sentence in engine.vocabulary.closed(excluded)}
    if strange := sorted(text for text in forbidden if not engine.vocabulary.numbers.keys() >= set(text.split())):
        logging.getLogger("scfgkit").warning(
            f"warning: {len(strange):,} of the {len(forbidden):,} different sentences to exclude have words outside "
            f"the vocabulary, and so exclude nothing; one is `{strange[0]:.60}`"
        )
    misses = 0
    for words, item in drawn:
        text = " ".join(words)
        misses = misses + 1 if text in forbidden else 0
        if misses == _MISSES_IN_A_ROW:
            break
        if not misses:
            if unique:
                forbidden.add(text)
            yield item
    if isinstance(engine, LengthEngine):
        raise engine.refusal(f"after {misses:,} draws in a row that could not be used, drawing from what is left")
    remainder, random = _Remainder(engine), np.random.default_rng(seed)
    for text in sorted(forbidden):
        remainder.remove([engine.vocabulary.number(word) for word in [*text.split(), engine.vocabulary.end]])
    while sentence := remainder.draw(random):
        if unique:
            remainder.remove(sentence)
        yield item_of(tuple(engine.scfg.vocabulary[word] for word in sentence[:-1]), random)


class _Node:
    """A prefix of some removed sentence. `left` is, by word, the log probability of the sentences not removed."""

    def __init__(self, prefix: Prefix) -> None:
        self.prefix = prefix
        row = prefix.row()
        self.words = np.flatnonzero(row)
        self.log_probability = np.log(row[self.words])
        for position in np.flatnonzero(self.log_probability < _LOG_LEAST_IN_A_ROW).tolist():
            self.log_probability[position] = prefix.extended(int(self.words[position]))[1]
        self.left = self.log_probability.copy()
        self.children: dict[int, _Node] = {}

    def child(self, word: int) -> "_Node":
        longer, _ = self.prefix.extended(word)
        assert longer is not None
        return _Node(longer)


class _Remainder:
    def __init__(self, engine: Engine) -> None:
        self._root = _Node(Prefix.empty(engine.predictor))
        self._end = len(engine.vocabulary) - 1

    def remove(self, sentence: list[int]) -> None:
        node, path = self._root, []
        for word in sentence:
            position = int(node.words.searchsorted(word))
            if position == len(node.words) or node.words[position] != word:
                return
            path.append((node, position))
            if word != self._end:
                if word not in node.children:
                    node.children[word] = node.child(word)
                node = node.children[word]
        left = -np.inf
        for node, position in reversed(path):
            node.left[position] = node.log_probability[position] + left
            left = np.logaddexp.reduce(node.left)

    def draw(self, random: np.random.Generator) -> list[int]:
        """A closed sentence, or nothing if none is left."""
        node, sentence = self._root, []
        while np.isfinite(peak := node.left.max()):
            cumulative = np.exp(node.left - peak).cumsum()
            word = int(node.words[cumulative.searchsorted(random.random() * cumulative[-1], side="right")])
            sentence.append(word)
            if word == self._end:
                break
            node = node.children.get(word) or node.child(word)
        return sentence
