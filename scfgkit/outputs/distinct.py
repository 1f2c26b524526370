"""Samples that leave out some sentences: those of another corpus, and those already drawn.

While it works, a forbidden sentence is simply drawn again. When too little probability is left for that, sentences
are drawn from exactly what remains: a word at a time, or from a list. Both give the same distribution, and the second
knows when nothing remains.
"""

import logging
import math
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import TypeVar

import numpy as np

from scfgkit.corpora.sentences import Sentence, Unfinished, Words
from scfgkit.corpora.vocabulary import Vocabulary
from scfgkit.inference.capabilities import Derives, Lists, Reads, Samples, Step, need
from scfgkit.inference.engine import Engine
from scfgkit.inference.redrawing import Redrawn
from scfgkit.plain.binary import binarise
from scfgkit.plain.intersection import Intersection
from scfgkit.plain.lengths import is_recursive
from scfgkit.plain.partition import log_partition
from scfgkit.plain.pattern import sentence_automaton
from scfgkit.plain.trees import Tree
from scfgkit.plumbing.errors import LimitError, ScfgError
from scfgkit.plumbing.limits import CONDITIONED_RULES_PER_RULE, REDRAWS, RULES

Item = TypeVar("Item")

_MISSES_IN_A_ROW = 1000
_MISSES_WITH_NO_OTHER_WAY = 1_000_000
# Near the end of a float's range a row loses digits, and past it all words look alike.
_LOG_LEAST_IN_A_ROW = math.log(1e-250)


def distinct_sentences(engine: Samples, seed: int, unique: bool, excluded: Iterable[Sentence]) -> Iterator[Words]:
    """Sentences as `sample` prints them. They end if they run out."""
    drawn = ((engine.bare(sentence), sentence) for sentence in engine.sentences(None, seed))
    return _filtered(engine, drawn, seed, unique, excluded, lambda words, _: engine.printed(words))


def distinct_trees(
    engine: Samples, trees: Iterator[Tree], seed: int, unique: bool, excluded: Iterable[Sentence]
) -> Iterator[Tree]:
    def tree_of(words: Words, random: np.random.Generator) -> Tree:
        scfg = need(engine, Engine, "drawing trees from what is left").scfg
        automaton = sentence_automaton(scfg, list(map(engine.vocabulary.number, words)))
        found = Intersection(scfg, automaton, CONDITIONED_RULES_PER_RULE * RULES).conditioned(for_sampling=True)
        assert found is not None
        only = Engine(found[0])
        return only.trees.from_rules(next(only.sampler.derivations(1, int(random.integers(2**62)))))

    return _filtered(engine, ((tree.words, tree) for tree in trees), seed, unique, excluded, tree_of)


def exactly(engine: Samples, items: Iterator[Item], count: int | None, unique: bool) -> Iterator[Item]:
    """The first `count` items, or all; if there are fewer, an error comes before any of them."""
    if count is None:
        yield from items
        return
    if unique and isinstance(engine, Derives) and not is_recursive(engine.sampler.scfg):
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
    engine: Samples,
    drawn: Iterator[tuple[Words, Item]],
    seed: int,
    unique: bool,
    excluded: Iterable[Sentence],
    item_of: Callable[[Words, np.random.Generator], Item],
) -> Iterator[Item]:
    closed = Vocabulary([engine.end]).cutting(engine.cut).closed(excluded)
    forbidden = {" ".join(words if type(words) is Unfinished else words[:-1]) for words in closed}
    known = engine.vocabulary.numbers.keys() if forbidden and hasattr(engine, "vocabulary") else None
    if known and (strange := sorted(text for text in forbidden if not known >= set(text.split()))):
        logging.getLogger("scfgkit").warning(
            f"warning: {len(strange):,} of the {len(forbidden):,} different sentences to exclude have words outside "
            f"the vocabulary, and so exclude nothing; one is `{strange[0]:.60}`"
        )
    # Each sentence that meets a condition may itself have taken thousands of draws.
    misses, most_misses = 0, REDRAWS if isinstance(engine, Redrawn) else _MISSES_WITH_NO_OTHER_WAY
    for words, item in drawn:
        text = " ".join(words)
        misses = misses + 1 if text in forbidden else 0
        if not misses:
            if unique:
                forbidden.add(text)
            yield item
        elif misses == _MISSES_IN_A_ROW and (
            (isinstance(engine, Reads | Derives) and not engine.cut) or (isinstance(engine, Lists) and engine.is_finite)
        ):
            break
        elif misses == most_misses:
            raise LimitError(
                f"{misses:,} draws in a row were excluded or drawn before, and what is left of this language "
                "cannot be drawn from directly"
            )
    random = np.random.default_rng(seed)
    if isinstance(engine, Lists) and not isinstance(engine, Reads):
        left = _left_of_list(engine, forbidden, unique, random)
    else:
        job = f"after {misses:,} draws in a row that could not be used, drawing from what is left"
        left = _left_by_words(need(engine, Reads, job), forbidden, unique, random)
    yield from (item_of(words, random) for words in left)


def _left_of_list(engine: Lists, forbidden: set[str], unique: bool, random: np.random.Generator) -> Iterator[Words]:
    left = {words: log_weight for words, log_weight in engine.listed() if " ".join(words) not in forbidden}
    texts, log_weights = list(left), np.array(list(left.values()))
    if unique:  # sorting by weight plus Gumbel noise is drawing without replacement
        yield from (texts[at] for at in np.argsort(-log_weights - random.gumbel(size=len(texts))))
    elif texts:
        cumulative = np.exp(log_weights - log_weights.max()).cumsum()
        while True:
            yield texts[cumulative.searchsorted(random.random() * cumulative[-1], side="right")]


def _left_by_words(engine: Reads, forbidden: set[str], unique: bool, random: np.random.Generator) -> Iterator[Words]:
    remainder = _Remainder(engine)
    for text in sorted(forbidden):
        remainder.remove([engine.vocabulary.number(word) for word in [*text.split(), engine.end]])
    while sentence := remainder.draw(random):
        if unique:
            remainder.remove(sentence)
        yield tuple(engine.vocabulary.words[word] for word in sentence[:-1])


class _Node:
    """A prefix of some removed sentence. `left` is, by word, the log probability of the sentences not removed."""

    def __init__(self, prefix: Step) -> None:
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
    def __init__(self, engine: Reads) -> None:
        self._root = _Node(engine.start())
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
