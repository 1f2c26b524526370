"""Compiling every kernel ahead of time, by rehearsing a tiny job of each kind."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from scfgkit.experiments.fit_weights import fit_weights
from scfgkit.grammar.loading import load, loads
from scfgkit.plumbing.columns import CodedTexts, delimited_rows
from scfgkit.plumbing.jit import compile_ahead
from scfgkit.scoring.comparison import Matching
from scfgkit.scoring.scorer import score

# Every nonterminal can begin with every other, as in a treebank.
_HEADS = "ABCDEF"
_DENSE = "".join(f'{head} -> {" | ".join(f"{first} A [0.05]" for first in _HEADS)} | "a"\n' for head in _HEADS)


def prepare(also: Callable[[], object] | None = None) -> Path:
    """Compile now, on every core, all the machine code that a later job could wait for. Gives its folder.

    That is the installation, where every user finds it, unless that is read-only or NUMBA_CACHE_DIR names another.
    `also` is a tiny job whose kernels are compiled too; `srn.prepare` gives its own.

    >>> import scfgkit
    >>> scfgkit.prepare()  # doctest: +SKIP
    """
    return compile_ahead(lambda: [job() for job in (rehearse, also) if job])


def rehearse() -> None:
    grammar = loads('S -> "a" S [0.4] | "b" [0.6]', warn=False)
    sentences = grammar.sample(2)
    score(grammar, sentences, grammar.predict_corpus(sentences))
    alike = np.zeros(8, np.int64)
    logits = np.zeros((1, 8), np.float32)
    Matching(np.arange(8), alike, np.full(8, 1 / 8), alike, 1).compare(np.ones((1, 1)), [logits], alike[:1], True)
    grammar.given(length="..3")
    delimited_rows([CodedTexts.words_of("a\n")], "\t", str)
    list(grammar.derivation_entropies(sentences))
    fit_weights(grammar, sentences, passes=1)
    loads('S -> S S [0.3] | "a"', max_rules=10).given(length=20).sample(1)
    loads('S -> "a" S [1e-299] | "b"', warn=False).log_probability("b")
    dense = loads(_DENSE, warn=False)
    dense.log_probability("a a")
    dense.parses("a a a", top=2)
    next(load("scan").sample_trees(1)).outputs  # noqa: B018
