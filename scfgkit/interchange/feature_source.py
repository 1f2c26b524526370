"""A feature grammar as a plain one, with a nonterminal for each category that some words can have.

Categories are found from the words upward, as NLTK's parser finds them, but once for all sentences. A rule takes its
children one at a time, and each state on the way is a helper that keeps only what the rest of the rule can still see.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from scfgkit.interchange.features import (
    SLASH,
    TYPE,
    Graph,
    Index,
    Structure,
    Unevaluated,
    Variable,
    atom,
    consume,
    describe,
    graph_of,
    leaves,
    stated_features,
)
from scfgkit.interchange.reach import reached_from
from scfgkit.interchange.rules import PlainRule, PlainSource, Symbol
from scfgkit.plain.draft import Draft, Option
from scfgkit.plain.origins import RuleSource, too_improbable
from scfgkit.plain.scfg import NOTHING, Label
from scfgkit.plumbing import limits
from scfgkit.plumbing.errors import Diagnostic, LimitError, Place, error_at, listing, warning


class FeatureRule(NamedTuple):
    head: Structure
    side: tuple[str | Structure, ...]  # text is a word
    place: Place

    @property
    def children(self) -> list[Structure]:
        return [item for item in self.side if isinstance(item, Structure)]

    @property
    def symbols(self) -> tuple[Symbol, ...]:
        return tuple(Symbol(item, True) if isinstance(item, str) else Symbol(item.name, False) for item in self.side)


@dataclass
class FeatureSource(PlainSource):
    """`rules` are the backbone: the same rules without their features."""

    feature_rules: list[FeatureRule] = field(default_factory=list)
    start_category: Structure = field(default_factory=Structure)

    def draft(self, start: str, max_rules: int, warnings: list[Diagnostic]) -> Draft:
        self.check(max_rules)
        goal = self.start_category if start == self.start else Structure({TYPE: atom(start)})
        children: defaultdict[str, set[str]] = defaultdict(set)
        for rule in self.feature_rules:
            children[rule.head.name] |= {child.name for child in rule.children}
        reached = reached_from([start], children)
        rules = [rule for rule in self.feature_rules if rule.head.name in reached]
        # The goal is one more rule, so that the features that it names count as tested.
        *rules, top = _tested_features_only([*rules, FeatureRule(Structure({TYPE: ""}), (goal,), self.places[start])])
        chart = _Chart(rules, max_rules)
        wanted = graph_of(top.children)
        accepted = [number for category, number in chart.found[_kind(goal)].entries if consume(wanted, category)]
        if self.start_advice and start == self.start:
            warnings += self._narrow_start(chart, describe(wanted), accepted)
        if not accepted:
            hint = "every way to expand it meets features that clash, or goes on for ever"
            raise error_at(self.places[start], f"the start symbol `{describe(wanted)}` has no sentence", hint)
        return chart.draft(start, accepted)

    def _narrow_start(self, chart: "_Chart", goal: str, accepted: list[int]) -> Iterator[Diagnostic]:
        """With no `%start`, the first head's features bind the start too, which is seldom meant."""
        taken = set(accepted)
        refused = {number: each for each, number in chart.found[self.start, False].entries if number not in taken}
        if not refused:
            return
        message = (
            f"the first rule makes `{goal}` the start, so no sentence is {listing(map(describe, refused.values()), 5)}"
        )
        lost = sorted(chart.places_below(refused) - chart.places_below(accepted))
        if lost:
            lines = ", ".join(str(place.line) for place in lost[:5]) + (
                f" and {len(lost) - 5:,} more" if len(lost) > 5 else ""
            )
            message += f", and it never leads to the rule{'s on lines' if lost[1:] else ' on line'} {lines}"
        hint = f"to start from any `{self.start}`, write `%start {self.start}`; if it is meant, write `%start {goal}`"
        yield warning(self.places[self.start], message, hint)


_Kind = tuple[str, bool]  # a name, and whether it has a slash
_Feature = tuple[str, str]  # a category's name, and a feature at its top


def _kind(category: Structure) -> _Kind:
    """Categories of different kinds never unify."""
    return category.name, SLASH in category


def _tested_features_only(rules: list[FeatureRule]) -> list[FeatureRule]:
    """Without the features that can make no unification fail, such as one that only builds up a record."""
    tested: set[_Feature] = set()
    passed_to: defaultdict[_Feature, list[_Feature]] = defaultdict(list)
    for rule in rules:
        values = [((child.name, name), value) for child in rule.children for name, value in child.items()]
        uses = Counter(leaf for _, value in values for leaf in leaves(value))
        takers: defaultdict[object, list[_Feature]] = defaultdict(list)
        for feature, value in values:
            if isinstance(value, Variable) and uses[value] == 1:
                takers[value].append(feature)
            else:
                tested.add(feature)
        for name, value in rule.head.items():
            passed_to[rule.head.name, name] += [feature for leaf in leaves(value) for feature in takers.get(leaf, ())]
        tested |= {(rule.head.name, TYPE), (rule.head.name, SLASH)}
    tested = reached_from(tested, passed_to)

    def kept(category: Structure) -> Structure:
        result = Structure({name: value for name, value in category.items() if (category.name, name) in tested})
        for leaf in leaves(result):
            if isinstance(leaf, Unevaluated):
                hint = "only atoms, variables and brackets can be tested; a meaning belongs in a feature named SEM"
                raise error_at(leaf.place, "a rule tests this value, which is a formula, a set or a tuple", hint)
        return result

    return [
        FeatureRule(kept(head), tuple(item if isinstance(item, str) else kept(item) for item in side), place)
        for head, side, place in rules
    ]


class _State(NamedTuple):
    """A rule that has taken some children. The graph's roots are the head, and then the others from last to next."""

    rule: int
    graph: Graph


class _Step(NamedTuple):
    """A rule of the plain grammar: the state before, if there is one, and the child taken, if there is one."""

    head: int
    before: int
    child: int
    rule: int
    taken: int  # how many children the rule has by now


class _Chart:
    def __init__(self, rules: list[FeatureRule], max_rules: int) -> None:
        self._rules, self._max_rules = rules, max_rules
        self._children = [rule.children for rule in rules]
        self._numbers: dict[Graph | _State, int] = {}  # a Graph is a whole category
        self._kinds: dict[int, _Kind] = {}  # of the categories
        self._steps: list[_Step] = []
        self._work = 0
        self.found: defaultdict[_Kind, Index[tuple[Graph, int]]] = defaultdict(Index)
        # Last in, first out, so that features that grow without end soon meet their limit.
        self._agenda: list[tuple[Graph | _State, int]] = []
        for number, rule in enumerate(rules):
            graph = graph_of([rule.head, *reversed(rule.children)])
            if rule.children:
                self._agenda.append((_State(number, graph), NOTHING))
            else:
                self._reach(number, graph, NOTHING, NOTHING)
        self._close()

    def _close(self) -> None:
        waiting: defaultdict[_Kind, Index[tuple[_State, int]]] = defaultdict(Index)
        while self._agenda:
            entry, number = self._agenda.pop()
            if isinstance(entry, _State):
                kind = _kind(self._children[entry.rule][1 - len(entry.graph.roots)])
                waiting[kind].add(entry.graph, (entry, number))
                for category, child in self.found[kind].fitting(entry.graph):
                    self._try(entry, number, category, child)
            else:
                self.found[self._kinds[number]].add(entry, (entry, number))
                for state, before in waiting[self._kinds[number]].fitting(entry):
                    self._try(state, before, entry, number)

    def _try(self, state: _State, before: int, category: Graph, child: int) -> None:
        self._work += len(state.graph.nodes) + len(category.nodes)
        if self._work > limits.STEPS_PER_RULE * self._max_rules or len(self._steps) > self._max_rules:
            raise self._too_large(state.rule)
        if graph := consume(state.graph, category):
            self._reach(state.rule, graph, before, child)

    def _reach(self, rule: int, graph: Graph, before: int, child: int) -> None:
        is_whole = len(graph.roots) == 1
        entry = graph if is_whole else _State(rule, graph)
        if entry not in self._numbers:
            head, _, place = self._rules[rule]
            if is_whole and len(graph.nodes) > limits.FEATURE_NODES:
                message = f"`{head.name}` passes the limit of {limits.FEATURE_NODES} brackets and variables"
                raise error_at(place, message, "features that grow without end cannot be read")
            if len(self._numbers) > max(self._max_rules, limits.RULES) // limits.RULES_PER_NONTERMINAL:
                raise self._too_large(rule)
            self._agenda.append((entry, len(self._numbers)))
            if is_whole:
                self._kinds[len(self._numbers)] = _kind(head)
            self._numbers[entry] = len(self._numbers)
        taken = len(self._children[rule]) - len(graph.roots) + 1
        self._steps.append(_Step(self._numbers[entry], before, child, rule, taken))

    def places_below(self, categories: Iterable[int]) -> set[Place]:
        """Those of the rules in some derivation of these."""
        parts: defaultdict[int, list[int]] = defaultdict(list)
        for step in self._steps:
            parts[step.head] += [step.before, step.child]
        reached = reached_from(categories, parts)
        return {self._rules[step.rule].place for step in self._steps if step.head in reached}

    def _too_large(self, rule: int) -> LimitError:
        head, _, place = self._rules[rule]
        return LimitError(
            f"{place.file}:{place.line}: the features of `{head.name}` combine in too many ways for the limit of "
            f"{self._max_rules:,} rules; --max-rules raises it"
        )

    def _log_weights(self) -> tuple[list[float], list[float]]:
        """The mass of the derivations that end with each step, and of those of each nonterminal.

        Each kind of category chooses evenly among its usable rules. Derivations whose features clash are lost.
        """
        from scfgkit.plain.binary import Binary
        from scfgkit.plain.partition import log_partition

        last = [step for step in self._steps if step.head in self._kinds]
        choices = Counter(kind for kind, _ in {(self._kinds[step.head], step.rule) for step in last})
        head, before, child = np.array([step[:3] for step in self._steps]).T
        log_weight = -np.log([choices[self._kinds[each]] if each in self._kinds else 1 for each in head.tolist()])
        # The equations are shaky only at a critical kind. That loses nothing, so its masses sum to 1.
        groups = np.full(len(self._numbers), -1)
        for group, categories in enumerate(self.found.values()):
            groups[[number for _, number in categories.entries]] = group
        rules = Binary(head, before, child, log_weight, np.zeros(len(head)), np.full(len(groups), -1))
        mass = np.append(log_partition(rules, groups), 0.0)
        return (log_weight + mass[before] + mass[child]).tolist(), mass.tolist()

    def draft(self, start: str, accepted: list[int]) -> Draft:
        draft, numbers = Draft(), {NOTHING: NOTHING}
        draft.nonterminal(Label(start, start), [])
        features: dict[int, tuple[tuple[str, str], ...]] = {}
        for kind, categories in self.found.items():
            for category, number in categories.entries:
                numbers[number] = draft.nonterminal(Label(describe(category), kind[0]), [])
                features[number] = stated_features(category)
        # A draft wants each helper after those that it uses.
        for step in sorted(self._steps, key=lambda step: step.taken):
            if step.head not in numbers:
                numbers[step.head] = draft.nonterminal(Label(self._rules[step.rule].head.name, ""), [])
        log_weights, mass = self._log_weights()
        whole, is_accepted = np.logaddexp.reduce([mass[each] for each in accepted]), set(accepted)
        backbone = [PlainRule(rule.symbols, 1.0, rule.place) for rule in self._rules]
        for step, log_weight in zip(self._steps, log_weights, strict=True):
            side = tuple(self._side(step, numbers, draft))
            rule = self._rules[step.rule]
            source = RuleSource(rule.head.name, rule.place, features.get(step.head))
            heads = [(numbers[step.head], mass[step.head])] + ([(0, whole)] if step.head in is_accepted else [])
            for head, total in heads:
                if not (weight := float(np.exp(log_weight - total))):
                    raise too_improbable(source)
                draft.options[head].append(Option(side, weight, 0.0, backbone[step.rule], source))
        return draft

    def _side(self, step: _Step, numbers: dict[int, int], draft: Draft) -> Iterator[int]:
        """The first child comes with the words before it, and each with the words after it."""
        if step.before != NOTHING:
            yield numbers[step.before]
        passed = 0
        for item in self._rules[step.rule].side:
            passed += isinstance(item, Structure)
            if passed == step.taken or (passed == 0 and step.taken == 1):
                yield draft.leaf(item) if isinstance(item, str) else numbers[step.child]
