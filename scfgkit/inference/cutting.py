"""A language whose sentences are stopped after so many words, as those of a pretraining corpus are."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from scfgkit.corpora.sentences import Unfinished, Words
from scfgkit.corpora.vocabulary import Corpus, Vocabulary
from scfgkit.inference.capabilities import Reads, Samples, Step
from scfgkit.plain.scfg import Array
from scfgkit.plumbing.errors import ScfgError

if TYPE_CHECKING:
    from scfgkit.parsing.storage import Reading


def cut_short(engine: Samples, cut: int) -> Samples:
    if isinstance(engine, _Cut):
        return cut_short(engine.uncut, min(cut, engine.cut))
    return _CutReader(engine, cut) if isinstance(engine, Reads) else _Cut(engine, cut)


class _Cut(Samples):
    """A sentence of just `cut` words is unfinished too, since nothing was asked about what follows them."""

    cut: int

    def __init__(self, uncut: Samples, cut: int) -> None:
        self.uncut, self.cut, self.prints_end = uncut, cut, uncut.prints_end

    @cached_property
    def vocabulary(self) -> Vocabulary:  # type: ignore[override]
        return self.uncut.vocabulary.cutting(self.cut)

    @property
    def end(self) -> str:
        return self.uncut.end

    def refusal(self, job: str, lacking: str) -> ScfgError:
        if lacking == Reads.offers:
            return self.uncut.refusal(job, lacking)
        return ScfgError(f"{job} needs whole sentences, and so cannot be done under --cut {self.cut}")

    def draw(self, count: int | None, seed: int, cut: int | None = None) -> Iterator[Words]:
        for words in self.uncut.draw(count, seed, self.cut):
            yield Unfinished(words[: self.cut]) if len(words) >= self.cut else words


class _CutReader(_Cut, Reads):
    """Stopping changes no row."""

    uncut: Reads

    def start(self) -> Step:
        return self.uncut.start()

    def read_corpus(
        self, corpus: Corpus, rows: bool = False, entropies: bool = False, jobs: int | None = None
    ) -> "Reading":
        return self.uncut.read_corpus(corpus, rows, entropies, jobs)

    def read_compactly(self, corpus: Corpus, jobs: int | None) -> tuple["Reading", Array, Array]:
        return self.uncut.read_compactly(corpus, jobs)
