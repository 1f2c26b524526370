"""Any learner's predictions, for one prefix or for a file of sentences."""

import tempfile
from collections.abc import Callable, Iterable, Iterator

from scfgkit import Grammar, Predictions, Reader, ScfgError
from scfgkit.corpora.alignment import checked_outputs
from scfgkit.corpora.prediction_shapes import in_batches
from scfgkit.corpora.prediction_table import corpus_for
from scfgkit.corpora.predictions import OTHER_WORDS, write_predictions
from scfgkit.corpora.sentences import Sentence, Unfinished, Words, in_line, split
from scfgkit.corpora.vocabulary import Vocabulary
from scfgkit.plumbing.errors import whole_number
from scfgkit.plumbing.files import FilePath
from srn.models.protocol import Learner, TextModel


def next_word(learner: Learner, prefix: Sentence) -> dict[str, float]:
    """The learner's output for each word, after `prefix`."""
    vocabulary = Vocabulary(learner.vocabulary)
    sentences = list(vocabulary.closed([(*split(prefix), vocabulary.end)]))
    vocabulary.encode_for_learner(sentences)
    predictions = learner.predict_corpus(sentences)
    row = checked_outputs(sentences, predictions)[-1]
    return dict(zip(predictions.vocabulary, row.tolist(), strict=True))


def predict_next(
    model: Learner | TextModel | Grammar | Reader, prefix: Sentence = "", top: int = 40
) -> dict[str, float]:
    """Any `model`'s output for each word after the `prefix`, largest first.

    A pretrained model also gives `<other words>`, last; if it has no vocabulary, the words are its `top` likeliest.

    >>> import srn
    >>> srn.predict_next(srn.PrefixModel(["a", "b", "."]).fit(["a b"]), "a")
    {'b': 1.0, 'a': 0.0, '.': 0.0}
    """
    if isinstance(model, Grammar | Reader):
        return dict(model.predict(prefix))
    row = model.predict(" ".join(split(prefix)), top) if isinstance(model, TextModel) else next_word(model, prefix)
    return dict(sorted(row.items(), key=lambda item: (item[0] == OTHER_WORDS, -item[1])))


def _as_written(sentence: Words) -> str:
    line, start = in_line(sentence)
    return " ".join(sentence) + ("\n" if type(sentence) is Unfinished or start + len(sentence) == len(line) else " ")


def predict_file(
    learner: Learner | TextModel | Grammar | Reader,
    path: FilePath,
    output: FilePath,
    encoding: str = "utf-8",
    advance: Callable[[int], None] = lambda sentences: None,
    *,
    cut: int | None = None,
) -> None:
    """Write the `learner`'s rows for the sentences at `path`, in that `encoding`, to `output`, a .npz or .tsv file.

    It goes a batch at a time, and tells `advance` how many sentences each had. Each text stops after `cut` words.

    >>> import pathlib, scfgkit, srn, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = pathlib.Path(folder, "test.txt").write_text("a a")
    ...     srn.predict_file(srn.NGram(["a", "."]), f"{folder}/test.txt", f"{folder}/rows.npz")
    ...     scfgkit.load_predictions(f"{folder}/rows.npz").probabilities.shape
    (3, 2)
    """
    vocabulary, grammar = Vocabulary(learner.vocabulary), learner.grammar if isinstance(learner, Reader) else learner
    cutting = vocabulary.cutting(None if cut is None else whole_number("cut", cut, 1))

    def stopped(texts: Iterable[Words]) -> Iterable[Words]:
        texts = grammar.closed(texts) if isinstance(grammar, Grammar) else texts  # it may have a cut of its own
        return cutting.closed(texts) if cut else texts

    # The tokens must be counted first, and a pipe can be read only once.
    with tempfile.TemporaryFile("w+", encoding="utf-8") as spool:
        tokens = sentences = 0
        for batch in in_batches(vocabulary.closed(corpus_for(output, path, encoding)), len(vocabulary)):
            tokens += len(vocabulary.encode_for_learner(stopped(batch), sentences).tokens)
            sentences += len(batch)
            spool.writelines(map(_as_written, batch))
        if not sentences:
            raise ScfgError(f"{path} holds no sentences")
        spool.seek(0)

        def batches() -> Iterator[Predictions]:
            for batch in in_batches(stopped(vocabulary.reread(spool)), len(vocabulary)):
                yield learner.predict_corpus(batch)
                advance(len(batch))

        columns = (*vocabulary.words, *([OTHER_WORDS] if isinstance(learner, TextModel) else []))
        write_predictions(output, columns, batches(), tokens)
