"""Drawing text from any model."""

import math
from collections.abc import Callable, Iterator, Sequence
from numbers import Real
from typing import Any

import numpy as np

from scfgkit import Reader, ScfgError, Unfinished
from scfgkit.corpora.alignment import checked_outputs
from scfgkit.corpora.prediction_shapes import in_batches
from scfgkit.corpora.sentences import Sentence, Words, split
from scfgkit.corpora.vocabulary import Vocabulary
from scfgkit.plumbing.errors import whole_number
from scfgkit.scoring.exact_surprisals import shorter_cut
from srn.evaluation.opening import Model, opened
from srn.evaluation.surprisals import check_words
from srn.models.protocol import TextModel

_UNPRINTED_END = "</s>"
_TEXTS_AT_ONCE = 4096

# Given the number of a text and the logs of some weights, it gives the place of one.
_Draw = Callable[[int, np.ndarray], int]


def sample(
    model: Model,
    n: int = 10,
    seed: int = 0,
    *,
    temperature: float = 1.0,
    prefix: Sentence = "",
    max_words: int = 100,
    cut: int | None = None,
    advance: Callable[[int], None] = lambda texts: None,
) -> list[tuple[str, ...]]:
    """`n` sentences that a `model` writes, in the form of `Grammar.sample`. With one `seed`, a larger `n` adds to them.

    The model is a learner, a pretrained model, a grammar or reader, a model file or "hf:NAME". Each probability is
    raised to the power 1 / `temperature`; at 0 the likeliest is taken. Each sentence begins with the `prefix`, but
    what comes before an end marker in that is only context. One that has not ended after `max_words` more words, or
    when the model's window is full, is `Unfinished`; and so is one that reaches the `cut`, as in `Grammar.given`.
    `advance` is told of texts as they are done.

    >>> learner = srn.PrefixModel(["cats", "dogs", "run", "."]).fit(["cats run", "dogs run"])
    >>> srn.sample(learner, 1, prefix="dogs")
    [('dogs', 'run', '.')]
    """
    n, seed = whole_number("n", n), whole_number("seed", seed, most=math.inf)
    most, before = whole_number("max_words", max_words, 1), split(prefix)
    if isinstance(temperature, bool) or not isinstance(temperature, Real) or not 0 <= temperature < math.inf:
        raise ScfgError(f"`temperature` must be a number, 0 or more, not {temperature!r}")
    model = opened(model)
    end = model.vocabulary[-1] if model.vocabulary else None
    begun = before[max((at for at, word in enumerate(before, 1) if word == end), default=0) :]
    if (settings := getattr(model, "settings", {})).get("positions") == "learned" and "max_length" in settings:
        most = min(most, max(settings["max_length"] - len(begun) - 1, 0))
    cut = shorter_cut(cut, model.grammar if isinstance(model, Reader) else None)
    if cut and (most := min(most, cut - len(begun))) < 0:
        raise ScfgError(f"the prefix has {len(begun):,} words, and so runs past --cut {cut}")
    texts: list[Words] = []
    for first in range(0, n, _TEXTS_AT_ONCE):
        numbers = range(first, min(first + _TEXTS_AT_ONCE, n))
        write = _by_tokens if isinstance(model, TextModel) else _by_words
        for rest in write(model, end, before, len(numbers), most, _drawing(seed, numbers, temperature), advance):
            words = (*begun, *(rest[:-1] if rest[-1:] == (_UNPRINTED_END,) and type(rest) is tuple else rest))
            is_cut = cut is not None and len(begun) + len(rest) > cut
            texts.append(Unfinished(words[:cut]) if is_cut or type(rest) is Unfinished else words)
    return texts


def _drawing(seed: int, numbers: range, temperature: float) -> _Draw:
    streams = [np.random.default_rng([seed, number]) for number in numbers]

    def draw(text: int, logs: np.ndarray) -> int:
        if not temperature:
            return int(logs.argmax())
        with np.errstate(over="ignore"):
            totals = np.exp((logs.astype(np.float64) - logs.max()) / temperature).cumsum()
        return int(totals.searchsorted(streams[text].random() * totals[-1], side="right"))

    return draw


def _by_tokens(model: Any, end: str | None, prefix: Words, *rest: Any) -> list[Words]:
    from srn.pretrained.causal import Pretrained, reader_of
    from srn.pretrained.writing import drawn_texts

    if not isinstance(model, Pretrained):
        raise ScfgError(f"{model!r:.80} does not predict the next word, so it cannot write")
    return drawn_texts(reader_of(model, ([prefix] if prefix else [])), end, prefix, *rest)


def _by_words(
    model: Any, end: str | None, prefix: Words, count: int, most: int, draw: _Draw, advance: Callable[[int], None]
) -> list[Words]:
    """Texts that begin alike share a row."""
    if not isinstance(model, Reader):
        check_words(Vocabulary(model.vocabulary), prefix, "the prefix")
    texts: list[Words] = [()] * count
    going: dict[Words, list[int]] = {(): list(range(count))}
    while going:
        longer: dict[Words, list[int]] = {}
        rows = _next_rows(model, [prefix + words for words in going])
        for (words, numbers), (columns, row) in zip(going.items(), rows, strict=True):
            with np.errstate(divide="ignore"):
                logs = np.log(row)
            for number in numbers:
                word = columns[draw(number, logs)]
                if word == end or len(words) == most:
                    texts[number] = (*words, word) if word == end else Unfinished(words)
                    advance(1)
                else:
                    longer.setdefault((*words, word), []).append(number)
        going = longer
    return texts


def _next_rows(model: Any, prefixes: list[Words]) -> Iterator[tuple[Sequence[str], np.ndarray]]:
    if isinstance(model, Reader):
        yield from ((list(row), np.array(list(row.values()))) for row in map(model.predict, prefixes))
        return
    vocabulary = Vocabulary(model.vocabulary)
    lines = [(*words, vocabulary.end) for words in prefixes]
    # Unless the learner says otherwise, its context may run on from one sentence to the next.
    together = getattr(model, "reads_afresh", False)
    for batch in in_batches(lines, len(vocabulary)) if together else ([line] for line in lines):
        sentences = list(vocabulary.closed(batch))
        predictions = model.predict_corpus(sentences)
        rows = checked_outputs(sentences, predictions)[np.cumsum(list(map(len, batch))) - 1]
        yield from ((predictions.vocabulary, row) for row in rows)
