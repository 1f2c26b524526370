"""The templates of a grammar as the steps that the writing kernel follows."""

from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from scfgkit.compiler.as_output import pieces_of
from scfgkit.compiler.plan import context
from scfgkit.language.evaluate import Evaluator
from scfgkit.language.tree import SENTENCE, Call, Expression, ItemText, Piece
from scfgkit.outputs.tracing import FrameLayout, Tracer
from scfgkit.outputs.writing_kernel import INPUT, POSITION, RETURN, STEP, TEXT, WORDS, WORDS_BY_POSITION, Templates

# The name of a text; or an output and the number of one of its regions, which only the start symbol is asked for.
Text = str | tuple[str, int]

# The first entries close the columns.
CLOSINGS = 6


class Question(NamedTuple):
    """An expression, and where a frame holds its variables and its positions."""

    expression: Expression
    variables: dict[str, int]
    positions: dict[str, int]


class Steps:
    """`questions` holds each expression, by its entry less CLOSINGS."""

    def __init__(self, tracer: Tracer, evaluator: Evaluator) -> None:
        self._tracer, self._evaluator = tracer, evaluator
        self.texts: dict[Text, int] = {SENTENCE: 0}
        self.questions: list[Question] = []
        self._steps: list[tuple[int, int, int, int]] = [(RETURN, 0, 0, 0)]
        self._inputs: list[tuple[int, int]] = []
        self._alike: list[dict[int, int]] = []
        self._words: dict[Expression, tuple[int, int, int, int]] = {}
        starts = {(layout.number, text): first for layout in tracer.layouts for text, first in self._of(layout)}
        first_step = np.zeros((len(tracer.layouts), len(self.texts)), np.int32)
        for place, first in starts.items():
            first_step[place] = first
        alike = np.zeros((len(self._alike), len(tracer.values)), np.int32)
        for row, firsts in zip(alike, self._alike, strict=True):
            row[list(firsts)] = list(firsts.values())
        inputs = np.array([(slot, row * len(tracer.values) if row >= 0 else -1) for slot, row in self._inputs], INPUT)
        self.templates = Templates(first_step, np.array(self._steps, STEP), inputs, alike.ravel())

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

    def _step(self, layout: FrameLayout, piece: Piece, positions: dict[str, int]) -> tuple[int, int, int, int]:
        item = piece if isinstance(piece, Expression) else layout.alternative.items[piece.item]
        if isinstance(item, Call):
            assert isinstance(piece, ItemText)
            return TEXT, layout.calls[item], self._number(piece.name), 0
        if item not in self._words:
            used = {name: positions[name] for name in sorted(item.variables & positions.keys())}
            variables = {name: layout.variables[name] for name in sorted(item.variables - used.keys())}
            first = len(self._inputs)
            self._inputs += [(slot, self._alike_row(layout, item, name)) for name, slot in variables.items()]
            self._inputs += [(slot, -1) for slot in used.values()]
            kind = WORDS_BY_POSITION if used else WORDS
            self._words[item] = kind, CLOSINGS + len(self.questions), first, len(self._inputs)
            self.questions.append(Question(item, variables, used))
        return self._words[item]

    def _alike_row(self, layout: FrameLayout, expression: Expression, name: str) -> int:
        """In `v[n.number]`, nouns of one number are alike: it is evaluated for two of them, not for all."""
        parts = list(context(expression, expression.variables - {name}))
        if len(expression.variables) == 1 or any(part.kind == "variable" for part in parts):
            return -1
        values, firsts = self._tracer.values, dict[Hashable, int]()
        self._alike.append(
            {
                number: firsts.setdefault(self._evaluator.fingerprint(parts, {name: values[number]}), number)
                for number in sorted(self._tracer.possible_values[layout.alternative, name])
            }
        )
        return len(self._alike) - 1
