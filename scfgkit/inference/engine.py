"""A plain SCFG with the machinery that works on it, each part built, and imported, when it is first needed."""

from functools import cached_property
from typing import TYPE_CHECKING

from scfgkit.corpora.open_vocabulary import vocabulary_of
from scfgkit.corpora.vocabulary import Corpus
from scfgkit.inference.capabilities import Derives, Reads
from scfgkit.plain.scfg import Array, Scfg
from scfgkit.plain.trees import TreeBuilder

if TYPE_CHECKING:
    from scfgkit.parsing.best_parse import BestParser
    from scfgkit.parsing.predictor import Predictor, Reading
    from scfgkit.parsing.prefixes import Prefix
    from scfgkit.plain.branching import Branching
    from scfgkit.sampling.sampler import Sampler


class Engine(Derives, Reads):
    def __init__(self, scfg: Scfg) -> None:
        self.scfg, self.prints_end = scfg, scfg.prints_end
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

    def start(self) -> "Prefix":
        from scfgkit.parsing.prefixes import Prefix

        return Prefix.empty(self.predictor)

    def read_corpus(
        self, corpus: Corpus, rows: bool = False, entropies: bool = False, jobs: int | None = None
    ) -> "Reading":
        return self.predictor.read(*corpus, rows=rows, entropies=entropies, jobs=jobs)

    def read_compactly(self, corpus: Corpus, jobs: int | None) -> tuple["Reading", Array, Array]:
        terminals = self.predictor.tables.terminals
        return self.predictor.read(*corpus, rows=True, jobs=jobs, by_terminal=True), terminals.of_word, terminals.share
