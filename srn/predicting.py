"""Any learner's predictions, for one prefix or for a file of sentences."""

import tempfile
from collections.abc import Callable, Iterator

from scfgkit.errors import ScfgError
from scfgkit.evaluation.metrics import checked_outputs, in_batches
from scfgkit.files import FilePath
from scfgkit.formats.corpus import Sentence, closed, read_sentences, split
from scfgkit.formats.predictions import Predictions, write_predictions
from srn.protocol import Learner, encode


def next_word(learner: Learner, prefix: Sentence) -> dict[str, float]:
    """The learner's output for each word, after `prefix`."""
    end = learner.vocabulary[-1]
    sentences = list(closed([(*split(prefix), end)], end))
    encode(sentences, learner.vocabulary)
    predictions = learner.predict_corpus(sentences)
    row = checked_outputs(sentences, predictions)[-1]
    return dict(zip(predictions.vocabulary, row.tolist(), strict=True))


def predict_file(
    learner: Learner, path: FilePath, encoding: str, output: FilePath, advance: Callable[[int], None]
) -> None:
    """Write the prediction file for a file of sentences, a batch at a time."""
    vocabulary = tuple(learner.vocabulary)
    # The tokens must be counted first, and a pipe can be read only once.
    with tempfile.TemporaryFile("w+", encoding="utf-8") as spool:
        tokens = sentences = 0
        for batch in in_batches(closed(read_sentences(path, encoding), vocabulary[-1]), len(vocabulary)):
            tokens += len(encode(batch, vocabulary, sentences).tokens)
            sentences += len(batch)
            spool.writelines(" ".join(words) + "\n" for words in batch)
        if not sentences:
            raise ScfgError(f"{path} holds no sentences")
        spool.seek(0)

        def batches() -> Iterator[Predictions]:
            for batch in in_batches(map(split, spool), len(vocabulary)):
                yield learner.predict_corpus(batch)
                advance(len(batch))

        write_predictions(output, vocabulary, batches(), tokens)
