"""Any learner's predictions, for one prefix or for a file of sentences."""

import tempfile
from collections.abc import Callable, Iterator

from scfgkit.corpora.prediction_table import corpus_for
from scfgkit.corpora.predictions import Predictions, write_predictions
from scfgkit.corpora.sentences import Sentence, Words, in_line, split
from scfgkit.corpora.vocabulary import Vocabulary
from scfgkit.plumbing.errors import ScfgError
from scfgkit.plumbing.files import FilePath
from scfgkit.scoring.alignment import checked_outputs
from scfgkit.scoring.scorer import OTHER_WORDS, in_batches
from srn.models.protocol import Learner, TextModel


def next_word(learner: Learner, prefix: Sentence) -> dict[str, float]:
    """The learner's output for each word, after `prefix`."""
    vocabulary = Vocabulary(learner.vocabulary)
    sentences = list(vocabulary.closed([(*split(prefix), vocabulary.end)]))
    vocabulary.encode_for_learner(sentences)
    predictions = learner.predict_corpus(sentences)
    row = checked_outputs(sentences, predictions)[-1]
    return dict(zip(predictions.vocabulary, row.tolist(), strict=True))


def _as_written(sentence: Words) -> str:
    line, start = in_line(sentence)
    return " ".join(sentence) + ("\n" if start + len(sentence) == len(line) else " ")


def predict_file(
    learner: Learner, path: FilePath, encoding: str, output: FilePath, advance: Callable[[int], None]
) -> None:
    """Write the prediction file for a file of sentences, a batch at a time."""
    vocabulary = Vocabulary(learner.vocabulary)
    # The tokens must be counted first, and a pipe can be read only once.
    with tempfile.TemporaryFile("w+", encoding="utf-8") as spool:
        tokens = sentences = 0
        for batch in in_batches(vocabulary.closed(corpus_for(output, path, encoding)), len(vocabulary)):
            tokens += len(vocabulary.encode_for_learner(batch, sentences).tokens)
            sentences += len(batch)
            spool.writelines(map(_as_written, batch))
        if not sentences:
            raise ScfgError(f"{path} holds no sentences")
        spool.seek(0)

        def batches() -> Iterator[Predictions]:
            for batch in in_batches(vocabulary.closed(spool), len(vocabulary)):
                yield learner.predict_corpus(batch)
                advance(len(batch))

        columns = (*vocabulary.words, *[OTHER_WORDS] * isinstance(learner, TextModel))
        write_predictions(output, columns, batches(), tokens)
