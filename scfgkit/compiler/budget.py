"""Keeping expansion within its limits, and knowing what to blame when it is not."""

from collections import Counter

from scfgkit.language.tree import Alternative, Call, Draw
from scfgkit.plumbing import limits
from scfgkit.plumbing.errors import GrammarError, error_at

_RAISE = "--max-rules raises the limit"


class OverBudget(Exception):
    """Not a GrammarError, because expansion goes on after one of those."""

    def __init__(self, what: str) -> None:
        super().__init__(what)
        self.what = what


class Budget:
    def __init__(self, max_rules: int) -> None:
        self._max_rules = max_rules
        self._rules = 0
        self._max_instances = max(max_rules // limits.RULES_PER_NONTERMINAL, min(max_rules, 1000))
        self._instances: Counter[Call] = Counter()
        self._instance_count = 0
        self._tried: Counter[tuple[Alternative, Draw]] = Counter()

    def add_rules(self, count: int) -> None:
        self._rules += count
        if self._rules > self._max_rules:
            raise OverBudget(f"the limit of {self._max_rules:,} rules")

    def add_instance(self, call: Call) -> None:
        self._instances[call] += 1
        self._instance_count += 1
        if self._instance_count > self._max_instances:
            raise OverBudget(f"the limit of {self._max_instances:,} nonterminals")

    def note_draw(self, alternative: Alternative, draw: Draw, options: int) -> None:
        self._tried[alternative, draw] += options

    def error(self, what: str, current: Alternative) -> GrammarError:
        call, instances = max(self._instances.items(), key=lambda pair: pair[1], default=(None, 0))
        drawn, tried = max(self._tried.items(), key=lambda pair: pair[1], default=(None, 0))
        if call and instances > 1 and ("nonterminals" in what or 2 * instances > tried):
            message = f"`{call.name}` is given {instances:,} different arguments here, and expansion passes {what}"
            hint = f"if they grow without end, bound them with `where`, or write `lazy {call.name}`; else {_RAISE}"
            return error_at(call.place, message, hint)
        if drawn:
            alternative, draw = drawn
            message = (
                f"expansion passes {what}: the draw of `{draw.variable.text}` in the rule for "
                f"`{alternative.head.text}` has {tried:,} cases so far"
            )
            hint = f"rows that are compared, or produced twice, cannot share a word class; {_RAISE}"
            return error_at(draw.variable.place, message, hint)
        return error_at(current.place, f"expansion passes {what} in the rule for `{current.head.text}`", _RAISE)
