"""A plain SCFG that agrees with a lazy grammar on some of its sentences: one, or all up to a length.

It is what the compiler makes when it expands only the lazy uses that those sentences can hold. Each of the others
stands in as an empty nonterminal, which keeps every weight as it is. Of all other sentences it says nothing true.
"""

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from heapq import heappop, heappush
from typing import Any

from scfgkit.compiler.expand import Expander
from scfgkit.compiler.provenance import Provenance
from scfgkit.corpora.sentences import Words
from scfgkit.language.evaluate import evaluator_for
from scfgkit.language.flow import Flow
from scfgkit.language.tree import Alternative
from scfgkit.language.values import Row, Value, key_of
from scfgkit.lazy.chart import LazyChart, LazyColumn
from scfgkit.lazy.cycles import Untangling
from scfgkit.lazy.engine import LazyEngine
from scfgkit.lazy.uses import Use, Uses
from scfgkit.plain.draft import Draft, Option
from scfgkit.plain.origins import RuleSource
from scfgkit.plumbing import limits
from scfgkit.plumbing.errors import GrammarError, LimitError, ScfgError, error_at

# Expansion is given up early if, past so many nonterminals, they multiply by so much with each word.
_MANY, _FAST = 1_000, 1.3


def around(engine: LazyEngine, words: Words) -> Provenance:
    """For the parses of these words, and of their beginnings."""
    corners = _Recording(Uses(engine.program, engine.max_rules, engine.words))
    chart = LazyChart(corners, engine.end)
    column: LazyColumn | None = chart.first()
    for word in words:
        column = column and chart.after(column, word)[0]
    expander = _Truncating(engine)
    expander.is_wanted = lambda head, values: _key(head, values) in corners.opened
    expander.expand()
    return expander.provenance()


def up_to(engine: LazyEngine, most_words: int) -> Provenance:
    """It raises LimitError if that is too large."""
    expander, work = _Truncating(engine), 0
    most_uses, before = engine.max_rules // limits.RULES_PER_NONTERMINAL, (0, 1)
    try:
        while True:
            draft = expander.expand()
            around_each = _fewest_words_around(draft, expander.left_out)
            wanted = [each for each in expander.left_out if around_each[each] <= most_words]
            if not wanted:
                break
            reached, size = int(min(around_each[each] for each in wanted)), len(draft.options)
            work += sum(map(len, draft.options))
            if work > engine.max_rules or (size > _MANY and _outgrows(before, (reached, size), most_words, most_uses)):
                raise LimitError(f"its first {reached:,} words already need {size:,} nonterminals")
            before = (reached, size) if reached > before[0] else before
            expander.take_in(wanted)
    except GrammarError as error:
        if "passes" not in error.diagnostics[0].message:
            raise
        raise LimitError(error.diagnostics[0].message) from None
    return expander.provenance()


def _outgrows(before: tuple[int, int], now: tuple[int, int], most_words: int, most_uses: int) -> bool:
    if now[0] <= before[0]:
        return False
    log_rate = math.log(now[1] / before[1]) / (now[0] - before[0])
    return log_rate > math.log(_FAST) and log_rate * (most_words + 1 - now[0]) > math.log(most_uses / now[1])


def _key(head: str, values: Sequence[Value]) -> Hashable:
    """The compiler may pass a class of rows where the chart passes one of them."""
    return head, *(value.table if isinstance(value, Row) else key_of(value) for value in values)


class _Recording(Untangling):
    def __init__(self, uses: Uses) -> None:
        super().__init__(uses)
        self.opened: set[Hashable] = set()

    def opening(self, use: Use) -> Any:
        if use.head.is_lazy:
            self.opened.add(_key(use.head.name, use.values))
        return super().opening(use)


class _Truncating(Expander):
    def __init__(self, engine: LazyEngine) -> None:
        program = engine.program
        super().__init__(program, Flow(program), evaluator_for(engine.max_rules), engine.max_rules)
        self.is_wanted: Callable[[str, list[Value]], bool] = lambda head, values: False
        self.left_out: dict[int, tuple[str, list[Value]]] = {}
        self._engine, self._lazy = engine, dict[int, str]()

    def _expand_instance(self, nonterminal: int, head: str, values: list[Value]) -> None:
        if head in self.program.lazy and nonterminal not in self._lazy:
            self._lazy[nonterminal] = head
            if not self.is_wanted(head, values):
                self.left_out[nonterminal] = head, values
                return
        super()._expand_instance(nonterminal, head, values)

    def take_in(self, nonterminals: list[int]) -> None:
        self._agenda += ((each, *self.left_out.pop(each)) for each in nonterminals)

    def provenance(self) -> Provenance:
        program, draft = self.program, self.draft
        stand_ins = {}
        for head in program.lazy:
            name = program.rules[head][0].head
            nothing = Alternative((), None, (), None, name.place, name)
            stand_ins[head] = Option((), 1.0, 0.0, nothing, RuleSource(head, name.place))
        for nonterminal, (head, _) in self.left_out.items():
            draft.options[nonterminal].append(stand_ins[head])
        ends = draft.can_end()
        for nonterminal in self._reached([stand_ins[self._lazy[each]] for each in self._lazy]):
            if nonterminal in self._lazy and not ends[nonterminal]:
                place = program.rules[self._lazy[nonterminal]][0].head.place
                message = f"`{draft.labels[nonterminal].name}` cannot end, though `lazy` promises that each use can"
                raise error_at(place, message)
        draft.prune()
        draft.words = self._engine.words
        if outside := sorted(draft.words_used() - draft.words):
            message = f"{program.source.file} produces the word `{outside[0]}`, which is not in the vocabulary"
            raise ScfgError(f"{message}; add it to the `words` statement, or bound the arguments")
        return Provenance(draft, self.roles, program.end, self._engine.prints_end)

    def _reached(self, stand_ins: list[Option]) -> Iterator[int]:
        """What the story reaches, when it takes each lazy use on trust."""
        options = self.draft.options
        trusting = dict(zip(self._lazy, stand_ins, strict=True))
        ends = self.draft.with_options(
            [[trusting[at]] if at in trusting else own for at, own in enumerate(options)]
        ).can_end()
        reached, seen = [0], {0}
        for nonterminal in reached:
            yield nonterminal
            for option in options[nonterminal]:
                if all(ends[each] for each in option.symbols if each >= 0):
                    reached += (fresh := {each for each in option.symbols if each >= 0} - seen)
                    seen |= fresh


def _fewest_words_around(draft: Draft, left_out: dict[int, Any]) -> list[float]:
    """For each nonterminal, a lower bound on the other words of a sentence that holds it (Knuth's and Dijkstra's)."""
    inside, outside = ([math.inf] * len(draft.options) for _ in range(2))
    # For each option: its head, its words so far, and how many of its nonterminals are still unknown.
    waiting: list[list[list[int]]] = [[] for _ in inside]
    agenda: list[tuple[float, int]] = [(0, each) for each in sorted(left_out)]
    for head, options in enumerate(draft.options):
        for option in options:
            children = [each for each in option.symbols if each >= 0]
            entry = [head, len(option.symbols) - len(children), len(children)]
            for child in children:
                waiting[child].append(entry)
            if not children:
                heappush(agenda, (entry[1], head))
    while agenda:
        words, head = heappop(agenda)
        if inside[head] == math.inf:
            inside[head] = words
            for entry in waiting[head]:
                entry[1], entry[2] = entry[1] + int(words), entry[2] - 1
                if not entry[2]:
                    heappush(agenda, (entry[1], entry[0]))
    agenda = [(0, 0)]
    while agenda:
        words, head = heappop(agenda)
        if outside[head] == math.inf:
            outside[head] = words
            for option in draft.options[head]:
                if (total := words + sum(inside[each] if each >= 0 else 1 for each in option.symbols)) < math.inf:
                    for child in (each for each in option.symbols if each >= 0):
                        heappush(agenda, (total - inside[child], child))
    return outside
