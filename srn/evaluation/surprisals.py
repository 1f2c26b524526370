"""Any model's figures for each word of some stimuli, alone or beside a grammar's."""

import math
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np

from scfgkit import Reader, SentenceError
from scfgkit.corpora.alignment import checked_outputs
from scfgkit.corpora.prediction_shapes import in_batches
from scfgkit.corpora.sentences import Words
from scfgkit.corpora.vocabulary import Vocabulary
from scfgkit.scoring.beside_grammar import GrammarComparison
from scfgkit.scoring.region_tables import Measured
from scfgkit.scoring.stimuli import Stimuli
from srn.models.protocol import Learner, TextModel

FIGURES = ("surprisal", "entropy")


def check_words(vocabulary: Vocabulary, words: Words, where: str, advice: str = "") -> None:
    for position, word in enumerate(words):
        if word not in vocabulary:
            hint = vocabulary.hint(words, position)
            fault = f"{where}: `{word}` is not in the learner's vocabulary" + (hint and f"; {hint}")
            raise SentenceError(fault + (advice and f"\n{advice}"))


def _rows_afresh(learner: Learner, texts: Sequence[Words]) -> tuple[tuple[str, ...], np.ndarray]:
    """The columns, and a row that sums to 1 before each word. A text goes alone, since a context may run on."""
    vocabulary, columns = Vocabulary(learner.vocabulary), tuple(learner.vocabulary)
    rows: dict[Words, np.ndarray] = {}
    for words in dict.fromkeys(texts):
        sentences = list(vocabulary.closed([words]))
        predictions = learner.predict_corpus(sentences)
        rows[words], columns = checked_outputs(sentences, predictions)[: len(words)], predictions.vocabulary
    outputs = np.concatenate([rows[words] for words in texts])
    return columns, outputs / outputs.sum(axis=1, keepdims=True)


def _bits(columns: Sequence[str], rows: np.ndarray, texts: Sequence[Words]) -> np.ndarray:
    tokens = Vocabulary(columns).encode_verbatim(texts).tokens
    with np.errstate(divide="ignore"):
        return np.abs(np.log2(rows[np.arange(len(rows)), tokens]))


def _entropies(rows: np.ndarray) -> np.ndarray:
    from scipy.special import entr  # `srn eval` imports this module, and needs no SciPy

    return entr(rows).sum(axis=1) / math.log(2)


def surprisals_of(model: Any, texts: Sequence[Words], from_grammar: bool) -> np.ndarray:
    """In bits, for each word of each text, and for no end marker beyond them. A learner must know the words."""

    def of_batch(batch: list[Words]) -> np.ndarray:
        if isinstance(model, TextModel):
            return model.read(batch, from_grammar)[0]
        if isinstance(model, Reader):
            return model.measure(batch)[0]["surprisal"]
        return _bits(*_rows_afresh(model, batch), batch)

    return np.concatenate(list(map(of_batch, in_batches(texts, len(model.vocabulary)))))


def measured(model: Any, name: str, stimuli: Stimuli, comparison: GrammarComparison | None) -> Iterator[Measured]:
    """`FIGURES`, and those of the `comparison` if there is one, for stimuli closed by any end marker."""
    vocabulary, done = Vocabulary(model.vocabulary), 0
    names = FIGURES + comparison.names if comparison else FIGURES
    if comparison:
        comparison.columns(model.vocabulary)
    for batch in stimuli.batches(lambda texts: in_batches(texts, len(vocabulary))):
        texts = [stimulus.words for stimulus in batch]
        if isinstance(model, TextModel):
            texts = list(vocabulary.closed(texts)) if comparison else texts
            if comparison:
                predictions = model.predict_corpus(texts)
                columns, rows = predictions.vocabulary, predictions.probabilities
            figures = list(model.read(texts, stimuli.from_grammar, quietly=bool(comparison)))
        elif isinstance(model, Reader):
            own, rows = model.measure(texts, rows=bool(comparison))
            columns, figures = model.vocabulary, [own[name] for name in FIGURES]
        else:
            if not set(chain.from_iterable(texts)) <= vocabulary.numbers.keys():
                for stimulus in batch:
                    check_words(vocabulary, stimulus.words, stimulus.where)
            columns, rows = _rows_afresh(model, texts)
            figures = [_bits(columns, rows, texts), _entropies(rows)]
        if comparison:
            figures += comparison.figures(batch, columns, rows)
        yield Measured(batch, done, dict(zip(names, figures, strict=True)), name, "".join(vocabulary.words[-1:]))
        done += len(batch)
