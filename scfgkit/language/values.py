"""The values of expressions, and how one kind stands in for another.

A number is an int or a Fraction, a truth value a bool, and text a str with single spaces between its words.
"""

import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import Any, TypeAlias

from scfgkit.plumbing import limits
from scfgkit.plumbing.errors import Place, choices_hint, listing

Value: TypeAlias = "bool | int | Fraction | str | Items | Row | Table"
Number = int | Fraction

_NUMBER = re.compile(r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE]([+-]?[0-9]+))?")
NUMBER_BITS = (10**limits.NUMBER_DIGITS).bit_length()
_WEIGHT_BOUND = 10**limits.WEIGHT_EXPONENT
SIMPLE = frozenset({int, str})
_TRUTH = {"true": True, "false": False, "": False}


class BadValue(Exception):
    """A value that does not fit its use. Whoever evaluates the expression adds the place."""

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message, hint)
        self.message, self.hint = message, hint


def too_many_digits() -> BadValue:
    return BadValue(f"this number passes the limit of {limits.NUMBER_DIGITS:,} digits")


class Cell(str):
    """Text that came from a table."""

    table = ""
    # How it reads as a number, where that is not how it is typed: "1.5" for "1,5", and "" if that is unclear.
    numeral: str | None = None

    @classmethod
    def of(cls, text: str, table: str) -> "Cell":
        cell = cls(text)
        cell.table = table
        return cell


class Items(tuple[Value, ...]):
    """A list that is not a cell. `of` makes any; the bare constructor only a simple one within the limit."""

    # It holds only whole numbers and text from no table, so Python's own comparing and hashing are right for it.
    is_simple = True
    depth = 1
    _nested_size = 0

    @property
    def size(self) -> int:
        return len(self) + self._nested_size

    @classmethod
    def of(cls, values: Iterable[Value]) -> "Items":
        items = cls(values)
        if SIMPLE.issuperset(map(type, items)) and len(items) <= limits.LIST_ITEMS:
            return items
        inner = [value for value in items if type(value) is Items]
        items.is_simple, items._nested_size = False, sum(value.size for value in inner)
        items.depth = 1 + max((value.depth for value in inner), default=0)
        if items.size > limits.LIST_ITEMS:
            raise BadValue(f"this list passes the limit of {limits.LIST_ITEMS:,} items")
        if items.depth > limits.EXPRESSION_DEPTH:
            raise BadValue(f"this list is nested more than the limit of {limits.EXPRESSION_DEPTH} deep")
        return items


class Row:
    __slots__ = ("cells", "place", "rank", "table")

    def __init__(self, table: "Table", rank: int, cells: tuple[Cell, ...], place: Place) -> None:
        self.table, self.rank, self.cells, self.place = table, rank, cells, place

    def cell(self, column: str) -> Cell:
        position = self.table.columns.get(column)
        if position is None:
            if (heading := self.table.heading(column)) is None:
                raise self.table.no_column(column)
            position = self.table.columns[heading]
        return self.cells[position]

    def place_of(self, position: int) -> Place:
        return cell_place(self.place, self.cells, position)


def cell_place(line: Place, cells: Sequence[str], position: int) -> Place:
    """Where a cell stands in its line; the whole line, if it was typed with escapes or with runs of spaces."""
    start = stop = 0
    for cell in cells[: position + 1]:
        if (start := line.source_line.find(cell, stop)) < 0:
            return line
        stop = start + len(cell)
    return line._replace(column=start + 1, width=stop - start) if stop > start else line


class Table:
    def __init__(self, name: str, columns: Sequence[str], header: Place) -> None:
        self.name, self.header = name, header
        self.columns = {column: position for position, column in enumerate(columns)}
        self.rows: list[Row] = []

    @cached_property
    def _by_folded_heading(self) -> dict[str, list[str]]:
        headings: dict[str, list[str]] = {}
        for column in self.columns:
            headings.setdefault(column.casefold(), []).append(column)
        return headings

    def heading(self, name: str) -> str | None:
        """The column that answers to the name: its own, or else the only one that differs from it in case."""
        if name in self.columns:
            return name
        alike = self._by_folded_heading.get(name.casefold(), [])
        return alike[0] if len(alike) == 1 else None

    def no_column(self, name: str) -> BadValue:
        longer = [each for each in self.columns if re.match(rf"{re.escape(name)}\W", each, re.IGNORECASE)]
        if alike := self._by_folded_heading.get(name.casefold()):
            hint = f"it has {listing(alike)}, which differ only in case"
        elif longer:
            hint = f'a name with spaces or marks goes in brackets and quotes, as in row["{longer[0]}"]'
        elif re.fullmatch("-?[0-9]", name):
            hint = "a row is indexed by a column's name; for the letters of a cell, use `.startswith` or `.endswith`"
        else:
            hint = choices_hint(name, self.columns, "columns")
        return BadValue(f"table `{self.name}` has no column `{name}`", hint)

    def column(self, name: str) -> list[Cell]:
        return [row.cells[self.columns[name]] for row in self.rows]

    @cached_property
    def _by_first_cell(self) -> dict[str, list[Row]]:
        rows: dict[str, list[Row]] = {}
        for row in self.rows:
            rows.setdefault(row.cells[0], []).append(row)
        return rows

    def find(self, key: Value) -> Row:
        key = plain(key)
        if isinstance(key, str):
            found = self._by_first_cell.get(key, [])
        else:
            found = [row for row in self.rows if equal(row, key)]
        if not found:
            hint = choices_hint(key, self._by_first_cell, "first cells") if isinstance(key, str) else ""
            raise BadValue(f"no row of table `{self.name}` starts with {describe(key)}", hint)
        if len(found) > 1:
            lines = f"lines {found[0].place.line} and {found[1].place.line} of {found[0].place.file}"
            raise BadValue(f"several rows of table `{self.name}` start with {describe(key)}", f"see {lines}")
        return found[0]


def text_of(typed: str) -> str:
    return " ".join(typed.split())


def plain(value: Value) -> Value:
    """A row stands for its first cell."""
    return value.cells[0] if isinstance(value, Row) else value


def simplest(number: Number) -> Number:
    if max(number.numerator.bit_length(), number.denominator.bit_length()) > NUMBER_BITS:
        raise too_many_digits()
    return number.numerator if number.denominator == 1 else number


@lru_cache(maxsize=1 << 16)
def read_number(text: str) -> Number | None:
    match = _NUMBER.fullmatch(text)
    if not match:
        return None
    if len(text) > limits.NUMBER_DIGITS or abs(int(match[1] or 0)) > limits.NUMBER_DIGITS:
        raise too_many_digits()
    if match[1]:
        return simplest(Fraction(text))
    whole, _, decimals = text.partition(".")  # which is several times faster
    return simplest(Fraction(int(whole + decimals), 10 ** len(decimals)))


def _spelt_number(text: str) -> Number | None:
    numeral = getattr(text, "numeral", None)
    if numeral == "":
        raise BadValue(
            f"it is unclear whether the mark in {describe(text)} is a decimal one or groups thousands",
            f"write {re.sub('[.,]', '', text)} for the whole number, or {text}0 for the fraction",
        )
    return read_number(numeral or str(text))


def as_number(value: Value) -> Number:
    if type(value) is int or type(value) is Fraction:
        return value
    text = plain(value)
    number = _spelt_number(text) if isinstance(text, str) else None
    if number is None:
        hint = "write `1 if … else 0` to count a truth value" if type(value) is bool else ""
        raise BadValue(f"expected a number, but this is {describe(value)}", hint)
    return number


def as_whole(value: Value) -> int:
    number = as_number(value)
    if type(number) is not int:
        raise BadValue(f"expected a whole number, but this is {describe(value)}")
    return number


def as_truth(value: Value) -> bool:
    if type(value) is bool:
        return value
    text = plain(value)
    truth = _TRUTH.get(text.lower()) if isinstance(text, str) else None
    if truth is None:
        raise BadValue(f"expected true or false, but this is {describe(value)}", "compare it, as with `==` or `in`")
    return truth


def as_list(value: Value) -> Sequence[Value]:
    if type(value) is Items:
        return value
    value = plain(value)
    if isinstance(value, Cell):
        return [Cell.of(word, value.table) for word in value.split()] if " " in value or not value else [value]
    if isinstance(value, str):
        return value.split()
    if isinstance(value, Table):
        return value.rows
    raise BadValue(f"expected a table, a list or a cell, but this is {describe(value)}")


def as_weight(value: Value) -> Number:
    weight = as_number(value)
    if weight.numerator < 0:
        raise BadValue(f"a weight cannot be negative, but this is {describe(weight)}")
    return weight


def weight_as_float(weight: Number) -> float:
    above, below = weight.as_integer_ratio()
    if above and (above > _WEIGHT_BOUND * below or above * _WEIGHT_BOUND < below):
        exponent = limits.WEIGHT_EXPONENT
        raise BadValue(f"this weight passes the limit: it must be 0, or between 1e-{exponent} and 1e{exponent}")
    return above / below


def equal(left: Value, right: Value) -> bool:
    if type(left) is type(right) and type(left) in SIMPLE:
        return left == right
    if isinstance(left, Row) and isinstance(right, Row):
        return left.table is right.table and left.rank == right.rank
    left, right = plain(left), plain(right)
    if isinstance(right, str):
        left, right = right, left
    if isinstance(left, str):
        if isinstance(right, str):
            return left == right
        if type(right) is bool:
            return _TRUTH.get(left.lower()) is right
        if isinstance(right, int | Fraction):
            return _spelt_number(left) == right
    if isinstance(left, str | Items | Table) and isinstance(right, Items | Table):
        lefts, rights = as_list(left), as_list(right)
        return len(lefts) == len(rights) and all(map(equal, lefts, rights))
    return (type(left) is bool) == (type(right) is bool) and bool(left == right)


def words_of(value: Value) -> Iterator[tuple[str, str]]:
    """The words that a value produces, each with the table that it came from, if any."""
    value = plain(value)
    if isinstance(value, str):
        table = getattr(value, "table", "")
        yield from ((str(word), table) for word in value.split())
    elif type(value) is int:
        yield str(value), ""
    elif type(value) is Items:
        for item in value:
            yield from words_of(item)
    else:
        hint = f"draw a row first: `{{x}} for x in {value.name}`" if isinstance(value, Table) else ""
        raise BadValue(f"{describe(value)} cannot be produced as words", hint)


def key_of(value: Value) -> Hashable:
    """Equal for two values only if nothing can tell them apart. Python alone would take true for 1."""
    if type(value) is Cell:
        return Cell, value, value.table, value.numeral
    if type(value) is bool:
        return bool, value
    if type(value) is Items:
        return value if value.is_simple else (Items, *map(key_of, value))
    return value


def to_python(value: Value) -> Any:
    """In Python's own types, for callers of the library."""
    value = plain(value)
    if isinstance(value, Items | Table):
        return [to_python(item) for item in as_list(value)]
    if isinstance(value, Fraction) and abs(value) < 1e300:
        return float(value)
    return str(value) if isinstance(value, str) else value


def show(value: Value) -> str:
    """The value, much as it would be typed."""
    value = plain(value)
    if type(value) is bool:
        return str(value).lower()
    if type(value) is Items:
        return f"[{', '.join(map(show, value[:8]))}{', …' if len(value) > 8 else ''}]"
    if isinstance(value, Table):
        return value.name
    if type(value) is Fraction and 1e-300 < abs(value) < 1e300:
        short = f"{float(value):.12g}"
        return repr(float(value)) if short.lstrip("-").isdigit() else short
    text = str(value)
    return text if len(text) <= 40 else f"{text[:40]}…"


def describe(value: Value) -> str:
    if isinstance(value, Row):
        return f"the row `{show(value)}` of table `{value.table.name}`"
    if isinstance(value, Cell) and value.table:
        return f"{f'`{show(value)}`' if value else 'an empty cell'} from table `{value.table}`"
    if isinstance(value, str):
        return f'the text "{show(value)}"'
    kinds = {bool: "truth value", Items: "list", Table: "table"}
    return f"the {kinds.get(type(value), 'number')} `{show(value)}`"
