"""SyntaxGym's formulas, such as `(6;%plausible%) < (6;%implausible%)`, parsed and worked out for all items at once."""

import functools
import re
from collections.abc import Callable
from typing import Any, NamedTuple

import lark
import numpy as np

from scfgkit import ScfgError
from scfgkit.plumbing.text import normalise

_TERM = r"\(\s*([^;()\[\]]*[^;()\[\]\s])\s*;\s*%([^%]+)%\s*\)"
# As in SyntaxGym, `&` and `|` bind alike, from the left.
_GRAMMAR = rf"""
?claim: test | claim LOGIC test -> step
?test: sum COMPARISON sum -> step | "(" claim ")" | "[" claim "]"
?sum: atom | sum SIGN atom -> step
?atom: TERM | NUMBER | "(" sum ")" | "[" sum "]" | SIGN atom -> signed
TERM.2: /{_TERM}/
LOGIC: "&" | "|"
COMPARISON: "<" | ">" | "="
SIGN: "+" | "-"
%import common.NUMBER
%ignore /\s+/
"""
_EXPECTED = {
    "TERM": "a region, as in (2;%name%)",
    "NUMBER": "a number",
    "SIGN": "+ or -",
    "COMPARISON": "<, > or =",
    "LOGIC": "& or |",
    "RPAR": ")",
    "RSQB": "]",
}


def _add(left: Any, right: Any) -> Any:
    """After an impossible word there are no figures, and the total stays infinite."""
    is_impossible = (np.isposinf(left) & np.isnan(right)) | (np.isnan(left) & np.isposinf(right))
    return np.where(is_impossible, np.inf, np.add(left, right))


_OPERATIONS: dict[str, Callable[[Any, Any], Any]] = {
    "+": _add,
    "-": np.subtract,
    "<": np.less,
    ">": np.greater,
    "=": functools.partial(np.isclose, rtol=1e-5, atol=1e-3),  # SyntaxGym's tolerances
    "&": np.logical_and,
    "|": np.logical_or,
}


class Term(NamedTuple):
    """A region's number or name, or `*` for all, in a condition."""

    region: str
    condition: str


class Verdicts(NamedTuple):
    """By item. A comparison with nan does not hold, and makes the item `undefined`."""

    holds: np.ndarray
    undefined: np.ndarray


@functools.cache
def _parser() -> lark.Lark:
    return lark.Lark(_GRAMMAR, start="claim", parser="lalr")


class SuiteFormula:
    def __init__(self, text: str, where: str) -> None:
        self.text = text = normalise(text)
        try:
            self._tree = _parser().parse(text)
        except lark.UnexpectedInput as error:
            is_cut_short = isinstance(error, lark.UnexpectedToken) and error.token.type == "$END"
            place = "at its end" if is_cut_short else f"at `{text[error.pos_in_stream :]:.30}`"
            allowed = getattr(error, "accepts", None) or getattr(error, "allowed", ())
            expected = "; or ".join(name for kind, name in _EXPECTED.items() if kind in allowed)
            raise ScfgError(f"{where}: cannot read the formula `{text:.200}` {place}: expected {expected}") from None
        self.terms = [Term(region, condition.strip()) for region, condition in re.findall(_TERM, text)]
        if not self.terms:
            raise ScfgError(f"{where}: the formula `{text:.200}` names no region, as in (2;%name%)")

    def verdicts(self, value_of: Callable[[Term], np.ndarray]) -> Verdicts:
        results: dict[int, Any] = {}
        undefined: Any = False

        def value(part: Any) -> Any:
            if isinstance(part, lark.Tree):
                return results[id(part)]
            if part.type == "NUMBER":
                return float(part)
            region, condition = re.findall(_TERM, part)[0]
            return value_of(Term(region, condition.strip()))

        with np.errstate(invalid="ignore"):
            for step in self._tree.iter_subtrees():  # from the leaves up, and without recursion
                *left, operator, right = step.children
                operands = value(left[0]) if left else 0.0, value(right)
                if operator in ("<", ">", "="):
                    undefined = undefined | np.isnan(operands[0]) | np.isnan(operands[1])
                results[id(step)] = _OPERATIONS[str(operator)](*operands)
        return Verdicts(results[id(self._tree)], undefined)
