"""The next word, when the words so far are known only in part."""

import re

import numpy as np

from scfgkit.corpora.vocabulary import UNKNOWN, Vocabulary
from scfgkit.grammar.grammar import build_of
from scfgkit.grammar.protocol import Language
from scfgkit.grammar.state import Distribution, distribution
from scfgkit.inference.capabilities import need
from scfgkit.inference.engine import Engine
from scfgkit.memory.averaging import over_words
from scfgkit.memory.chart import TraceChart, check_length
from scfgkit.memory.noise import BLANK
from scfgkit.plain.scfg import Array
from scfgkit.plumbing.errors import ScfgError, SentenceError, check_type, did_you_mean
from scfgkit.plumbing.text import normalise

_ANY_WORDS = ("...", "…")


def predict_after(grammar: Language, pattern: str) -> Distribution:
    r"""The next word under `grammar`, given that the words so far match `pattern`.

    `_` is one unknown word, and `a|b` is either. A leading `...` is any number of words, and then positions count by
    how often they occur. A backslash makes such a sign a word.

    >>> import scfgkit
    >>> grammar = scfgkit.loads('S -> "key" "here" "is" [0.75] | "keys" "here" "are"')
    >>> predict_after(grammar, "... here")
    {'is': 0.75, 'are': 0.25}
    """
    check_type("pattern", pattern, str, "a string")
    engine = need(build_of(grammar).any_engine, Engine, "a pattern of the words so far")
    items = normalise(pattern).split()
    is_open = bool(items) and items[0] in _ANY_WORDS
    check_length(len(items) - is_open)
    masks = [_mask(engine.vocabulary, item, at) for at, item in enumerate(items[is_open:], 1 + is_open)]
    chart = TraceChart(engine)
    likelihoods = chart.by_terminal(np.reshape(masks, (len(masks), len(engine.vocabulary))))
    ((_, (weights,)),) = chart.weights(np.arange(len(masks))[None], likelihoods, is_open)
    if not weights.any():
        raise SentenceError(f"no sentence {'has' if is_open else 'begins with'} `{' '.join(items[is_open:])}`")
    return distribution(engine.vocabulary.words, over_words(weights / weights.sum(), chart.terminals))


def _mask(vocabulary: Vocabulary, item: str, position: int) -> Array:
    where, mask = f"item {position} of the pattern", np.zeros(len(vocabulary))
    if item in _ANY_WORDS:
        raise ScfgError(f"{where} is `{item}`, which can stand only at the start; write `_` for each unknown word")
    for choice in re.findall(r"(?:\\.|[^|])+", item) or [item]:
        word = choice if choice in vocabulary else re.sub(r"\\(.)", r"\1", choice)
        if choice == BLANK:
            mask[:-1] = 1
        elif word == vocabulary.end:
            raise ScfgError(f"{where} is the end marker `{word}`, which is never among the words so far")
        elif (number := vocabulary.number(word)) == UNKNOWN:
            hint = did_you_mean(word, vocabulary.words)
            raise ScfgError(f"{where}, `{word}`, is not a word of the grammar" + (hint and f"; {hint}"))
        else:
            mask[number] = 1
    return mask
