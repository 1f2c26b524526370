"""An engine under one more condition, including a length too great for the conditioned grammar to be built."""

from collections.abc import Collection, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from scfgkit.corpora.sentences import Words
from scfgkit.inference.capabilities import Derives, Samples
from scfgkit.inference.cutting import cut_short
from scfgkit.inference.engine import Engine
from scfgkit.inference.redrawing import Redrawn, redrawn
from scfgkit.plain.condition import Condition, check_bounds, impose, word_bounds
from scfgkit.plain.scfg import Array
from scfgkit.plain.trees import TreeBuilder
from scfgkit.plumbing.errors import LimitError, ScfgError

if TYPE_CHECKING:
    from scfgkit.sampling.by_length import LengthSampler


def conditioned(engine: Samples, condition: Condition, names: Collection[str], max_rules: int) -> Samples | None:
    """None if no sentence meets the condition. `names` are the nonterminals of the source."""
    check_bounds(condition)
    if condition.kind == "cut":
        return cut_short(engine, condition.bounds[0])
    if isinstance(engine, Redrawn):
        return redrawn(engine.whole, (*engine.conditions, condition), names)
    if isinstance(engine, LengthEngine):
        if not condition.is_of_length:
            narrower = conditioned(engine.any_length, condition, names, max_rules)
            return narrower and conditioned(narrower, engine.length, names, max_rules)
        ranges = condition.bounds, engine.length.bounds
        low, high = max(low for low, _ in ranges), min((high for _, high in ranges if high is not None), default=None)
        if high is not None and high < low:
            return None
        engine, condition = engine.any_length, condition._replace(bounds=(low, high))
    if not isinstance(engine, Engine):
        return redrawn(engine, (condition,), names)
    try:
        found = impose(engine.scfg, condition, names, max_rules)
    except ScfgError as refusal:
        # The two ways draw different sentences from one seed, so the table never takes over where this one works.
        if not condition.is_of_length:
            raise
        reason = str(refusal)
    else:
        return found and Engine(found[0])
    return LengthEngine(engine, condition, reason, max_rules)


class LengthEngine(Derives):
    """It samples, and gives the probabilities of whole sentences."""

    def __init__(
        self, any_length: Engine, length: Condition, reason: str, max_rules: int, is_uniform: bool = False
    ) -> None:
        from scfgkit.plain.long_lengths import length_table

        self.any_length, self.length, self.vocabulary = any_length, length, any_length.vocabulary
        self.prints_end = any_length.prints_end
        self._reason, self._max_rules, self._is_uniform = reason, max_rules, is_uniform
        self._bounds = word_bounds(any_length.prints_end, length)
        self._drawn_from, self._table = length_table(any_length.scfg, self._bounds, max_rules, is_uniform)

    def __reduce__(self) -> Any:
        return LengthEngine, (self.any_length, self.length, self._reason, self._max_rules, self._is_uniform)

    def refusal(self, job: str, lacking: str) -> LimitError:
        return LimitError(
            f"under {self.length} sentences can be sampled, but {job} needs the conditioned grammar, "
            f"which cannot be built: {self._reason}"
        )

    @cached_property
    def sampler(self) -> "LengthSampler":
        from scfgkit.sampling.by_length import LengthSampler

        self._check_some_sentence()
        return LengthSampler(self._drawn_from, self._table, self._table.log_weights - self._log_divisors)

    @cached_property
    def _log_divisors(self) -> Array:
        """For each length of the table, what the weights of its sentences are divided by."""
        log_weights = self._table.log_weights
        if self.length.kind == "length":
            return np.full(len(log_weights), self._table.log_total)
        return np.nan_to_num(log_weights, neginf=0) + np.log(np.isfinite(log_weights).sum())

    @cached_property
    def trees(self) -> TreeBuilder:
        return TreeBuilder(self._drawn_from)

    @cached_property
    def uniform(self) -> "LengthEngine":
        if self._bounds[1] is None:
            return LengthEngine(self.any_length.uniform, self.length, self._reason, self._max_rules)
        return LengthEngine(self.any_length, self.length, self._reason, self._max_rules, is_uniform=True)

    def log_probabilities(self, sentences: Sequence[Words]) -> Array:
        if self._is_uniform:
            raise self.refusal("this", self.offers)
        self._check_some_sentence()
        (low, high), words = self._bounds, np.array([len(sentence) - 1 for sentence in sentences])
        fits = (words >= low) & (words <= (np.inf if high is None else high))
        log_divisors = self._log_divisors.take(words - self._table.lengths.start, mode="clip")
        return np.where(fits, self.any_length.log_probabilities(sentences) - log_divisors, -np.inf)

    def _check_some_sentence(self) -> None:
        if self._table.log_total == -np.inf:
            raise ScfgError(f"no sentence meets {self.length}")
