"""The outputs of the likeliest derivations of given sentences."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from scfgkit.corpora.sentences import Words
from scfgkit.inference.engine import Engine
from scfgkit.inference.reading import batches
from scfgkit.outputs.tracing import end_to_end
from scfgkit.outputs.writing import Writer


class Translation(NamedTuple):
    """One derivation of a sentence: its outputs, and its share of the sentence's probability, also as a natural log."""

    outputs: Mapping[str, Words]
    share: float
    log_share: float


def translations(
    writer: Writer, unmerged: Engine, outputs: Sequence[str], sentences: Iterable[Words], top: int
) -> Iterator[list[Translation]]:
    """For each closed sentence, the likeliest first; none for a sentence outside the language."""
    origin = unmerged.scfg.origin
    for batch in batches(sentences):
        totals = dict(zip(batch, unmerged.log_probabilities(batch).tolist(), strict=True))
        ranked = {
            words: list(islice(unmerged.parser.ranked(list(map(unmerged.vocabulary.number, words[:-1]))), top))
            for words, total in totals.items()
            if total > -math.inf
        }
        rules, bounds = end_to_end([each.rules for derivations in ranked.values() for each in derivations])
        texts = writer.words(writer.tracer.frames(origin[rules], bounds, "unmerged"), outputs)
        found: dict[Words, list[Translation]] = {}
        for words, derivations in ranked.items():
            shares = (min(each.log_probability - totals[words], 0.0) for each in derivations)
            found[words] = [Translation(dict(zip(outputs, next(texts), strict=True)), math.exp(s), s) for s in shares]
        yield from (found.get(words, []) for words in batch)
