"""`Reader`: a grammar as a model, with or without a memory."""

import math
import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from scfgkit.corpora.predictions import Predictions
from scfgkit.corpora.sentences import Sentence, Words, split
from scfgkit.corpora.stray_words import StrayWords
from scfgkit.corpora.vocabulary import UNKNOWN
from scfgkit.grammar.grammar import as_grammar, build_of
from scfgkit.grammar.protocol import Language
from scfgkit.grammar.state import Distribution, distribution
from scfgkit.inference.capabilities import Reads, need
from scfgkit.inference.engine import Engine
from scfgkit.inference.reading import batches, check_not_one_sentence, prediction_batches, predictions
from scfgkit.plain.scfg import Array
from scfgkit.plumbing import limits
from scfgkit.plumbing.errors import ScfgError, whole_number
from scfgkit.plumbing.files import FilePath
from scfgkit.plumbing.result_table import ResultTable

if TYPE_CHECKING:
    from scfgkit.memory.averaging import Means
    from scfgkit.memory.forgetful import Forgetful


class Reader:
    """An ideal reader, who knows the `grammar` and the noise, and infers the next word from one memory.

    `memory` is "window=K", "erase=E", "delete=E", "decay=D", the path of a table in this `encoding`, or None to forget
    nothing. With `draws`, a context that has more memories than that gets a sample of so many, from this `seed`.

    `score` takes a reader as its reference, and `srn` takes one as a model.

    >>> import scfgkit
    >>> grammar = scfgkit.loads('S -> "key" "here" "is" [0.75] | "keys" "here" "are"')
    >>> round(Reader(grammar, "erase=0.2").predict("key here")["are"], 9)
    0.05
    """

    def __init__(
        self,
        grammar: Language,
        memory: FilePath | None = None,
        *,
        draws: int | None = None,
        seed: int = 0,
        encoding: str = "utf-8",
    ) -> None:
        self.grammar, self.memory = as_grammar(grammar), memory
        self.draws = None if draws is None else whole_number("draws", draws, 2, limits.MEMORIES)
        self.seed = whole_number("seed", seed, most=2**64 - 1)
        engine = self._exact
        if memory is not None:
            from scfgkit.memory.noise import read_noise

            need(engine, Engine, "a memory")
            self._noise = read_noise(memory, engine.vocabulary, encoding)
        elif draws:
            raise ScfgError("draws are samples of a memory, and none is given")

    def __repr__(self) -> str:
        memory = "" if self.memory is None else f", with {os.fspath(self.memory)}"
        return f"<Reader of {build_of(self.grammar).source.file}{memory}>"

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "_forgetful"}

    @property
    def _exact(self) -> Reads:
        """It is not kept here, since only the grammar knows how to pickle it."""
        return need(build_of(self.grammar).any_engine, Reads, "a reader")

    @cached_property
    def _forgetful(self) -> "Forgetful":
        from scfgkit.memory.forgetful import Forgetful

        return Forgetful(build_of(self.grammar).engine, self._noise, self.draws, self.seed)

    @property
    def vocabulary(self) -> tuple[str, ...]:
        """The grammar's."""
        return self.grammar.vocabulary

    @property
    def figures(self) -> tuple[str, ...]:
        """The names of the figures that `surprisals` gives."""
        further = (("pooled_surprisal",) if self.memory is not None else ()) + (
            ("standard_error",) if self.draws else ()
        )
        return ("surprisal", "entropy", *further)

    def predict(self, prefix: Sentence = ()) -> Distribution:
        """The mean row over the memories of `prefix`: the possible words, likeliest first."""
        if self.memory is None:
            return self.grammar.predict(prefix)
        return distribution(self.vocabulary, self._forgetful.over_words(self._after(prefix).rows[0]))

    def standard_errors(self, prefix: Sentence = ()) -> dict[str, float]:
        """Those of what `predict` gives for `prefix`. They are 0 unless memories are drawn."""
        errors = np.zeros(len(self.vocabulary))
        if self.draws:
            errors = self._forgetful.over_words(self._after(prefix).row_errors[0])
        return {word: float(errors[self._exact.vocabulary.number(word)]) for word in self.predict(prefix)}

    def _after(self, prefix: Sentence) -> "Means":
        vocabulary = self._exact.vocabulary
        tokens, offsets = vocabulary.encode([(*split(prefix), vocabulary.end)])
        means = self._forgetful.after(tokens[offsets[-2] : -1])
        # A misspelt word is not to be forgotten in silence.
        if UNKNOWN in tokens or not means.rows.any():
            self.grammar.predict(prefix)  # raises, and names the word
        return means

    def predict_corpus(self, sentences: Iterable[Sentence], jobs: int | None = None) -> Predictions:
        """The mean row before every token of these `sentences`. Without a memory, `jobs` cores share the work."""
        return predictions(reading_engine(self), sentences, jobs)

    def predict_batches(self, sentences: Iterable[Sentence], jobs: int | None = None) -> Iterator[Predictions]:
        """`predict_corpus`, with the same `sentences` and `jobs`, in pieces of whole sentences."""
        return prediction_batches(reading_engine(self), sentences, jobs)

    def surprisals(self, sentences: Iterable[Sentence]) -> ResultTable:
        """The table of `scfg surprisal` for these `sentences`, which need not be in the language. It is in bits.

        `surprisal` and `entropy` are means over the memories, and `pooled_surprisal` is that of the mean row.
        """
        check_not_one_sentence(self._exact, sentences, may_be_impossible=True)
        table, done = ResultTable({name: [] for name in ("sentence_id", "token_id", "token", *self.figures)}), 0
        vocabulary = self._exact.vocabulary
        strays = StrayWords(vocabulary)
        for batch in batches(vocabulary.closed(sentences)):
            strays.add_sentences(vocabulary.encode_verbatim(batch), batch)
            for number, words in enumerate(batch, done + 1):
                table["sentence_id"] += [number] * len(words)
                table["token_id"] += range(1, len(words) + 1)
                table["token"] += words
            for name, values in self.measure(batch)[0].items():
                table[name] += values.tolist()
            done += len(batch)
        strays.warn()
        return table

    def measure(self, texts: Sequence[Words], rows: bool = False) -> tuple[dict[str, Array], Array]:
        """The `figures` for each word of these `texts`, to which no end marker is added; and the `rows`, if asked.

        Where no memory is one that a sentence could leave, the figures are nan and the row is all zeros.
        """
        vocabulary = self._exact.vocabulary
        corpus = vocabulary.encode_verbatim(texts)
        after_markers = np.flatnonzero(corpus.tokens == len(vocabulary) - 1) + 1
        corpus = corpus._replace(offsets=np.union1d(corpus.offsets, after_markers))
        if self.memory is None:
            reading = self._exact.read_corpus(corpus, rows, entropies=True)
            nats = {"surprisal": np.abs(reading.log_probabilities), "entropy": reading.entropies}
            return {name: values / math.log(2) for name, values in nats.items()}, reading.rows
        means = self._forgetful.averager.means(corpus, rows)
        figures = {name: getattr(means, name) for name in self.figures}
        return figures, self._forgetful.over_words(means.rows) if rows else means.rows


def reading_engine(reader: Reader) -> Reads:
    return reader._exact if reader.memory is None else reader._forgetful
