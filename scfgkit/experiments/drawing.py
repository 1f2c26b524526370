"""Streams of sentences with their outputs, in batches."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import NamedTuple

from scfgkit.corpora.sentences import Sentence, Words
from scfgkit.grammar.build import Build
from scfgkit.grammar.grammar import Grammar
from scfgkit.plumbing.batches import filled

_FIRST_BATCH = 16
_LARGEST_BATCH = 1024
_PROBE_SENTENCES = 10_000
_PROBE_WORDS = 200_000


class Example(NamedTuple):
    words: Words  # without the end marker
    outputs: Mapping[str, Words]


def examples(
    build: Build, seed: int, unique: bool = False, exclude: Iterable[Sentence] = (), outputs: bool = False
) -> Iterator[Example]:
    """They go on for ever, unless `unique` or `exclude` uses the language up."""
    if outputs and build.shown_outputs:
        trees = Grammar(build).sample_trees(None, seed, unique=unique, exclude=exclude)
        return (Example(tree.words, tree.outputs) for tree in trees)
    from scfgkit.outputs.distinct import distinct_sentences  # with SciPy, which plain sampling does without

    engine = build.any_engine
    return (Example(engine.bare(each), {}) for each in distinct_sentences(engine, seed, unique, exclude))


def text_of(build: Build, words: Words) -> str:
    """As `sample` prints a sentence."""
    return " ".join(build.any_engine.printed(words)) or build.any_engine.end


def warn_of_unmarked_cuts(build: Build) -> None:
    if cut := build.any_engine.cut:
        logging.getLogger("scfgkit").warning(
            f"warning: plain text does not show which lines were cut off, so give --cut {cut} to whatever reads it; "
            "a table or JSON does show it"
        )


def in_batches(drawn: Iterator[Example]) -> Iterator[list[Example]]:
    """Their sizes do not depend on how many are wanted, so neither does what is made of them."""
    return filled(drawn, _LARGEST_BATCH, lambda _: 1, _FIRST_BATCH, growth=2)


def probe(build: Build, seed: int, most_words: int = _PROBE_WORDS) -> list[Words]:
    """A small sample, for estimates."""
    sentences, words = [], 0
    for example in islice(examples(build, seed), _PROBE_SENTENCES):
        sentences.append(example.words)
        if (words := words + len(example.words)) > most_words:
            break
    return sentences
