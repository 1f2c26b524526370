"""The grammar's own figures for stimuli, which need not be in its language."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import tee
from typing import NamedTuple

import numpy as np

from scfgkit.corpora.open_vocabulary import OpenVocabulary
from scfgkit.corpora.sentences import Words
from scfgkit.corpora.stray_words import StrayWords
from scfgkit.corpora.vocabulary import Corpus
from scfgkit.grammar.grammar import build_of
from scfgkit.grammar.protocol import Language
from scfgkit.inference.failure import failure
from scfgkit.inference.reading import batches
from scfgkit.memory.reader import Reader
from scfgkit.plumbing.errors import ScfgError, whole_number
from scfgkit.scoring.line_stimuli import LineBlock, LineStimuli
from scfgkit.scoring.measurements import Measurements
from scfgkit.scoring.region_tables import Measured
from scfgkit.scoring.stimuli import Stimuli, Stimulus
from scfgkit.scoring.unknown_words import noting_unknown_words


class ExactFigures(NamedTuple):
    """By token, in bits. An impossible word has inf; after it come nan, and rows of zeros."""

    sentences: list[Words]
    surprisal: np.ndarray
    entropy: np.ndarray
    rows: np.ndarray


class ExactReader:
    """Reads closed stimuli, a batch at a time, and counts the sentences that are impossible."""

    def __init__(self, grammar: Language, jobs: int | None) -> None:
        self._engine, self._jobs = build_of(grammar).reader, jobs
        self.vocabulary = self._engine.vocabulary
        self._stimuli = self._sentences = self._impossible = 0
        self._first_failure, self._strays = "", StrayWords(self.vocabulary)

    def read(self, stimuli: Sequence[Stimulus], rows: bool = False) -> ExactFigures:
        sentences = [stimulus.words for stimulus in stimuli]
        corpus = self.vocabulary.encode_verbatim(sentences)
        whole = corpus
        if len(self.vocabulary) - 1 in np.delete(corpus.tokens, corpus.offsets[1:] - 1):
            sentences = list(self.vocabulary.closed(sentences))
            corpus = self.vocabulary.encode_verbatim(sentences)
        return ExactFigures(sentences, *self._figures(stimuli, whole, corpus, sentences.__getitem__, rows))

    def read_block(self, block: LineBlock) -> list[np.ndarray]:
        """The surprisals and the entropies."""
        corpus = block.corpus(self.vocabulary)
        return self._figures(block, corpus, corpus, lambda number: block[number].words, False)[:2]

    def _figures(
        self, stimuli: Sequence[Stimulus], whole: Corpus, corpus: Corpus, words_of: Callable[[int], Words], rows: bool
    ) -> list[np.ndarray]:
        """The same tokens are cut into stimuli in `whole`, and into sentences in `corpus`."""
        reading = self._engine.read_corpus(corpus, rows=rows, entropies=True, jobs=self._jobs)
        self._strays.add(whole, lambda number: stimuli[number][:2])
        failures = np.flatnonzero(np.isinf(reading.log_probabilities))
        if failures.size and not self._impossible:
            (number, _), (sentence, position) = whole.locate(failures[0]), corpus.locate(failures[0])
            place = f" ({stimuli[number].where})" if stimuli[number].fields else ""
            where = f"sentence {self._stimuli + number + 1:,}{place}: "
            self._first_failure = str(failure(self._engine, words_of(sentence), position, where))
        self._stimuli += len(stimuli)
        self._sentences += len(corpus.offsets) - 1
        self._impossible += failures.size
        return [np.abs(reading.log_probabilities) / math.log(2), reading.entropies / math.log(2), reading.rows]

    def warnings(self) -> list[str]:
        share = f"{self._impossible:,} of {self._sentences:,} sentences {'is' if self._impossible == 1 else 'are'}"
        impossible = f"warning: {share} not in the language. The first is {self._first_failure}"
        return [impossible, *self._strays.warnings()] if self._impossible else []


def read_by(reader: Reader, stimuli: Stimuli, warnings: list[str]) -> Stimuli:
    """As `as_sentences_of` its grammar. After the last, `warnings` has one more if any word is unknown."""
    closed, vocabulary = as_sentences_of(reader.grammar, stimuli), build_of(reader.grammar).vocabulary

    def each() -> Iterator[Stimulus]:
        strays = StrayWords(vocabulary)
        for batch in closed.batches(batches):
            texts = [stimulus[:2] for stimulus in batch]
            strays.add(vocabulary.encode_verbatim([words for words, _ in texts]), texts.__getitem__)
            yield from batch
        warnings.extend(strays.warnings())

    return replace(closed, each=each())


def shorter_cut(cut: int | None, grammar: Language | None) -> int | None:
    """Of the one that a caller gave and the grammar's own."""
    cuts = None if cut is None else whole_number("cut", cut, 1), build_of(grammar).vocabulary.cut if grammar else None
    return min(filter(None, cuts), default=None)


def as_sentences_of(grammar: Language, stimuli: Stimuli) -> Stimuli:
    """Closed by the grammar's end marker, with a note of any words that it reads as classes."""
    one, other = tee(stimuli.each)
    noted = noting_unknown_words(grammar, (stimulus.words for stimulus in other))
    each = (stimulus for stimulus, _ in zip(one, noted, strict=True))
    return replace(stimuli, each=each, from_grammar=True).closed(build_of(grammar).vocabulary)


def exact_measurements(
    grammar: Language | Reader,
    stimuli: Stimuli,
    derivations: bool = False,
    jobs: int | None = None,
    advance: Callable[[int], None] = lambda _: None,
) -> Measurements:
    """What `scfg surprisal` writes."""
    forgetful = grammar if isinstance(grammar, Reader) and grammar.memory is not None else None
    grammar = grammar.grammar if isinstance(grammar, Reader) else grammar
    if forgetful and derivations:
        raise ScfgError("the entropy over derivations is for a reader who forgets nothing, and takes no memory")
    names = ["surprisal", "entropy", *(["derivation_entropy", "entropy_reduction"] if derivations else [])]
    names = list(forgetful.figures) if forgetful else names
    lines, stimuli, reader = stimuli.each, as_sentences_of(grammar, stimuli), ExactReader(grammar, jobs)
    needs_words = forgetful or derivations or isinstance(reader.vocabulary, OpenVocabulary) or reader.vocabulary.cut

    def with_figures() -> Iterator[tuple[Sequence[Stimulus], list[np.ndarray]]]:
        if isinstance(lines, LineStimuli) and not needs_words:
            yield from ((block, reader.read_block(block)) for block in lines.blocks(reader.vocabulary.end))
            return
        for batch in stimuli.batches(batches):
            exact = reader.read(batch)
            figures = [exact.surprisal, exact.entropy]
            if forgetful:
                figures = list(forgetful.measure(exact.sentences)[0].values())
            if derivations:
                from scfgkit.inference.entropy import derivation_entropies

                figures += derivation_entropies(build_of(grammar).unmerged.engine, exact.sentences, jobs)
            yield batch, figures

    def measured() -> Iterator[Measured]:
        done = 0
        for batch, figures in with_figures():
            yield Measured(batch, done, dict(zip(names, figures, strict=True)), end=reader.vocabulary.end)
            done += len(batch)
            advance(len(batch))

    return Measurements(stimuli, measured(), names, warnings=reader.warnings)
