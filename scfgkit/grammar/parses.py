"""The parses of a sentence, and of a prefix."""

import math
from itertools import islice
from typing import NamedTuple

import numpy as np

from scfgkit.corpora.open_vocabulary import with_words
from scfgkit.corpora.sentences import Sentence, Words, split
from scfgkit.grammar.build import Build
from scfgkit.grammar.causes import explain_failure
from scfgkit.inference.partial_trees import partial_tree
from scfgkit.plain.scfg import Array
from scfgkit.plain.trees import Tree
from scfgkit.plumbing.errors import ScfgError, whole_number
from scfgkit.plumbing.notebook import html_table


class Parse(NamedTuple):
    """A tree of a sentence or a prefix. The log probabilities are natural, and the first sums over all the trees."""

    tree: Tree
    log_probability: float
    tree_log_probability: float

    @property
    def share(self) -> float:
        """The probability of this tree, given the words."""
        return math.exp(min(self.tree_log_probability - self.log_probability, 0))

    def _repr_html_(self) -> str:
        return html_table((), [("log probability", self.log_probability)]) + self.tree.svg()


def ranked_parses(build: Build, sentence: Sentence, top: int, arguments: bool) -> list[Parse]:
    top, (words, *others) = whole_number("top", top, 1), build.vocabulary.finished([sentence])
    if others:
        raise _words_after_the_end(build)
    whole = float(_log_probabilities(build, words).sum())
    build = build.around(words)
    engine = build.engine
    found = list(islice(engine.parser.ranked([engine.vocabulary.number(word) for word in words[:-1]]), top))
    trees = (engine.trees.from_rules(each.rules) for each in found)
    described = build.described(trees, arguments=arguments, settling="likeliest")
    return [
        Parse(with_words(tree, words), whole, each.log_probability) for tree, each in zip(described, found, strict=True)
    ]


def partial_parses(build: Build, prefix: Sentence, top: int, arguments: bool) -> list[list[Parse]]:
    words, top = split(prefix), whole_number("top", top, 1)
    if build.vocabulary.end in words[:-1]:
        raise _words_after_the_end(build)
    if not words:
        return []
    wholes = np.cumsum(_log_probabilities(build, words)).tolist()
    engine = build.around(words).engine
    found = engine.parser.beginnings([engine.vocabulary.number(word) for word in words], top)
    return [
        [
            Parse(with_words(partial_tree(engine.scfg, rules, read, arguments), words), whole, own)
            for own, rules in ranked
        ]
        for read, (whole, ranked) in enumerate(zip(wholes, found, strict=True), 1)
    ]


def _log_probabilities(build: Build, words: Words) -> Array:
    log_probabilities = build.reader.read([words])[0].log_probabilities
    if np.isinf(log_probabilities).any():
        raise explain_failure(build, words, int(np.isinf(log_probabilities).argmax()))
    return log_probabilities


def _words_after_the_end(build: Build) -> ScfgError:
    end = build.vocabulary.end
    return ScfgError(f"there are words after the end marker `{end}`; parse one sentence at a time")
