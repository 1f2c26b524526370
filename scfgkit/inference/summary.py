"""The figures that describe a grammar: all exact but the entropy."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from scfgkit.inference.engine import Engine
from scfgkit.plain.scfg import Array
from scfgkit.plumbing.errors import LimitError

_SENTENCES = 4000
_SENTENCES_TO_FIND_AMBIGUITY = 400
_FEWEST_SENTENCES = 30
_TOKENS = 50_000
_CHART_STEPS = 100_000_000


@dataclass(frozen=True)
class Statistics:
    """A figure that has no finite value is `math.inf`."""

    words: int
    nonterminals: int
    rules: int
    mean_length: float
    # Probability by length, up to where little is left, and the probability of all longer sentences.
    lengths: dict[int, float]
    longer: float
    # Expected occurrences in a sentence, of each word and of each nonterminal of the source.
    word_frequencies: dict[str, float]
    nonterminal_uses: dict[str, float]
    # Bits per token, end markers included, estimated from a sample; None where that is impossible or too slow.
    entropy: float | None
    entropy_standard_error: float | None


def describe(engine: Engine, names: Iterable[str], with_entropy: bool = True) -> Statistics:
    from scfgkit.plain.lengths import length_distribution

    scfg, branching = engine.scfg, engine.branching
    lengths = length_distribution(scfg)
    entropy, error = (with_entropy and _entropy(engine)) or (None, None)
    longer = 1 - math.fsum(lengths)
    return Statistics(
        words=len(scfg.vocabulary),
        nonterminals=scfg.size,
        rules=len(scfg.probability),
        mean_length=branching.mean_length,
        lengths={length + scfg.prints_end: min(p, 1.0) for length, p in enumerate(lengths.tolist()) if p > 0},
        longer=longer if longer > 1e-12 else 0.0,
        word_frequencies=dict(zip(scfg.vocabulary, branching.word_counts.tolist(), strict=True)),
        nonterminal_uses=expected_uses(engine, names),
        entropy=entropy,
        entropy_standard_error=error,
    )


def expected_uses(engine: Engine, names: Iterable[str]) -> dict[str, float]:
    uses: defaultdict[str, float] = defaultdict(float)
    by_label = np.bincount(engine.scfg.label_ids, engine.branching.uses).tolist()
    for label, expected in zip(engine.scfg.labels, by_label, strict=False):
        uses[label.source] += expected
    return {name: uses[name] for name in names}


def _entropy(engine: Engine) -> tuple[float, float] | None:
    """Bits a token, and the standard error of that."""
    if math.isinf(mean_length := engine.branching.mean_length):
        return None
    count = int(np.clip(_TOKENS / (mean_length + 1), _FEWEST_SENTENCES, _SENTENCES))
    if mean_length * count > 10 * _TOKENS:
        return None
    try:
        return _of_derivations(engine, min(count, _SENTENCES_TO_FIND_AMBIGUITY)) or _of_rows(engine, count)
    except LimitError:
        return None


def _of_derivations(engine: Engine, count: int) -> tuple[float, float] | None:
    """The entropy of derivations is exact, and is that of sentences unless some have two. None if a sampled one has.

    The error is what would be lost if one more sentence had owed all its information to ambiguity.
    """
    scfg, branching = engine.scfg, engine.branching
    tokens, offsets = _affordable_sample(engine, count)
    count, log_rules = len(offsets) - 1, np.log(scfg.probability)
    of_sentences = np.add.reduceat(engine.predictor.read(tokens, offsets, jobs=1).log_probabilities, offsets[:-1])
    of_derivations = [log_rules[rules].sum() for rules in engine.sampler.derivations(count, 0)]
    if not np.allclose(of_sentences, of_derivations, rtol=1e-9, atol=1e-9):
        return None
    bits = abs(np.sum(branching.uses[scfg.heads] * scfg.probability * log_rules)) / math.log(2)
    rate = float(bits / branching.word_counts.sum())
    return rate, rate / (count + 1)


def _of_rows(engine: Engine, count: int) -> tuple[float, float]:
    """The mean entropy of the exact rows along sampled sentences, with the standard error of that ratio."""
    tokens, offsets = _affordable_sample(engine, count)
    entropies = engine.predictor.read(tokens, offsets, entropies=True, jobs=1).entropies
    bits, lengths = np.add.reduceat(entropies, offsets[:-1]) / math.log(2), np.diff(offsets)
    rate = bits.sum() / lengths.sum()
    return float(rate), float(np.std(bits - rate * lengths, ddof=1) / math.sqrt(len(bits)) / lengths.mean())


def _affordable_sample(engine: Engine, count: int) -> tuple[Array, Array]:
    """The longest sentence shows what the chart costs here, and so how many sentences a moment allows."""
    closing = () if engine.scfg.prints_end else (engine.vocabulary.end,)
    sentences = [sentence + closing for sentence in engine.sampler.sentences(count, 0)]
    longest = max(sentences, key=len)
    steps = engine.predictor.work(engine.vocabulary.encode_verbatim([longest])[0], 3 * _CHART_STEPS)
    if steps is None:
        raise LimitError("the sentences are too long to estimate their entropy")
    costs = np.cumsum([steps * (len(sentence) / len(longest)) ** 2 for sentence in sentences])
    return engine.vocabulary.encode_verbatim(sentences[: max(_FEWEST_SENTENCES, int(np.sum(costs <= _CHART_STEPS)))])
