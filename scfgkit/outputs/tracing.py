"""From derivations in compiled rules to derivations in the source: an alternative and its variables at each node.

Each use of an alternative is a *frame* of integers on a tape: the alternative's number, a slot for the value of each
variable, one for the frame of each nonterminal item, and one for each position that its templates ask for. A variable
that was handed a word class holds `~cell`, where `cell` is the slot of the draw, so that all see the row once it is
chosen. Where compiled rules merged several choices, one is drawn with its chance given the compiled derivation.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property
from itertools import chain, pairwise
from typing import Literal, NamedTuple

import numpy as np

from scfgkit.compiler.classes import RowClass
from scfgkit.compiler.provenance import Choice, Provenance, variables_of
from scfgkit.language.tree import Alternative, Call
from scfgkit.language.values import Value, key_of
from scfgkit.outputs import tracing_kernel
from scfgkit.outputs.tracing_kernel import BINDING, CHILD, CHOOSES_ROWS, DRAWS, OPEN, RULE, Paths, Tracing
from scfgkit.plain.scfg import Array, log_sums, starts

# How a merged choice is settled: by its probability, by the derivations that it stands for, or as the likeliest. With
# "unmerged", the rules are those of the unmerged grammar, and nothing is left to settle.
Settling = Literal["drawn", "uniform", "likeliest", "unmerged"]

_STEPS_PER_RULE = 40


class FrameLayout:
    def __init__(self, number: int, alternative: Alternative) -> None:
        self.number, self.alternative = number, alternative
        self.variables = {name: slot for slot, name in enumerate(variables_of(alternative), 1)}
        self.calls = {call: slot for slot, call in enumerate(alternative.calls, 1 + len(self.variables))}
        asked = sorted({item for template in alternative.templates.values() for item in template.positions.values()})
        self.positions = {item: slot for slot, item in enumerate(asked, 1 + len(self.variables) + len(self.calls))}
        self.width = 1 + len(self.variables) + len(self.calls) + len(self.positions)


class Frames(NamedTuple):
    tape: Array
    roots: Array  # where the frames of each derivation start, and then where they all stop


class Tracer:
    """For a grammar in our own language."""

    def __init__(self, provenance: Provenance) -> None:
        self.provenance = provenance
        self.values: list[Value] = []
        self._numbers: dict[Hashable, int] = {}
        alternatives = dict.fromkeys(choice.alternative for choice in provenance.choices)
        self.layouts = [FrameLayout(*each) for each in enumerate(a for a in alternatives if isinstance(a, Alternative))]
        self._layout_of: dict[object, FrameLayout] = {layout.alternative: layout for layout in self.layouts}
        scfg = provenance.unmerged
        groups = np.array([choice.group for choice in provenance.choices])
        counts = np.maximum.reduceat(groups, scfg.first_rule[:-1]) + 1
        first_group = np.cumsum(counts) - counts
        groups += first_group[scfg.heads]
        self._order = np.argsort(groups, kind="stable")
        self._groups = groups[self._order]
        is_told = (counts > 1) | [bool(scfg.label(head).source) for head in range(scfg.size)]
        self._tracing = self._tables(first_group.tolist(), is_told.tolist(), int(counts.sum()))
        self._cumulatives: dict[Settling, Array] = {}
        self._cells_per_rule = 8

    def frames(self, origins: Array, bounds: Array, settling: Settling, seed: int = 0, first_index: int = 0) -> Frames:
        """`origins` holds the leftmost derivations end to end, and `bounds` where each starts, and the last stops."""
        if settling not in self._cumulatives:
            self._cumulatives[settling] = self._cumulative(settling)
        paths = self._exact_paths if settling == "unmerged" else self._merged_paths
        # Another stream than the one that drew the sentence.
        key = np.random.SeedSequence(seed, spawn_key=(1,)).generate_state(1, np.uint64)[0]
        origins, bounds = np.asarray(origins, np.int32), np.asarray(bounds, np.int64)
        count, roots = int(bounds[-1] - bounds[0]), np.empty(len(bounds), np.int32)
        longest = int(np.diff(bounds).max(initial=0))
        while True:
            stack, tape = (np.empty(self._cells_per_rule * (rules + 1), np.int32) for rules in (longest, count))
            outcome = tracing_kernel.trace.sized(_STEPS_PER_RULE * count)(
                self._tracing, paths, self._cumulatives[settling], origins, bounds, key, first_index, stack, tape, roots
            )
            if outcome == tracing_kernel.DONE:
                return Frames(tape, roots)
            if outcome == tracing_kernel.NO_DERIVATION:
                raise RuntimeError("a transformation of the grammar lost the origins of its rules")
            self._cells_per_rule *= 2

    def bindings(self, frames: Frames) -> Iterator[list[tuple[Alternative, list[int]]]]:
        """For each derivation, and each of its nonterminals in reading order: the values of its variables."""
        tape, roots = frames.tape[: frames.roots[-1]].tolist(), frames.roots.tolist()
        for frame, stop in pairwise(roots):
            nodes = []
            while frame < stop:
                layout = self.layouts[tape[frame]]
                held = tape[frame + 1 : frame + 1 + len(layout.variables)]
                nodes.append((layout.alternative, [tape[~each] if each < 0 else each for each in held]))
                frame += layout.width
            yield nodes

    @cached_property
    def possible_values(self) -> dict[tuple[object, str], set[int]]:
        """For each alternative and variable, the values that it has in some derivation."""
        held: defaultdict[tuple[object, str], dict[Hashable, Value]] = defaultdict(dict)
        for choice in self.provenance.choices:
            for name, value in () if choice.chooses_rows else choice.bindings.items():
                held[choice.alternative, name][key_of(value)] = value
        return {
            variable: {self._number(each) for value in values.values() for each in _rows_or_itself(value)}
            for variable, values in held.items()
        }

    def _number(self, value: Value) -> int:
        number = self._numbers.setdefault(key_of(value), len(self.values))
        if number == len(self.values):
            self.values.append(value)
        return number

    def _tables(self, first_group: list[int], is_told: list[bool], group_count: int) -> Tracing:
        choices, sides = self.provenance.choices, self.provenance.unmerged.right_sides()
        rules, children = [], [(0, 1, -1, 0)]
        bindings: list[tuple[int, int]] = []
        passed: list[int] = []
        first_passed: dict[Call, int] = {}
        for layout in self.layouts:
            for call in layout.calls:
                first_passed[call] = len(passed)
                passed += [layout.variables[each.detail] if each.kind == "variable" else 0 for each in call.arguments]
        for rule in self._order.tolist():
            choice = choices[rule]
            layout = self._layout_of[choice.alternative]
            kind = layout.number if choice.chooses_alternative else CHOOSES_ROWS if choice.chooses_rows else DRAWS
            rules.append((kind, layout.width * choice.chooses_alternative, len(bindings), len(children)))
            bindings += [(layout.variables[name], self._bound(choice, name)) for name in choice.bindings]
            nonterminals = [symbol for symbol in sides[rule] if symbol >= 0]
            for child, item in zip(nonterminals[::-1], choice.calls[::-1], strict=True):
                place = (layout.calls[item], first_passed[item]) if item else (-1, 0)
                children.append((first_group[child], is_told[child], *place))
        rules.append((DRAWS, 0, len(bindings), len(children)))
        return Tracing(
            np.array(rules, RULE),
            np.array(bindings, BINDING),
            np.array(children, CHILD),
            np.array(passed, np.int32),
            starts(self._groups, group_count).astype(np.int32),
        )

    def _bound(self, choice: Choice, name: str) -> int:
        if not isinstance(value := choice.bindings[name], RowClass):
            return self._number(value)
        return OPEN if choice.chooses_alternative else 0  # a draw's slot only waits for its row

    @cached_property
    def _merged_paths(self) -> Paths:
        paths = self.provenance.merges.paths
        first = np.cumsum([0, 0, *map(len, paths)], dtype=np.int32)
        return Paths(first, np.fromiter(chain.from_iterable(paths), np.int32), False)

    @cached_property
    def _exact_paths(self) -> Paths:
        first = np.append(0, np.arange(len(self._order) + 1))
        return Paths(first.astype(np.int32), np.argsort(self._order).astype(np.int32), True)

    def _cumulative(self, settling: Settling) -> Array:
        """For each rule, the chance of its group's rules up to it."""
        log_weight = np.log(self.provenance.unmerged.probability)
        if settling == "uniform":
            log_weight = np.array([choice.log_ways for choice in self.provenance.choices])
        log_weight, first = log_weight[self._order], self._tracing.first_rule
        chances = np.exp(log_weight - log_sums(self._groups, log_weight, len(first))[self._groups])
        for group in np.flatnonzero(np.diff(first) > 1).tolist():
            own = chances[first[group] : first[group + 1]]
            own[:] = np.arange(len(own)) >= own.argmax() if settling == "likeliest" else own.cumsum()
        return chances


def end_to_end(derivations: Sequence[Sequence[int]]) -> tuple[Array, Array]:
    """The `origins` and `bounds` that `Tracer.frames` takes."""
    return np.fromiter(chain.from_iterable(derivations), np.int32), np.cumsum([0, *map(len, derivations)])


def _rows_or_itself(value: Value) -> list[Value]:
    return [row for row, _ in value.members] if isinstance(value, RowClass) else [value]
