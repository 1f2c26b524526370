"""Which reader who forgets a model is most like."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Protocol

from scfgkit.corpora.alignment import as_predictions
from scfgkit.corpora.prediction_shapes import in_batches
from scfgkit.corpora.predictions import Predictions
from scfgkit.corpora.sentences import Sentence, Words
from scfgkit.grammar.grammar import as_grammar, build_of
from scfgkit.grammar.protocol import Language
from scfgkit.inference.reading import check_not_one_sentence, exact_rows
from scfgkit.memory.reader import Reader, reading_engine
from scfgkit.plumbing.errors import ScfgError, check_type
from scfgkit.plumbing.files import FilePath
from scfgkit.plumbing.result_table import ResultTable
from scfgkit.scoring.scorer import Scorer

MEMORIES = (
    *(f"window={words}" for words in (0, 1, 2, 3, 4, 5, 6, 8, 10)),
    *(f"decay={rate}" for rate in (0.7, 0.4, 0.2, 0.1, 0.05, 0.02)),
)
PERFECT = "perfect"

_MEASURES = ("divergence", "cosine", "city_block")


class Predicts(Protocol):
    def predict_corpus(self, sentences: Sequence[Words], /) -> Predictions: ...


def closest_memory(
    grammar: Language,
    sentences: Iterable[Sentence],
    models: Predicts | Mapping[str, Predicts],
    memories: Sequence[FilePath] = MEMORIES,
    *,
    draws: int | None = None,
    seed: int = 0,
    extra_words: bool = False,
    advance: Callable[[int], None] = lambda sentences: None,
) -> ResultTable:
    """How far a model is from a reader of `grammar` with each of these `memories`, and from one with a perfect memory.

    `models` is one, or several by name. Each is scored on `sentences` as by `score`, which explains `extra_words`.
    `closest` marks a model's least divergence. `draws` and `seed` are as for `Reader`, and `advance` is told of
    sentences as they are done.

    >>> import scfgkit
    >>> grammar = scfgkit.load("oz")
    >>> table = closest_memory(grammar, grammar.sample(20), Reader(grammar, "window=2"), ["window=2", "window=4"])
    >>> table["memory"], table["closest"]
    (['window=2', 'window=4', 'perfect'], [True, False, False])
    """
    if isinstance(memories, str):
        raise ScfgError("expected a list of memories, not one string; write [memory]")
    grammar, named = as_grammar(grammar), models if isinstance(models, Mapping) else {"": models}
    for model in named.values():
        check_type("models", getattr(model, "predict_corpus", model), Callable, "learners or readers")
    readers = {str(memory): Reader(grammar, memory, draws=draws, seed=seed) for memory in memories}
    engines = {name: reading_engine(reader) for name, reader in (readers | {PERFECT: Reader(grammar)}).items()}
    scorers = {name: {memory: Scorer(grammar, extra_words) for memory in engines} for name in named}
    check_not_one_sentence(engines[PERFECT], sentences)
    vocabulary, done = build_of(grammar).vocabulary, 0
    for batch in in_batches(vocabulary.closed(sentences), len(vocabulary) * max(len(named), 1)):
        corpus = vocabulary.encode_verbatim(batch)
        exact_rows(engines[PERFECT], batch, corpus, None, done)  # the grammar refuses a sentence before a model can
        predictions = {name: as_predictions(model.predict_corpus(batch)) for name, model in named.items()}
        for memory, engine in engines.items():
            rows = exact_rows(engine, batch, corpus, None, done)
            for name, own in predictions.items():
                scorer = scorers[name][memory]
                scorer.take(scorer.measure(batch, rows, own, None, done))
        done += len(batch)
        advance(len(batch))
    table = []
    for name, by_memory in scorers.items():
        scores = {memory: scorer.scores() for memory, scorer in by_memory.items()}
        least = min(each.divergence for each in scores.values())
        for memory, each in scores.items():
            measures = {measure: getattr(each, measure) for measure in _MEASURES}
            is_closest = each.divergence <= least + 1e-12 < float("inf")
            row = {"memory": memory, **measures, "closest": is_closest}
            table.append({"model": name, **row} if named is models else row)
    return ResultTable.from_rows(table)
