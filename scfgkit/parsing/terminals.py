"""Words that a grammar cannot tell apart. The chart reads them as one *terminal*, so a large lexicon costs it nothing.

Two words are one terminal if they are read by the same arcs, with probabilities in the same proportions. Then they
leave the same chart, and each always takes the same share of their terminal's probability.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from scfgkit.plain.scfg import Array, starts, sums

# Proportions that differ only in their last bits differ by rounding.
_BITS_OF_ROUNDING = 3


class Terminals(NamedTuple):
    """They are numbered in the order of their first words."""

    of_word: Array
    share: Array  # by word
    entropy: Array  # by terminal: that of its words' shares, in nats


def find_terminals(words: int, word: Array, place: Array, probability: Array) -> tuple[Terminals, Array, Array]:
    """From the word, the source and target (as one number) and the probability of each arc that reads a word.

    Also gives the arcs that stay, one for each place of each terminal, and their new probabilities.
    """
    arcs = np.lexsort((place, word))
    word, probability, first = word[arcs], probability[arcs], starts(word, words)
    proportion = (probability / probability[first[word]]).view(np.int64)
    keys = np.stack([place[arcs], (proportion + (1 << _BITS_OF_ROUNDING - 1)) >> _BITS_OF_ROUNDING], axis=1)
    text, firsts = keys.tobytes(), dict[bytes, int]()
    spans = enumerate(pairwise((first * 2 * keys.itemsize).tolist()))
    leader = np.array([firsts.setdefault(text[start:stop], each) for each, (start, stop) in spans])
    is_leader = leader == np.arange(words)
    of_word = (np.cumsum(is_leader) - 1)[leader]
    weight = np.where(np.diff(first), sums(word, probability, words), 1.0)
    share = weight / sums(of_word, weight, len(firsts))[of_word]
    merged = sums(np.arange(len(arcs)) + (first[leader] - first[:-1])[word], probability, len(arcs))
    terminals = Terminals(of_word.astype(np.int32), share, sums(of_word, -share * np.log(share), len(firsts)))
    return terminals, arcs[is_leader[word]], merged[is_leader[word]]
