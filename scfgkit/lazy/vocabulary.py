"""The words that a grammar may produce, found without expanding it.

Each argument is followed as the set of values that it may have, and a list as the set of all that it may hold. Only the
arguments that words are made from are followed. One that keeps gaining values becomes "any", and is then worked out
again from that, which recovers a count that is taken `% 5`. The result may hold a word that no sentence has.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Set
from contextlib import suppress
from itertools import product
from typing import Any, NamedTuple

from scfgkit.compiler.draws import weighted_values
from scfgkit.language.evaluate import UNLIMITED, Evaluator
from scfgkit.language.program import Program
from scfgkit.language.reach import reachable
from scfgkit.language.tree import Alternative, Call, Expression
from scfgkit.language.values import BadValue, Items, Row, Table, Value, as_list, as_number, as_truth, key_of, words_of
from scfgkit.plumbing import limits
from scfgkit.plumbing.errors import GrammarError

# Among the keys of values: any number or text, and some list.
_ANY, _LIST = object(), object()
_GAINS, _GROWN, _EVALUATIONS, _NARROWINGS = 70, 2_000, 150_000, 3
_REORDERS = (("call", "sorted"), ("call", "reversed"), ("call", "shuffled"))
_COUNTS = (("call", "len"), ("call", "sum"), ("method", "count"))

_Slot = tuple[str, int]


class _Possible(NamedTuple):
    own: frozenset[Hashable] = frozenset()
    inside: frozenset[Hashable] = frozenset()  # of its lists, at any depth


def _union(parts: Iterable[_Possible]) -> _Possible:
    parts = list(parts)
    return _Possible(frozenset().union(*(p.own for p in parts)), frozenset().union(*(p.inside for p in parts)))


def _list_of(items: _Possible) -> _Possible:
    return _Possible(frozenset([_LIST]), items.own | items.inside)


_UNKNOWN = _Possible(frozenset([_ANY]))


class PossibleWords(NamedTuple):
    tables: dict[str, set[str]]  # for each word, the tables that it may come from
    parents: dict[str, set[str]]  # and the heads that may have it as a whole alternative
    unknown: list[Expression]  # the items that may give other words


def sentence_words(program: Program, met: Set[str]) -> PossibleWords:
    """Giving up on each argument at once is far quicker, and no worse if it gives only words that have been `met`."""
    hasty = _Analysis(program, (), 1).words(None)
    return hasty if not hasty.unknown and hasty.tables.keys() <= met else possible_words(program)


def possible_words(
    program: Program, items: list[tuple[Alternative, Expression]] | None = None, vocabulary: Collection[str] = ()
) -> PossibleWords:
    """Of the sentences; or of some items of templates, given the sentences' vocabulary."""
    return _Analysis(program, vocabulary, _GAINS).words(items)


class _Analysis:
    def __init__(self, program: Program, vocabulary: Collection[str], most_gains: int) -> None:
        self._most_gains = most_gains
        self._program, self._evaluator, self._evaluations = program, Evaluator(UNLIMITED), 0
        self._values: dict[Hashable, Value] = {}
        self._vocabulary = self._known(vocabulary)
        self._slots: dict[_Slot, _Possible] = {}
        self._results: dict[Hashable, _Possible] = {}
        self._variables: dict[tuple[Alternative, str], _Possible] = {}
        rules = {head: list(filter(self._may_be_chosen, each)) for head, each in program.rules.items()}
        callees = {head: {call.name for each in own for call in each.calls} for head, own in rules.items()}
        reached = reachable([program.start], callees)
        self._alternatives = [each for head, own in rules.items() if head in reached for each in own]
        self._callers: defaultdict[str, list[tuple[Alternative, Call]]] = defaultdict(list)
        for alternative in self._alternatives:
            for call in alternative.calls:
                self._callers[call.name].append((alternative, call))

    def _may_be_chosen(self, alternative: Alternative) -> bool:
        with suppress(GrammarError, BadValue):
            if not all(self._constant(test, as_truth) for test in _tests(alternative) if not test.variables):
                return False
            weight = alternative.weight
            return not weight or bool(weight.variables) or self._constant(weight, as_number) != 0
        return True

    def _constant(self, node: Expression, convert: Any = None) -> Any:
        return self._evaluator.closure(node, convert)({})

    def words(self, asked: list[tuple[Alternative, Expression]] | None) -> PossibleWords:
        own_items = [(each, item) for each in self._alternatives for item in each.items if isinstance(item, Expression)]
        chosen = set(self._alternatives)
        items = own_items if asked is None else [(each, item) for each, item in asked if each in chosen]
        gains: Counter[_Slot] = Counter()
        before = None
        while before != self._slots:
            before, self._variables = dict(self._slots), {}
            for alternative, item in items:  # this asks for the slots that matter
                self._of(item, alternative)
            for slot, old in list(self._slots.items()):
                if (new := _union([old, self._arriving(slot)])) != old:
                    gains[slot] += 1
                    is_large = gains[slot] > 5 and len(new.own) + len(new.inside) > _GROWN
                    grows = is_large or gains[slot] > self._most_gains
                    self._slots[slot] = _Possible(*map(self._widened, old, new)) if grows else new
        for _ in range(_NARROWINGS):
            self._variables = {}
            self._slots |= {slot: self._arriving(slot) for slot in before}
        self._variables = {}
        found = PossibleWords(defaultdict(set), defaultdict(set), [])
        for alternative, item in items:
            own, inside = self._of(item, alternative)
            if _ANY in own or _ANY in inside:
                if self._vocabulary.own and item in alternative.items:
                    own |= self._vocabulary.own
                else:
                    found.unknown.append(item)
            for key in own | inside:
                with suppress(BadValue):
                    words = list(words_of(self._values[key])) if key in self._values else []
                    for word, table in words:
                        found.tables[word].add(table)
                        if len(alternative.items) == len(words) == 1 and key in own:
                            found.parents[word].add(alternative.head.text)
        found.tables.pop(self._program.end, None)
        return found

    def _widened(self, old: frozenset[Hashable], new: frozenset[Hashable]) -> frozenset[Hashable]:
        """Rows and tables are few, and so need no stopping."""
        kept = {key for key in new - old if key is _LIST or isinstance(key, Row | Table)}
        return old | kept | ({_ANY} if new - old - kept else set())

    def _arriving(self, slot: _Slot) -> _Possible:
        return _union(self._of(call.arguments[slot[1]], alternative) for alternative, call in self._callers[slot[0]])

    def _known(self, values: Iterable[Value]) -> _Possible:
        own, lists = set[Hashable](), []
        for value in values:
            if type(value) is Items:
                lists.append(_list_of(self._known(value)))
            else:
                self._values[key := key_of(value)] = value
                own.add(key)
        self._evaluations += len(own) // 8
        return _union([_Possible(frozenset(own)), *lists])

    def _among(self, keys: Iterable[Hashable], kind: Any = object) -> list[Any]:
        return [value for key in keys if key in self._values and isinstance(value := self._values[key], kind)]

    def _members(self, whole: _Possible, kind: Any = str | Table | Row) -> _Possible:
        listed = self._known(item for value in self._among(whole.own, kind) for item in as_list(value))
        held = _Possible(whole.inside | (whole.own & {_ANY}), whole.inside if _LIST in whole.inside else frozenset())
        return _union([listed, held])

    def _variable(self, name: str, alternative: Alternative) -> _Possible:
        if not name.isidentifier():  # in a template
            return _list_of(self._vocabulary) if name.startswith("words(") else _UNKNOWN
        if (alternative, name) not in self._variables:
            draw = next((each for each in alternative.draws if each.variable.text == name), None)
            if draw is None:
                position = [each.text for each in alternative.parameters].index(name)
                found = self._slots.setdefault((alternative.head.text, position), _Possible())
            else:
                found = self._members(self._of(draw.domain, alternative))
                if not draw.domain.variables and not (draw.by and draw.by.variables - {name}):
                    with suppress(GrammarError):
                        found = self._known(value for value, _ in weighted_values(self._evaluator, draw, {}))
            tests = [test for test in _tests(alternative) if test.variables == {name}]
            kept = frozenset(key for key in found.own if all(self._may_pass(test, name, key) for test in tests))
            self._variables[alternative, name] = found._replace(own=kept)
        return self._variables[alternative, name]

    def _may_pass(self, test: Expression, name: str, key: Hashable) -> bool:
        with suppress(GrammarError):
            return key not in self._values or self._evaluator.holds(test, {name: self._values[key]})
        return True

    def _of(self, node: Expression, alternative: Alternative) -> _Possible:
        def of(part: Expression) -> _Possible:
            return self._of(part, alternative)

        kind, parts = (node.kind, node.detail), node.parts
        if not node.variables:
            if node not in self._results:
                self._results[node] = _Possible()
                with suppress(GrammarError):
                    self._results[node] = self._known([self._constant(node)])
            return self._results[node]
        if node.kind == "variable":
            return self._variable(node.detail, alternative)
        if node.kind in ("compare", "and", "or", "not") or kind in (("method", "startswith"), ("method", "endswith")):
            return self._known([True, False])
        if node.kind == "if":
            with suppress(GrammarError):
                if not parts[0].variables:
                    return of(parts[1 if self._constant(parts[0], as_truth) else 2])
            return _union(map(of, parts[1:]))
        if kind == ("binary", "or"):
            return _union([*map(of, parts), self._known([""])])
        if node.kind == "list":
            return _list_of(_union(map(of, parts)))
        if node.kind == "slice" or kind in _REORDERS:
            return _list_of(self._members(of(parts[0])))
        if node.kind == "index":
            whole = of(parts[0])
            rows = _Possible(frozenset(self._among(whole.own, Row)))
            cells = self._applied(node, [rows, of(parts[1])]) if rows.own else rows
            if _ANY in cells.own:
                cells = self._known(cell for row in self._among(rows.own) for cell in row.cells)
            return _union([self._members(whole, str | Table), cells])
        if kind in _COUNTS and _LIST in of(parts[0]).own:
            return _UNKNOWN
        return self._computed(node, list(map(of, parts)))

    def _computed(self, node: Expression, operands: list[_Possible]) -> _Possible:
        kind = node.kind, node.detail
        if kind in (("call", "min"), ("call", "max")) and len(operands) == 1:
            members = self._members(operands[0])
            return self._applied(Expression("sign", node.place, node.parts[0], detail="+"), [members])
        if kind == ("binary", "~"):
            empty = self._known([""])
            operands = [_Possible(p.own | p.inside | empty.own) if _LIST in p.own else p for p in operands]
        if node.kind == "column":
            operands = [_Possible(operands[0].own - {_ANY})]
        if kind == ("method", "count") and _LIST in operands[1].own:
            return _UNKNOWN
        result = self._applied(node, operands)
        if kind == ("binary", "+") and any(_LIST in p.own or self._among(p.own, Table) for p in operands):
            return _union([result, _list_of(_union(map(self._members, operands)))])
        if kind == ("call", "range") and _ANY in result.own:
            return _list_of(_UNKNOWN)
        if kind == ("binary", "%") and _ANY in result.own and _ANY not in operands[1].own:
            moduli = self._among(operands[1].own)
            if all(type(each) is int and 0 <= each <= limits.LIST_ITEMS for each in moduli):
                return self._known(range(max(moduli, default=0)))
        return result

    def _applied(self, node: Expression, operands: list[_Possible]) -> _Possible:
        """The node's own operation, on every combination of values that are no lists."""
        choices = [each.own - {_LIST} for each in operands]
        key, cases = (node.kind, node.detail, *choices), math.prod(map(len, choices))
        if cases and any(_ANY in each for each in choices):
            return _UNKNOWN
        if key not in self._results:
            if self._evaluations + cases > _EVALUATIONS:
                return _UNKNOWN
            self._evaluations += cases
            self._results[key] = self._known(self._outcomes(node, list(map(self._among, choices))))
        return self._results[key]

    def _outcomes(self, node: Expression, choices: list[list[Value]]) -> Iterator[Value]:
        names = list(map(str, range(len(choices))))
        parts = (Expression("variable", node.place, detail=name) for name in names)
        closure = self._evaluator.closure(Expression(node.kind, node.place, *parts, detail=node.detail))
        for values in product(*choices):
            with suppress(GrammarError):  # these values need not go together
                yield closure(dict(zip(names, values, strict=True)))


def _tests(alternative: Alternative) -> list[Expression]:
    whole = alternative.switch or alternative.where
    return [] if whole is None else list(whole.parts) if whole.kind == "and" else [whole]
