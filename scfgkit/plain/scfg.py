"""The plain stochastic context-free grammar, as arrays.

Nonterminals are numbered from 0, the start symbol. A negative symbol `s` is the leaf `~s`: a word together with
the table that it came from. Leaf 0 is no word at all; it pads the short rules of the binary form.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from scfgkit.plain.origins import RuleSource
from scfgkit.plain.productions import Array, Productions
from scfgkit.plain.spelling import Spelling

NOTHING = ~0


class Label(NamedTuple):
    name: str  # for people, with the arguments
    source: str  # the nonterminal of the source, or "" for a helper, which trees and counts pass over


@dataclass(frozen=True, eq=False)
class Scfg(Productions):
    """Every nonterminal can be reached and can end, and the probabilities of its rules sum to 1."""

    log_ways: Array  # (rules,) how many choices in the source each rule stands for
    label_ids: Array  # (nonterminals,)
    labels: tuple[Label, ...]
    leaf_word: Array  # (leaves,) positions in the vocabulary
    leaf_table: tuple[str, ...]
    vocabulary: tuple[str, ...]
    prints_end: bool
    # (rules,) the rule as the compiler finished it, or -1 for one that a transformation added. A leftmost derivation,
    # less those, is one of the compiler's rules, unless empty rules were folded in.
    origin: Array
    sources: tuple[RuleSource | None, ...]  # by origin
    spelling: Spelling | None = None  # the classes that stand for unseen words, in a grammar learnt from trees

    def __post_init__(self) -> None:
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False

    def label(self, nonterminal: int) -> Label:
        return self.labels[self.label_ids[nonterminal]]

    def with_marker(self) -> "Scfg":
        """The grammar under a new start symbol that produces the end marker as a word."""
        marker = ~len(self.leaf_word)
        return replace(
            self,
            first_rule=np.append(0, self.first_rule + 1),
            first_symbol=np.append(0, self.first_symbol + 2),
            symbols=np.append([1, marker], self.symbols + (self.symbols >= 0)).astype(np.int32),
            probability=np.append(1.0, self.probability),
            log_ways=np.append(0.0, self.log_ways),
            origin=np.append(-1, self.origin).astype(np.int32),
            label_ids=np.append(len(self.labels), self.label_ids),
            labels=(*self.labels, Label("ROOT", "")),
            leaf_word=np.append(self.leaf_word, len(self.vocabulary) - 1).astype(np.int32),
            leaf_table=(*self.leaf_table, ""),
        )


def starts(keys: Array, size: int) -> Array:
    """Where each key's run begins once the keys are sorted, and then their number."""
    return np.append(0, np.cumsum(np.bincount(keys, minlength=size)))


def stable_order(keys: Array, size: int) -> Array:
    """The order that sorts keys below `size`. NumPy sorts numbers of 16 bits in linear time."""
    order = np.argsort(keys.astype(np.uint16), kind="stable")
    return order if size <= 1 << 16 else order[stable_order(keys[order] >> 16, (size >> 16) + 1)]


def runs(first: Array, lengths: Array) -> Array:
    """The ranges that start at `first` and have these lengths, end to end."""
    places = np.arange(lengths.sum())
    return np.add(places, np.repeat(first - (np.cumsum(lengths) - lengths), lengths), out=places)


def sums(keys: Array, weights: Array, size: int) -> Array:
    return np.bincount(keys, weights, size).astype(np.float64, copy=False)


def log_sums(keys: Array, log_weights: Array, size: int) -> Array:
    peak = np.full(size, -np.inf)
    np.maximum.at(peak, keys, log_weights)
    peak[np.isinf(peak)] = 0
    scaled = peak[keys]
    np.exp(np.subtract(log_weights, scaled, out=scaled), out=scaled)
    with np.errstate(divide="ignore"):
        return peak + np.log(sums(keys, scaled, size))
