"""The words of an item in quotes or braces. Where it produces a class, this is where the row is chosen."""

import math
from collections.abc import Hashable
from itertools import product

from scfgkit.compiler.budget import Budget
from scfgkit.compiler.classes import RowClass, produced_variables
from scfgkit.compiler.plan import context
from scfgkit.compiler.provenance import ProducesClasses, Roles
from scfgkit.language.evaluate import Bindings, Evaluator
from scfgkit.language.resolve import produces_marker
from scfgkit.language.tree import Alternative, Expression
from scfgkit.language.values import Value, as_truth, show, words_of
from scfgkit.plain.draft import Draft, Option, Symbols
from scfgkit.plain.origins import RuleSource
from scfgkit.plain.scfg import Label
from scfgkit.plumbing.errors import GrammarError


def _words(value: Value) -> list[tuple[str, str]]:
    return list(words_of(value))


class Producer:
    def __init__(self, draft: Draft, roles: Roles, end: str, evaluator: Evaluator, budget: Budget) -> None:
        self._draft, self._roles, self._end, self._evaluator, self._budget = draft, roles, end, evaluator, budget
        self._inputs: dict[Hashable, tuple[list[str], list[Expression]]] = {}
        self._produced: dict[Hashable, Symbols] = {}

    def symbols(self, alternative: Alternative, item: Expression, bindings: Bindings) -> Symbols:
        branch = item
        while branch.kind == "if":
            branch = branch.parts[1 if self._evaluator.closure(branch.parts[0], as_truth)(bindings) else 2]
        if (item, branch) not in self._inputs:
            own = produced_variables(item) & branch.variables
            self._inputs[item, branch] = sorted(own), list(context(branch, own))
        names, others = self._inputs[item, branch]
        evaluator = self._evaluator
        key = item, branch, *[evaluator.key(bindings[name]) for name in names], evaluator.fingerprint(others, bindings)
        if key not in self._produced:
            classes = {name: value for name in names if isinstance(value := bindings[name], RowClass)}
            role = ProducesClasses(alternative, classes)
            self._produced[key] = self._choice(branch, bindings, role) if classes else self._leaves(branch, bindings)
        return self._produced[key]

    def _leaves(self, node: Expression, bindings: Bindings) -> Symbols:
        words = self._evaluator.closure(node, _words)(bindings)
        self._evaluator.spend(node.size + len(words))
        leaves = []
        for word, table in words:
            if word == self._end:
                raise GrammarError(produces_marker(node.place, self._end))
            leaves.append(self._draft.leaf(word, table))
        return tuple(leaves)

    def _choice(self, node: Expression, bindings: Bindings, role: ProducesClasses) -> Symbols:
        classes, source = role.classes, RuleSource(role.alternative.head.text, node.place)
        count = math.prod(len(each.members) for each in classes.values())
        self._budget.add_rules(count)
        options, inner, log_ways = [], dict(bindings), -math.log(count)
        for members in product(*(each.members for each in classes.values())):
            weight = 1.0
            for name, (row, relative) in zip(classes, members, strict=True):
                inner[name], weight = row, weight * relative
            options.append(Option(self._leaves(node, inner), weight, log_ways, None, source))
        first = next(iter(classes.values()))
        helper = self._draft.nonterminal(Label(f"{first.table.name}({show(first)})", ""), options)
        self._roles[helper] = role
        return (helper,)
