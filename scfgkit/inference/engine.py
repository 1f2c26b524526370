"""A plain SCFG with the machinery that works on it, each part built, and imported, when it is first needed."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from scfgkit.corpora.open_vocabulary import vocabulary_of
from scfgkit.corpora.sentences import Words
from scfgkit.plain.scfg import Array, Scfg
from scfgkit.plain.trees import TreeBuilder

if TYPE_CHECKING:
    from scfgkit.parsing.best_parse import BestParser
    from scfgkit.parsing.predictor import Predictor, Reading
    from scfgkit.plain.branching import Branching
    from scfgkit.sampling.sampler import Sampler


class Engine:
    def __init__(self, scfg: Scfg) -> None:
        self.scfg = scfg
        self.vocabulary = vocabulary_of(scfg.vocabulary, scfg.spelling)

    def __reduce__(self) -> tuple[type, tuple[Scfg]]:
        return Engine, (self.scfg,)

    @cached_property
    def predictor(self) -> "Predictor":
        from scfgkit.parsing.predictor import Predictor

        return Predictor(self.scfg)

    @cached_property
    def sampler(self) -> "Sampler":
        from scfgkit.sampling.sampler import Sampler

        return Sampler(self.scfg)

    @cached_property
    def uniform(self) -> "Engine":
        from scfgkit.plain.intersection import uniform

        return Engine(uniform(self.scfg))

    @cached_property
    def branching(self) -> "Branching":
        from scfgkit.plain.branching import Branching

        return Branching(self.scfg)

    @cached_property
    def trees(self) -> TreeBuilder:
        return TreeBuilder(self.scfg)

    @cached_property
    def parser(self) -> "BestParser":
        from scfgkit.parsing.best_parse import BestParser

        return BestParser(self.scfg)

    def printed(self, words: Words) -> Words:
        """A sentence without its end marker, as `sample` gives it."""
        return (*words, self.vocabulary.end) if self.scfg.prints_end else words

    def read(self, sentences: Sequence[Words], rows: bool = False) -> tuple["Reading", Array]:
        tokens, offsets = self.vocabulary.encode_verbatim(sentences)
        return self.predictor.read(tokens, offsets, rows=rows), offsets

    def log_probabilities(self, sentences: Sequence[Words]) -> Array:
        reading, offsets = self.read(sentences)
        return np.add.reduceat(np.nan_to_num(reading.log_probabilities, neginf=-np.inf), offsets[:-1])
