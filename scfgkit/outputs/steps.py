"""The templates of a grammar as the steps that the writing kernel follows."""

import math
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from scfgkit.compiler.as_output import pieces_of
from scfgkit.compiler.plan import context
from scfgkit.language.evaluate import Evaluator
from scfgkit.language.tree import SENTENCE, Alternative, Call, Expression, ItemText, Piece
from scfgkit.outputs.tracing import FrameLayout, Tracer
from scfgkit.outputs.writing_kernel import (
    HASHED_WORDS,
    INPUT,
    POSITION,
    RETURN,
    STEP,
    TEXT,
    WORDS,
    WORDS_BY_POSITION,
    Templates,
)

# The name of a text; or an output and the number of one of its regions, which only the start symbol is asked for.
Text = str | tuple[str, int]

_Step = tuple[int, int, int, int]  # as STEP

# The first entries close the columns.
CLOSINGS = 6
# Expressions are found without hashing while they have so few entries each, and their tables so few cells in all.
_ENTRIES_EACH, _CELLS = 1 << 16, 1 << 21


class Question(NamedTuple):
    """An expression, and where a frame holds its variables and its positions."""

    expression: Expression
    variables: dict[str, int]
    positions: dict[str, int]


class Steps:
    """`questions` holds each expression by its first entry, and `entries` is how many are set aside for them."""

    def __init__(self, tracer: Tracer, evaluator: Evaluator) -> None:
        self._tracer, self._evaluator = tracer, evaluator
        self.texts: dict[Text, int] = {SENTENCE: 0}
        self.questions: dict[int, Question] = {}
        self.entries, self._cells_left = CLOSINGS, _CELLS
        self._steps: list[_Step] = [(RETURN, 0, 0, 0)]
        self._inputs: list[tuple[int, int]] = []
        self._rows: list[dict[int, int]] = []
        self._words: dict[Expression, _Step] = {}
        starts = {(layout.number, text): first for layout in tracer.layouts for text, first in self._of(layout)}
        first_step = np.zeros((len(tracer.layouts), len(self.texts)), np.int32)
        for place, first in starts.items():
            first_step[place] = first
        numbers = np.zeros((len(self._rows), len(tracer.values)), np.int32)
        for row, by_value in zip(numbers, self._rows, strict=True):
            row[list(by_value)] = list(by_value.values())
        inputs = np.array([(slot, row * len(tracer.values) if row >= 0 else -1) for slot, row in self._inputs], INPUT)
        self.templates = Templates(first_step, np.array(self._steps, STEP), inputs, numbers.ravel())

    def _number(self, text: Text) -> int:
        return self.texts.setdefault(text, len(self.texts))

    def _of(self, layout: FrameLayout) -> Iterator[tuple[int, int]]:
        """Each text of an alternative with its first step."""
        alternative = layout.alternative
        yield 0, len(self._steps)
        for at, piece in enumerate([*pieces_of(alternative, SENTENCE), None]):
            if at in layout.positions:
                self._steps.append((POSITION, layout.positions[at], 0, 0))
            self._steps.append(self._step(layout, piece, {}) if piece else (RETURN, 0, 0, 0))
        for name, template in alternative.templates.items():
            if name == SENTENCE:
                continue
            slots = {variable: layout.positions[item] for variable, item in template.positions.items()}
            yield self._number(name), self._add(layout, template.pieces, slots)
            if alternative.head.text == self._tracer.layouts[0].alternative.head.text:
                for at, region in enumerate(template.regions):
                    yield self._number((name, at)), self._add(layout, region.pieces, slots)

    def _add(self, layout: FrameLayout, pieces: Sequence[Piece], positions: dict[str, int]) -> int:
        self._steps += [*(self._step(layout, piece, positions) for piece in pieces), (RETURN, 0, 0, 0)]
        return len(self._steps) - len(pieces) - 1

    def _step(self, layout: FrameLayout, piece: Piece, positions: dict[str, int]) -> _Step:
        item = piece if isinstance(piece, Expression) else layout.alternative.items[piece.item]
        if isinstance(item, Call):
            assert isinstance(piece, ItemText)
            return TEXT, layout.calls[item], self._number(piece.name), 0
        if item not in self._words:
            self._words[item] = self._words_step(layout, item, positions)
        return self._words[item]

    def _words_step(self, layout: FrameLayout, expression: Expression, positions: dict[str, int]) -> _Step:
        used = {name: positions[name] for name in sorted(expression.variables & positions.keys())}
        variables = {name: layout.variables[name] for name in sorted(expression.variables - used.keys())}
        rows = [
            numbered_values(self._tracer, self._evaluator, layout.alternative, expression, name) for name in variables
        ]
        counts = [max(row.values()) + 1 for row in rows]
        entries, cells = math.prod(counts), math.prod(counts) + len(rows) * len(self._tracer.values)
        kind = WORDS_BY_POSITION if used else HASHED_WORDS
        if not used and entries <= _ENTRIES_EACH and cells <= self._cells_left:
            kind, self._cells_left = WORDS, self._cells_left - cells
            rows = [{value: n * math.prod(counts[:at]) for value, n in row.items()} for at, row in enumerate(rows)]
        first, target = len(self._inputs), self.entries
        for slot, row, count in zip(variables.values(), rows, counts, strict=True):
            has_row = kind == WORDS or count < len(row)
            self._inputs.append((slot, len(self._rows) if has_row else -1))
            if has_row:
                self._rows.append(row)
        self._inputs += [(slot, -1) for slot in used.values()]
        self.questions[target] = Question(expression, variables, used)
        self.entries += entries if kind == WORDS else 1
        return kind, target, first, len(self._inputs)


def numbered_values(
    tracer: Tracer, evaluator: Evaluator, alternative: Alternative, expression: Expression, name: str
) -> dict[int, int]:
    """The values of a variable, from 0. For `v[n.number]` the nouns have two numbers, so only two are evaluated."""
    parts = list(context(expression, expression.variables - {name}))
    possible = sorted(tracer.possible_values[alternative, name])
    if len(expression.variables) == 1 or any(part.kind == "variable" for part in parts):
        return {value: number for number, value in enumerate(possible)}
    numbers: dict[Hashable, int] = {}
    keys = (evaluator.fingerprint(parts, {name: tracer.values[value]}) for value in possible)
    return {value: numbers.setdefault(key, len(numbers)) for value, key in zip(possible, keys, strict=True)}
