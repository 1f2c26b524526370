"""The weights of a source's alternatives by maximum likelihood, each tied across all its expansions.

Inside and outside weights give the expected count of each choice. A few steps of EM settle most grammars, and L-BFGS
on the exact gradient the rest. Each step compiles the source again, so what is fitted is what the file will mean.
"""

import math
import numbers
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy import optimize

from scfgkit.corpora.sentences import Sentence, Words
from scfgkit.experiments.choices import LEAST_WEIGHT, Choices
from scfgkit.experiments.evidence import Evidence
from scfgkit.experiments.written_weights import WrittenWeights, decimals, rewritten
from scfgkit.grammar.build import Build
from scfgkit.grammar.grammar import Grammar, build_of
from scfgkit.inference.counts import RuleCounter
from scfgkit.plain.condition import Condition
from scfgkit.plain.mean_matrix import MeanMatrix
from scfgkit.plain.scfg import Array, sums
from scfgkit.plumbing.errors import Replacement, ScfgError, check_type, listing, whole_number

_EM_STEPS = 5
# The steepest slope of the log likelihood, for each standard error of a weight: to aim for, and to be content with.
_LEVEL, _NEARLY_LEVEL = 1e-6, 1e-3
_NEGLIGIBLE = 1e-7


@dataclass(frozen=True)
class FittedWeights:
    """`weights` has those of each head that was fitted, in the order of its alternatives.

    `passed_over` says why each other head with a choice was not. The rest is as in `Fit`.
    """

    weights: dict[str, tuple[float, ...]]
    passed_over: dict[str, str]
    converged: bool
    log_likelihood: float
    sentences: int
    outside: dict[int, Words] = field(repr=False)
    grammar: Grammar = field(repr=False)
    _edits: tuple[Replacement, ...] = field(repr=False)

    def rewrite(self, text: str) -> str:
        """The `text` of the grammar's file, with the fitted numbers in place of its own.

        >>> text = 'S -> "a" [0.5] | "b" [0.5]'
        >>> scfgkit.fit_weights(scfgkit.loads(text), ["a", "b", "b", "b"]).rewrite(text)
        'S -> "a" [0.25] | "b" [0.75]'
        """
        check_type("text", text, str, "the text of the grammar's file")
        return rewritten(text, self._edits)


def fit_weights(
    grammar: Grammar,
    sentences: Iterable[Sentence],
    *,
    pseudocount: float = 0,
    passes: int = 300,
    jobs: int | None = None,
    on_pass: Callable[[int], None] | None = None,
) -> FittedWeights:
    """The weights of the `grammar` that make the `sentences` likeliest.

    Each alternative counts as chosen `pseudocount` more times. The search climbs from the written weights, in `passes`
    steps at most, with so many `jobs`. `on_pass` is given 1 for each step.

    >>> g = scfgkit.loads('S -> "a" S [0.25] | "b"')
    >>> [round(weight, 3) for weight in scfgkit.fit_weights(g, ["a a a b"]).weights["S"]]
    [0.75, 0.25]
    """
    if not (isinstance(pseudocount, numbers.Real) and 0 <= float(pseudocount) < 1e15):
        raise ScfgError(f"`pseudocount` must be a number from 0 to 1e15, not {pseudocount!r}")
    build = build_of(grammar)
    written = WrittenWeights(build.source)
    if all(len(slots) < 2 for slots in written.of_head.values()):
        why = "; ".join(reasons_in_words(written.passed_over)) or "no head has two alternatives"
        raise ScfgError(f"{build.source.file} has no weight to fit: {why}")
    build.check_not_lazy("fitting weights")
    evidence = Evidence(build.engine, sentences, jobs)
    search = _Search(build, written, evidence, float(pseudocount), whole_number("passes", passes, 1), jobs, on_pass)
    with suppress(_OutOfPasses):
        search.climb()
        search.break_ties()
    weights, edits = _as_written(written, search.best.weights.tolist(), search.is_informed)
    final = search.build_with(weights).under(build.conditions)
    unseen = [head for head, slots in written.of_head.items() if len(slots) > 1 and not search.is_informed[slots].any()]
    return FittedWeights(
        {head: tuple(weights[slot] for slot in written.of_head[head]) for head in search.heads},
        written.passed_over | dict.fromkeys(unseen, "the corpus shows no choice"),
        search.slope(search.best) < _NEARLY_LEVEL,
        evidence.total(evidence.log_probabilities(final.engine)),
        evidence.count,
        evidence.outside,
        Grammar(final),
        tuple(edits),
    )


def _as_written(
    written: WrittenWeights, weights: list[float], is_informed: Array
) -> tuple[list[float], list[Replacement]]:
    """The weights as they are rounded in the file, and the changes to it."""
    rounded, edits = list(weights), []
    for slots in written.of_head.values():
        own, informed = weights[slots.start : slots.stop], is_informed[slots]
        # An alternative that is switched off keeps its number, and so the others keep their sum.
        total = math.fsum(own) if informed.any() and not np.any(~informed & (np.array(own) > 0)) else 1
        for slot, text in zip(slots, decimals([weight / total for weight in own]), strict=True):
            place = written.slots[slot].place
            if is_informed[slot] or (not place.width and (informed.any() or written.weighs_every_rule)):
                rounded[slot] = float(text)
                edits.append(Replacement(place, text))
    return rounded, edits


def reasons_in_words(passed_over: dict[str, str]) -> list[str]:
    heads: dict[str, list[str]] = {}
    for head, reason in passed_over.items():
        heads.setdefault(reason, []).append(head)
    return [f"for {listing(names, 6)}, {reason}" for reason, names in heads.items()]


class _OutOfPasses(Exception):
    pass


class _Point(NamedTuple):
    weights: Array
    height: float  # the log likelihood, with that of the pseudocounts
    choices: Choices
    gradient: Array  # by the log of each weight


class _Search:
    def __init__(
        self,
        build: Build,
        written: WrittenWeights,
        evidence: Evidence,
        pseudocount: float,
        passes: int,
        jobs: int | None,
        on_pass: Callable[[int], None] | None,
    ) -> None:
        self._build, self._written, self._evidence, self._pseudocount = build, written, evidence, pseudocount
        self._passes_left, self._jobs, self._on_pass = passes, jobs, on_pass
        self._head_of = np.repeat(np.arange(len(written.of_head)), list(map(len, written.of_head.values())))
        self._counters: dict[tuple[str, ...], RuleCounter] = {}
        self._conditions = _given_the_lengths(build, evidence)
        plain = build.unconditioned()
        self.best = self._measured(plain, self._own_weights(plain))._replace(height=-math.inf)
        self.is_informed = self.best.choices.exposure(self.best.weights) > 0
        self.heads = [head for head, slots in written.of_head.items() if self.is_informed[slots].any()]

    def _own_weights(self, build: Build) -> Array:
        """Switches can make an unwritten weight differ between contexts. It is taken beside its first written rival."""
        slots, rules, slot_of = self._written.slots, build.provenance.unmerged, self._slot_of_rules(build)
        weights = np.array([slot.weight for slot in slots])
        chosen = np.flatnonzero(slot_of >= 0)[::-1]
        entries = list(zip(rules.heads[chosen].tolist(), slot_of[chosen], rules.probability[chosen], strict=True))
        scale = {context: weights[slot] / share for context, slot, share in entries if slots[slot].place.width}
        for context, slot, share in entries:
            if context in scale and not slots[slot].place.width:
                weights[slot] = share * scale[context]
        return weights

    def _slot_of_rules(self, build: Build) -> Array:
        number, choices = self._written.number, build.provenance.choices
        return np.array([number(each.alternative) if each.chooses_alternative else -1 for each in choices])

    def build_with(self, weights: list[float]) -> Build:
        return Build.of_source(self._written.source_with(weights, self.heads), self._build.settings)

    def climb(self) -> None:
        if self._build.conditions or not self._takes_em_step():
            self._try(self.best.weights, must_load=True)
        else:
            for _ in range(_EM_STEPS):
                if self.slope(self.best) < _LEVEL or not self._takes_em_step():
                    break
        while self.slope(self.best) > _LEVEL:
            before = self.best.height
            self._follow_gradient()
            if self.best.height < before + 1e-9:
                break
        self._drop_negligible()

    def break_ties(self) -> None:
        """Equal weights may hold the search at a saddle, where two readings explain the corpus alike."""
        before = self.best
        slots = np.flatnonzero(self.is_informed & (before.weights > 0))
        heads = self._head_of[slots]
        if len(set(zip(heads.tolist(), before.weights[slots].round(9).tolist(), strict=True))) == len(slots):
            return
        weights = before.weights.copy()
        weights[slots] *= np.random.default_rng(0).uniform(0.8, 1.25, len(slots))
        weights[slots] *= np.bincount(heads, before.weights[slots])[heads] / np.bincount(heads, weights[slots])[heads]
        try:
            if point := self._try(weights):
                self.best = point
                self.climb()
        finally:
            if self.best.height < before.height + _NEGLIGIBLE * (1 + abs(before.height) * 1e-3):
                self.best = before

    def slope(self, point: _Point) -> float:
        information = point.weights * point.choices.exposure(point.weights)
        return float(np.max(np.abs(point.gradient[information > 0]) / np.sqrt(information[information > 0]), initial=0))

    def _takes_em_step(self) -> bool:
        before = self.best
        self._try(before.choices.best_weights(before.weights, self._head_of))
        return self.best is not before

    def _follow_gradient(self) -> None:
        """In the square roots of the weights: there all are known about as well, and 0 is no edge."""
        start = self.best
        exposure = start.choices.exposure(start.weights)
        free = np.flatnonzero(exposure > 0)
        heads, scale = self._head_of[free], 2 * np.sqrt(exposure[free])
        total = np.bincount(heads, start.weights[free])[heads]

        def depth(roots: Array) -> tuple[float, Array]:
            least = scale * np.sqrt(total) * LEAST_WEIGHT
            roots = np.where(np.abs(roots) < least, least, roots)
            weights = start.weights.copy()
            weights[free] = (roots / scale) ** 2
            weights[free] *= total / np.bincount(heads, weights[free])[heads]
            point = start if np.allclose(weights, start.weights, rtol=1e-12, atol=0) else self._try(weights)
            if point is None:  # past an edge; any point lower than the start sends the line search back
                return 1.0, np.zeros(len(free))
            return start.height - point.height, -2 * point.gradient[free] / roots

        options = {"gtol": _LEVEL / 2, "ftol": 1e-15, "maxcor": 30}
        optimize.minimize(depth, scale * np.sqrt(start.weights[free]), jac=True, method="L-BFGS-B", options=options)

    def _drop_negligible(self) -> None:
        """The climb only comes near to a weight of 0."""
        before, choices = self.best, self.best.choices
        is_unused = sums(choices.slot, choices.counts, len(before.weights)) < _NEGLIGIBLE
        is_light = before.weights < _NEGLIGIBLE * np.bincount(self._head_of, before.weights)[self._head_of]
        if (dropped := self.is_informed & is_unused & is_light & (before.weights > 0)).any():
            point = self._try(np.where(dropped, 0, before.weights))
            self.best = point if point and point.height > before.height - _NEGLIGIBLE else before

    def _try(self, weights: Array, must_load: bool = False) -> _Point | None:
        """None if the grammar does not load with these, or loses a sentence."""
        if not self._passes_left:
            raise _OutOfPasses
        self._passes_left -= 1
        try:
            point = self._measured(self.build_with(weights.tolist()), weights)
        except ScfgError:
            if must_load:
                raise
            return None
        self.best = max(self.best, point, key=lambda each: each.height)
        return point if point.height > -math.inf else None

    def _measured(self, build: Build, weights: Array) -> _Point:
        engine, evidence = build.unmerged.under(self._conditions).engine, self._evidence
        scfg, source_rules = engine.scfg, build.provenance.unmerged
        if scfg.vocabulary not in self._counters:
            numbered = engine.vocabulary.encode_verbatim(evidence.sentences).sentences()
            self._counters = {scfg.vocabulary: RuleCounter(numbered, evidence.repeats)}
        uses, log_probabilities = self._counters[scfg.vocabulary].count(scfg, self._jobs)
        if self._on_pass:
            self._on_pass(1)
        slot = self._slot_of_rules(build)
        rules = np.flatnonzero(slot >= 0)

        def of_choices(uses: Array) -> Choices:
            counts = np.bincount(scfg.origin + 1, uses, len(slot) + 1)[1:][rules]
            if not np.isfinite(counts).all():
                raise ScfgError(
                    "the fit cannot start from the written weights, under which a derivation has no finite mean size; "
                    "write some that make recursion less likely"
                )
            return Choices(source_rules.heads[rules], slot[rules], counts)

        choices, height = of_choices(uses), evidence.total(log_probabilities)
        weights = weights.copy()
        weights[choices.slot[weights[choices.slot] == 0]] = 1 / len(weights)
        if self._pseudocount:
            # One more context for each head, in which all its alternatives are open.
            open_slots = np.unique(choices.slot)
            prior = Choices(
                source_rules.size + self._head_of[open_slots], open_slots, np.full(len(open_slots), self._pseudocount)
            )
            height += prior.counts @ np.log(weights[open_slots] / prior.of_context(weights[open_slots]))
            choices = Choices(*map(np.append, choices, prior))
        gradient = choices.gradient(weights)
        if self._build.conditions or (build.settings.finite and MeanMatrix(source_rules).supercritical.any()):
            # The sentences were drawn given a condition, whose probability the weights change too.
            expected = evidence.count * engine.branching.uses
            if any(each.kind == "even-lengths" for each in self._conditions):
                # Each sentence was drawn given its own length, and the start has one unit rule for each length.
                lengths = scfg.first_rule[1]
                expected = engine.branching.expected_uses(sums(scfg.symbols[:lengths], uses[:lengths], scfg.size))
            gradient -= of_choices(expected[scfg.heads] * scfg.probability).gradient(weights)
        return _Point(weights, height, choices, gradient)


def _given_the_lengths(build: Build, evidence: Evidence) -> tuple[Condition, ...]:
    """The build's conditions; but lengths are left even only if there are sure to be several."""
    length, *others = {len(words) - 1 + build.any_engine.prints_end for words in evidence.sentences}
    only = Condition("length", bounds=(length, length))
    return tuple(only if each.kind == "even-lengths" and not others else each for each in build.conditions)
