"""Which items of a suite meet its predictions."""

import logging
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import permutations
from typing import Any

import numpy as np

from scfgkit import ScfgError
from scfgkit.corpora.sentences import Words
from scfgkit.plumbing.errors import choices_hint
from scfgkit.scoring.stimuli import END_REGION, Stimuli, Stimulus, StimulusRegion
from srn.evaluation.formulas import SuiteFormula, Term, Verdicts

_METRICS: dict[str, Callable[[np.ndarray], Any]] = {
    "sum": np.sum,
    "mean": np.mean,
    "median": np.median,
    "range": np.ptp,
    "max": np.max,
    "min": np.min,
}


class Suite:
    """Stimuli with formulas, which are checked against them before any model is run."""

    def __init__(self, stimuli: Stimuli, formulas: Sequence[str] = (), quietly: bool = False) -> None:
        """`formulas` take the place of the file's own. `quietly` leaves it to the caller to give the `warnings`."""
        self.name, self.stimuli = stimuli.name, list(stimuli.each)
        item, condition = stimuli.column("item"), stimuli.column("condition")
        if not stimuli.has_regions or not (item and condition):
            raise ScfgError(
                f"{self.name} is not a SyntaxGym suite, nor a table of `item`, `condition`, `region`, `text`"
            )
        if not self.stimuli:
            raise ScfgError(f"{self.name} holds no items")
        if stimuli.metric not in (*_METRICS, "all"):
            hint = choices_hint(stimuli.metric, _METRICS, "metrics")
            raise ScfgError(f"{self.name}: there is no metric `{stimuli.metric}`; {hint}")
        self._metric = _METRICS.get(stimuli.metric, np.sum)
        self._items: dict[str, dict[str, int]] = defaultdict(dict)
        for number, stimulus in enumerate(self.stimuli):
            earlier = self.stimuli[self._items[stimulus.fields[item]].setdefault(stimulus.fields[condition], number)]
            if earlier.regions != stimulus.regions:
                raise ScfgError(f"{stimulus.where}: this item and condition had other words at {earlier.where}")
        self.formulas = [SuiteFormula(text, self.name) for text in formulas or stimuli.formulas]
        if not self.formulas:
            raise ScfgError(f'{self.name} has no predictions; give one, as in --formula "(2;%bad%) > (2;%good%)"')
        terms = dict.fromkeys(term for formula in self.formulas for term in formula.terms)
        # A suite's own region `end` is a region like any other.
        has_own_end = any(region.name == END_REGION for each in self.stimuli for region in each.regions)
        self.names_the_end = not has_own_end and any(term.region == END_REGION for term in terms)
        for term in terms:
            self._check(term)
        self.warnings = list(filter(None, map(self._warning_of_missing_end, self.formulas)))
        for warning in () if quietly else self.warnings:
            logging.getLogger("scfgkit").warning(warning)

    @property
    def items(self) -> list[str]:
        return list(self._items)

    def _is_the_end(self, term: Term) -> bool:
        return self.names_the_end and term.region == END_REGION

    def _warning_of_missing_end(self, formula: SuiteFormula) -> str:
        """A sentence that stops too soon is never the more surprising, until its end is counted."""
        if any(term.region == END_REGION for term in formula.terms):
            return ""
        sums_all = any(term.region == "*" for term in formula.terms)
        for one, other in permutations(dict.fromkeys(term.condition for term in formula.terms), 2):
            for item, conditions in self._items.items():
                short, long = self.stimuli[conditions[one]].words, self.stimuli[conditions[other]].words
                if len(short) < len(long) and (long[: len(short)] == short or (sums_all and _is_cut(short, long))):
                    return (
                        f"warning: {self.name}: in item {item}, `{one}` is `{other}` with words left out, and "
                        f"`{formula.text:.200}` does not count the end of the sentence, where that would show; "
                        f"add it to each condition, as in (*;%{one}%) + (end;%{one}%)"
                    )
        return ""

    def _check(self, term: Term) -> None:
        for item, conditions in self._items.items():
            if term.condition not in conditions:
                hint = choices_hint(term.condition, conditions, "conditions")
                raise ScfgError(f"{self.name}: a formula names `{term.condition}`, which item {item} lacks; {hint}")
        regions = [region for stimulus in self.stimuli for region in stimulus.regions]
        if not self._is_the_end(term) and not any(_is_named(region, term) for region in regions):
            known = (str(region.number) if term.region.isdecimal() else region.name for region in regions)
            hint = choices_hint(term.region, dict.fromkeys(known), "regions")
            raise ScfgError(f"{self.name}: a formula names the region `{term.region}`, which no item has; {hint}")

    def verdicts(self, surprisals: np.ndarray, ends: np.ndarray | None = None) -> Verdicts:
        """Formulas x items, from a figure for each word of each stimulus and, if `names_the_end`, each end marker."""
        by_stimulus = np.split(surprisals, np.cumsum([len(stimulus.words) for stimulus in self.stimuli]))

        def value_of(term: Term) -> np.ndarray:
            numbers = [conditions[term.condition] for conditions in self._items.values()]
            if self._is_the_end(term):
                assert ends is not None
                return ends[numbers]
            return np.array([self._value(self.stimuli[number], by_stimulus[number], term) for number in numbers])

        return Verdicts(*np.array([formula.verdicts(value_of) for formula in self.formulas]).swapaxes(0, 1))

    def results(self, surprisals: np.ndarray, ends: np.ndarray | None = None) -> dict[str, Any]:
        """The totals of `verdicts`. An item is correct if every formula holds."""
        holds, undefined = self.verdicts(surprisals, ends)
        correct = np.asarray(holds.all(axis=0))
        return {
            "suite": self.name,
            "items": len(correct),
            "correct": int(correct.sum()),
            "accuracy": float(correct.mean()),
            "undefined": int(undefined.any(axis=0).sum()),
            "failed": [item for item, passes in zip(self._items, correct, strict=True) if not passes],
            "predictions": [
                {"formula": formula.text, "correct": int(row.sum()), "accuracy": float(row.mean())}
                for formula, row in zip(self.formulas, holds, strict=True)
            ],
        }

    def _value(self, stimulus: Stimulus, surprisals: np.ndarray, term: Term) -> float:
        """A region that is empty, or absent, is 0. A total with an impossible word is inf, whatever follows that."""
        parts = np.split(surprisals, np.cumsum([len(region.words) for region in stimulus.regions]))
        named = [part for region, part in zip(stimulus.regions, parts, strict=False) if _is_named(region, term)]
        if self._metric in (np.sum, np.mean, np.max) and any(np.isposinf(part).any() for part in named):
            return np.inf
        with np.errstate(invalid="ignore"):
            return sum((float(self._metric(part)) for part in named if len(part)), 0.0)


def _is_cut(short: Words, long: Words) -> bool:
    """Whether `short` is `long` less some words, and has no final punctuation or marker to stand for its end."""
    rest = iter(long)
    return short[-1][-1].isalnum() and all(word in rest for word in short)


def _is_named(region: StimulusRegion, term: Term) -> bool:
    return term.region in ("*", str(region.number) if term.region.isdecimal() else region.name)
