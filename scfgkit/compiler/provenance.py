"""What each compiled rule stands for in the source.

Compiling merges choices that give the same symbols, and leaves the row of a word class open until it is produced.
The *unmerged* grammar undoes both: it has one derivation for each run of choices in the source. Where a class is
dropped with its row still open, an empty helper chooses one.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from scfgkit.compiler.classes import RowClass
from scfgkit.compiler.plan import Stage, plan
from scfgkit.interchange.rules import PlainRule
from scfgkit.language.tree import Alternative, Call
from scfgkit.language.values import Value
from scfgkit.plain.draft import Draft, Merges, Option
from scfgkit.plain.origins import RuleSource
from scfgkit.plain.scfg import Label, Scfg


class Instance(NamedTuple):
    """A nonterminal of the source with its arguments. An option's witness is its alternative."""

    arguments: list[Value]


class DrawsVariable(NamedTuple):
    """The helper for a stage of an alternative. An option's witness is the value drawn."""

    alternative: Alternative
    stage: int
    carried: list[Value]


class ProducesClasses(NamedTuple):
    """The helper for an item. It has an option for each way to take a member of each class, in order."""

    alternative: Alternative
    classes: dict[str, RowClass]


# By nonterminal of the draft. A grammar from another tool has none, and its witnesses are its rules.
Roles = dict[int, Instance | DrawsVariable | ProducesClasses]

# A nonterminal of the draft, and a position among the variables of its alternatives.
_Variable = tuple[int, int]


class Choice(NamedTuple):
    """What one rule of the unmerged grammar settles: an alternative, a draw, or the rows of classes."""

    alternative: Alternative | PlainRule | None  # None in a feature grammar
    chooses_alternative: bool
    # The arguments, the drawn variable, or the variables whose rows these are. A RowClass leaves its row open.
    bindings: Mapping[str, Value]
    chooses_rows: bool = False
    # For each nonterminal on the right side: its item, or None for a helper.
    calls: tuple[Call | None, ...] = ()
    # Its group among the draft's merges, and how many runs of choices it stands for beside the others of that group.
    group: int = 0
    log_ways: float = 0.0


def variables_of(alternative: Alternative) -> list[str]:
    """The parameters, and then the drawn variables."""
    return [name.text for name in (*alternative.parameters, *(draw.variable for draw in alternative.draws))]


class Provenance:
    """It keeps the pruned draft, and works nothing out until it is asked."""

    def __init__(self, draft: Draft, roles: Roles, end: str, prints_end: bool) -> None:
        self.draft, self.roles, self.end, self.prints_end = draft, roles, end, prints_end

    def merged(self) -> Scfg:
        return self.draft.finish(self.end, self.prints_end)

    @cached_property
    def merges(self) -> Merges:
        return self.draft.merges()

    @cached_property
    def unmerged(self) -> Scfg:
        """It is not conditioned on ending."""
        return self._unmerged_draft.finish(self.end, self.prints_end, merge=False)

    @cached_property
    def choices(self) -> list[Choice]:
        """For each rule of the unmerged grammar."""
        witnesses = (option.witness for options in self._unmerged_draft.options for option in options)
        return [witness for witness in witnesses if isinstance(witness, Choice)]

    def empty_helpers(self) -> list[range]:
        """The rules of each helper that chooses the row of a dropped class. They come last."""
        first = self.unmerged.first_rule.tolist()[sum(map(bool, self.draft.options)) :]
        return [range(start, stop) for start, stop in pairwise(first)]

    @cached_property
    def _unmerged_draft(self) -> Draft:
        return _Unmerger(self.draft, self.roles, self.merges).unmerged()


class _Unmerger:
    def __init__(self, draft: Draft, roles: Roles, merges: Merges) -> None:
        self._draft, self._roles, self._merges = draft, roles, merges
        self._result = draft.with_options([[] for _ in draft.options])
        self._plans: dict[Alternative, list[Stage]] = {}
        self._numbers: dict[Alternative, dict[str, int]] = {}
        self._empty_helpers: dict[tuple[Alternative, str, RowClass], int] = {}
        self._chosen_within: set[_Variable] = set()

    def unmerged(self) -> Draft:
        # Each class that a rule holds, with the variables of the children that it is handed to.
        held: list[tuple[int, int, str, RowClass, list[_Variable]]] = []
        for head, options in enumerate(self._draft.options):
            role = self._roles.get(head)
            if options and isinstance(role, ProducesClasses):
                self._result.options[head] += self._row_options(head, role)
                continue
            for position, option in enumerate(options):
                choice, known = self._choice(head, position)
                # Only a list that repeats a row gives an option that stands for several, and is no class.
                copies = 1 if isinstance(option.witness, RowClass) else round(math.exp(option.log_ways))
                if copies != 1:
                    choice = choice._replace(log_ways=choice.log_ways - math.log(copies))
                for _ in range(copies):
                    for name, value in known.items():
                        if isinstance(value, RowClass):
                            heirs = list(self._heirs(option, choice, name))
                            held.append((head, len(self._result.options[head]), name, value, heirs))
                    unmerged = Option(option.symbols, option.weight / copies, 0.0, choice, option.source)
                    self._result.options[head].append(unmerged)
        self._settle_dropped_classes(held)
        return self._result

    def _choice(self, head: int, position: int) -> tuple[Choice, Mapping[str, Value]]:
        """With all the variables that the option knows."""
        option, role = self._draft.options[head][position], self._roles.get(head)
        group, log_ways = self._merges.groups[head][position], self._merges.log_ways[head][position]
        witness: Value = option.witness  # type: ignore[assignment]
        if isinstance(role, DrawsVariable):
            alternative, stage = role.alternative, self._stage(role.alternative, role.stage)
            bindings = {alternative.draws[role.stage - 1].variable.text: witness}
            known = dict(zip(stage.carried, role.carried, strict=True)) | bindings
        elif isinstance(role, Instance) and isinstance(option.witness, Alternative):
            alternative, stage = option.witness, self._stage(option.witness, 0)
            known = bindings = dict(zip(variables_of(alternative), role.arguments, strict=False))
        else:
            rule = option.witness if isinstance(option.witness, PlainRule) else None
            return Choice(rule, bool(self._draft.labels[head].source), {}, group=group), {}
        items = (item for item in (*stage.before, *stage.after) if isinstance(item, Call))
        calls = tuple(
            next(items) if self._draft.labels[symbol].source else None for symbol in option.symbols if symbol >= 0
        )
        return Choice(alternative, isinstance(role, Instance), bindings, False, calls, group, log_ways), known

    def _stage(self, alternative: Alternative, position: int) -> Stage:
        if alternative not in self._plans:
            self._plans[alternative] = plan(alternative)
        return self._plans[alternative][position]

    def _number(self, alternative: object, name: str) -> int:
        assert isinstance(alternative, Alternative)
        if alternative not in self._numbers:
            self._numbers[alternative] = {each: at for at, each in enumerate(variables_of(alternative))}
        return self._numbers[alternative][name]

    def _heirs(self, option: Option, choice: Choice, name: str) -> Iterator[_Variable]:
        """A class is only ever passed as a bare variable: any other use of it as a whole splits it into its rows."""
        for child, call in zip((symbol for symbol in option.symbols if symbol >= 0), choice.calls, strict=True):
            if call is None:
                yield child, self._number(choice.alternative, name)
            else:
                passed = enumerate(call.arguments)
                yield from ((child, at) for at, each in passed if each.kind == "variable" and each.detail == name)

    def _row_options(self, head: int, role: ProducesClasses) -> Iterator[Option]:
        """An item chooses the row of a class only if its words depend on it. Otherwise any member will do here."""
        options, groups = self._draft.options[head], self._merges.groups[head]
        grid = np.reshape(groups, [len(each.members) for each in role.classes.values()])
        chosen = {name for axis, name in enumerate(role.classes) if np.diff(grid, axis=axis).any()}
        self._chosen_within |= {(head, self._number(role.alternative, name)) for name in chosen}
        members = product(*(enumerate(each.members) for each in role.classes.values()))
        for option, group, combination in zip(options, groups, members, strict=True):
            named = dict(zip(role.classes, combination, strict=True))
            if all(name in chosen or not at for name, (at, _) in named.items()):
                rows = {name: row for name, (_, (row, _)) in named.items() if name in chosen}
                weight = math.prod(weight for name, (_, (_, weight)) in named.items() if name in chosen)
                choice = Choice(role.alternative, False, rows, chooses_rows=True, group=group)
                yield Option(option.symbols, weight, 0.0, choice, option.source)

    def _settle_dropped_classes(self, held: list[tuple[int, int, str, RowClass, list[_Variable]]]) -> None:
        """A rule answers for a class that it draws, or that some rule of its head may choose the row of.

        At most one of its children may then choose it, or the class would have been split.
        """
        rules, chosen = self._result.options, self._chosen_within
        givers: defaultdict[_Variable, set[_Variable]] = defaultdict(set)
        answerable = []
        for head, position, name, _, heirs in held:
            choice = rules[head][position].witness
            assert isinstance(choice, Choice)
            is_drawn = name in choice.bindings and not choice.chooses_alternative
            variable = head, self._number(choice.alternative, name)
            answerable.append((is_drawn, variable))
            for heir in () if is_drawn else heirs:
                givers[heir].add(variable)
        pending = list(chosen)
        while pending:
            fresh = givers[pending.pop()] - chosen
            chosen |= fresh
            pending += fresh
        for (head, position, name, row_class, heirs), (is_drawn, variable) in zip(held, answerable, strict=True):
            if (is_drawn or variable in chosen) and chosen.isdisjoint(heirs):
                symbols, weight, _, choice, source = rules[head][position]
                assert isinstance(choice, Choice)
                helper = self._empty_helper(choice, name, row_class, source)
                choice = choice._replace(calls=(*choice.calls, None))
                rules[head][position] = Option((*symbols, helper), weight, 0.0, choice, source)

    def _empty_helper(self, choice: Choice, name: str, row_class: RowClass, source: RuleSource | None) -> int:
        alternative = choice.alternative
        assert isinstance(alternative, Alternative)
        if (alternative, name, row_class) not in self._empty_helpers:
            options = [
                Option((), weight, 0.0, Choice(alternative, False, {name: row}, chooses_rows=True), source)
                for row, weight in row_class.members
            ]
            label = Label(f"{alternative.head.text}^{name}", "")
            self._empty_helpers[alternative, name, row_class] = self._result.nonterminal(label, options)
        return self._empty_helpers[alternative, name, row_class]
