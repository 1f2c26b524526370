"""Expanding rules with arguments, draws and constraints into weighted context-free rules.

Each nonterminal with its arguments becomes a nonterminal, and each draw a helper that carries only the variables
still needed. Every choice of the specification is thus the choice of one head among its rules, and dropping dead
options and scaling the rest, head by head, gives exactly its meaning.
"""

from collections import deque
from collections.abc import Hashable, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import compress

from scfgkit.compiler.as_output import source_name
from scfgkit.compiler.budget import Budget, OverBudget
from scfgkit.compiler.classes import RowClass, WordClasses
from scfgkit.compiler.draws import Drawn, Draws
from scfgkit.compiler.plan import Stage, plan
from scfgkit.compiler.produce import Producer
from scfgkit.compiler.provenance import DrawsVariable, Instance, Roles
from scfgkit.language.evaluate import Bindings, Evaluator, OutOfSteps
from scfgkit.language.flow import Flow
from scfgkit.language.program import Program
from scfgkit.language.tree import Alternative, Call, Expression, Item
from scfgkit.language.values import BadValue, Number, Value, as_truth, as_weight, show, weight_as_float
from scfgkit.plain.draft import Draft, Option, Symbols
from scfgkit.plain.origins import RuleSource
from scfgkit.plain.scfg import Label
from scfgkit.plumbing.errors import Diagnostic, GrammarError, error_at

# An error from testing a part of `where` ahead of its turn, with that part's position. It counts only if every
# other part holds.
_Deferred = tuple[int, tuple[Diagnostic, ...]] | None
_Tests = list[tuple[int, Expression]]

_STEPS_PER_ITEM = 3


def even_share(open_alternatives: list[tuple[Alternative, Number | None]]) -> Number:
    """The weight of each alternative that has none written, given those of a head that are not switched off."""
    unweighted = [alternative for alternative, written in open_alternatives if written is None]
    total = sum(written or 0 for _, written in open_alternatives) if unweighted else 0
    if total > 1:
        head = unweighted[0].head.text
        message = f"this alternative has no weight, and the weights of `{head}` already sum to {show(total)}"
        hint = "alternatives without a weight share what is left of 1; give it a weight of its own"
        raise error_at(unweighted[0].place, message, hint)
    return Fraction(1 - total, len(unweighted) or 1)


def rounded_weight(alternative: Alternative, weight: Number) -> float:
    try:
        return weight_as_float(weight)
    except BadValue as error:
        raise error_at((alternative.weight or alternative).place, error.message) from None


def label_of(name: str, values: Sequence[Value]) -> str:
    shown = [show(value) + (" etc" if isinstance(value, RowClass) else "") for value in values]
    return f"{name}({', '.join(shown)})" if values else name


class Expander:
    def __init__(self, program: Program, flow: Flow, evaluator: Evaluator, max_rules: int) -> None:
        self.program, self.evaluator = program, evaluator
        self.draft = Draft()
        self.roles: Roles = {}
        self._budget = Budget(max_rules)
        self._draws = Draws(WordClasses(program, flow, evaluator), evaluator)
        self._producer = Producer(self.draft, self.roles, program.end, evaluator, self._budget)
        self._plans = {alternative: plan(alternative) for alternative in program.alternatives()}
        self._instances: dict[Hashable, int] = {}
        self._helpers: dict[Hashable, Symbols | None] = {}
        self._agenda: deque[tuple[int, str, list[Value]]] = deque()
        self._errors: dict[Alternative, tuple[Diagnostic, ...]] = {}
        self._current = program.rules[program.start][0]

    def expand(self) -> Draft:
        try:
            self._instance(Call(self.program.start, (), self._current.place), {})
            while self._agenda:
                self._expand_instance(*self._agenda.popleft())
        except (OverBudget, OutOfSteps) as passed:
            what = passed.what if isinstance(passed, OverBudget) else "the limit on its work"
            self._errors[self._current] = self._budget.error(what, self._current).diagnostics
        if self._errors:
            once_each = {each.place: each for diagnostics in self._errors.values() for each in diagnostics}
            raise GrammarError(*once_each.values())
        return self.draft

    def _instance(self, call: Call, bindings: Bindings) -> int:
        values = [self.evaluator.closure(argument)(bindings) for argument in call.arguments]
        key = call.name, *map(self.evaluator.key, values)
        if key not in self._instances:
            self._budget.add_instance(call)
            label = Label(label_of(call.name, values), source_name(call.name))
            self._instances[key] = self.draft.nonterminal(label, [])
            self.roles[self._instances[key]] = Instance(values)
            self._agenda.append((self._instances[key], call.name, values))
        return self._instances[key]

    def _expand_instance(self, nonterminal: int, head: str, values: list[Value]) -> None:
        open_alternatives: list[tuple[Alternative, Bindings, Number | None]] = []
        for alternative in self.program.rules[head]:
            self._current = alternative
            switch, weight = alternative.switch, alternative.weight
            self.evaluator.spend(1 + (switch.size if switch else 0) + (weight.size if weight else 0))
            bindings: Bindings = {name.text: value for name, value in zip(alternative.parameters, values, strict=True)}
            try:
                if switch is None or self.evaluator.closure(switch, as_truth)(bindings):
                    written = self.evaluator.closure(weight, as_weight)(bindings) if weight else None
                    open_alternatives.append((alternative, bindings, written))
            except GrammarError as error:
                self._note(error, nonterminal)
        try:
            share = even_share([(alternative, written) for alternative, _, written in open_alternatives])
        except GrammarError as error:
            self._current = next(alternative for alternative, _, written in open_alternatives if written is None)
            self._note(error, nonterminal)
            share = 0
        for alternative, bindings, written in open_alternatives:
            self._current = alternative
            try:
                if (chosen := share if written is None else written) > 0 and alternative not in self._errors:
                    self._add_option(nonterminal, alternative, bindings, chosen)
            except GrammarError as error:
                self._note(error, nonterminal)

    def _add_option(self, nonterminal: int, alternative: Alternative, bindings: Bindings, weight: Number) -> None:
        rounded = rounded_weight(alternative, weight)
        stages = self._plans[alternative]
        if (symbols := self._settle(stages, 0, stages[0].tests, bindings, None)) is not None:
            source = RuleSource(alternative.head.text, alternative.place)
            self.draft.options[nonterminal].append(Option(symbols, rounded, 0.0, alternative, source))

    def _note(self, error: GrammarError, nonterminal: int) -> None:
        label = self.draft.labels[nonterminal]
        during = f" (in `{label.name}`)" if label.name != label.source else ""
        self._errors.setdefault(self._current, tuple(replace(d, message=d.message + during) for d in error.diagnostics))

    def _settle(
        self, stages: list[Stage], position: int, tests: _Tests, bindings: Bindings, deferred: _Deferred
    ) -> Symbols | None:
        """The right side for one value of a stage's draw, or None if no later draws satisfy `where`."""
        stage = stages[position]
        for order, test in tests:
            try:
                if not self.evaluator.holds(test, bindings):
                    return None
            except GrammarError as error:
                if deferred is None or order < deferred[0]:
                    deferred = order, error.diagnostics
        middle: Symbols | None = ()
        if position + 1 < len(stages):
            middle = self._helper(stages, position + 1, bindings, deferred)
        elif deferred:
            raise GrammarError(*deferred[1])
        if middle is None:
            return None
        self._budget.add_rules(1)
        before = self._symbols(stage.before, bindings) if stage.before else ()
        return before + middle + self._symbols(stage.after, bindings) if stage.after else before + middle

    def _helper(self, stages: list[Stage], position: int, bindings: Bindings, deferred: _Deferred) -> Symbols | None:
        draw, carried = stages[position].draw, stages[position].carried
        assert draw is not None
        values = [bindings[name] for name in carried]
        key = draw, deferred, *map(self.evaluator.key, values)
        if key not in self._helpers:
            inner = dict(zip(carried, values, strict=True))
            candidates = self._draws.options(self._current, draw, inner)
            self._budget.note_draw(self._current, draw, len(candidates))
            self.evaluator.spend(len(candidates) + 10)
            options, source = [], RuleSource(self._current.head.text, draw.variable.place)
            candidates, tests = self._sifted(candidates, stages[position].tests, inner, draw.variable.text)
            for value, weight, log_ways in candidates:
                inner[draw.variable.text] = value
                if (symbols := self._settle(stages, position, tests, inner, deferred)) is not None:
                    options.append(Option(symbols, weight, log_ways, value, source))
            self._helpers[key] = None
            if options:
                label = Label(label_of(f"{self._current.head.text}^{draw.variable.text}", values), "")
                helper = self.draft.nonterminal(label, options)
                self._helpers[key], self.roles[helper] = (helper,), DrawsVariable(self._current, position, values)
        return self._helpers[key]

    def _sifted(
        self, candidates: list[Drawn], tests: _Tests, bindings: Bindings, variable: str
    ) -> tuple[list[Drawn], _Tests]:
        """Tries each test on all the values at once. From the first that raises an error, they are left to do."""
        for done, (_, test) in enumerate(tests):
            try:
                met = self.evaluator.holds_for_each(test, bindings, variable, [each.value for each in candidates])
            except GrammarError:
                return candidates, tests[done:]
            candidates = list(compress(candidates, met))
        return candidates, []

    def _symbols(self, items: list[Item], bindings: Bindings) -> Symbols:
        symbols: list[int] = []
        for item in items:
            if isinstance(item, Call):
                self.evaluator.spend(sum(argument.size for argument in item.arguments))
                symbols.append(self._instance(item, bindings))
            else:
                symbols += self._producer.symbols(self._current, item, bindings)
        self.evaluator.spend(_STEPS_PER_ITEM * len(items) + len(symbols))
        return tuple(symbols)
