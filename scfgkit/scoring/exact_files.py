"""The prediction file of a grammar itself, or of a reader who forgets."""

import tempfile
from collections.abc import Iterator
from typing import TYPE_CHECKING

from scfgkit.corpora.prediction_table import corpus_for
from scfgkit.corpora.predictions import Predictions, write_predictions
from scfgkit.grammar.grammar import Grammar, build_of
from scfgkit.plumbing.files import FilePath
from scfgkit.plumbing.progress import progress
from scfgkit.scoring.unknown_words import noting_unknown_words

if TYPE_CHECKING:
    from scfgkit.memory.reader import Reader


def write_exact_rows(
    model: "Grammar | Reader", corpus: FilePath, output: FilePath, encoding: str, masked: bool, jobs: int | None
) -> None:
    """For the sentences in the file `corpus`, a batch at a time. Only a grammar's rows can be `masked`."""
    grammar = model if isinstance(model, Grammar) else model.grammar
    vocabulary = build_of(grammar).vocabulary
    # The size must be known first, and the corpus may be a pipe, which can be read only once.
    with tempfile.TemporaryFile("w+", encoding="utf-8") as copy:
        tokens = 0
        for words in vocabulary.closed(noting_unknown_words(grammar, corpus_for(output, corpus, encoding))):
            copy.write(" ".join(words) + "\n")
            tokens += len(words)
        copy.seek(0)
        texts = vocabulary.reread(copy)
        with progress("Predicting", tokens) as advance:

            def batches() -> Iterator[Predictions]:
                rows = (
                    grammar.predict_batches(texts, jobs, masked=True) if masked else model.predict_batches(texts, jobs)
                )
                for batch in rows:
                    yield batch
                    advance(len(batch.probabilities))

            write_predictions(output, grammar.vocabulary, batches(), tokens)
