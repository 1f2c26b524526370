"""What the operators and built-in functions of expressions do."""

import hashlib
import operator
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache
from typing import Any

from scfgkit.language.values import (
    NUMBER_BITS,
    SIMPLE,
    BadValue,
    Cell,
    Items,
    Number,
    Row,
    Table,
    Value,
    as_list,
    as_number,
    as_whole,
    describe,
    equal,
    plain,
    simplest,
    text_of,
    too_many_digits,
    words_of,
)
from scfgkit.plumbing import limits
from scfgkit.plumbing.text import normalise

_SHORT_RANGE = 256


def _arithmetic(function: Callable[[Number, Number], Number]) -> Callable[[Value, Value], Number]:
    def apply(left: Value, right: Value) -> Number:
        try:
            if type(left) is int and type(right) is int:
                result = function(left, right)
            else:
                result = function(as_number(left), as_number(right))
        except ZeroDivisionError:
            raise BadValue("division by zero") from None
        return result if type(result) is int and result.bit_length() <= NUMBER_BITS else simplest(result)

    return apply


def _power(base: Number, exponent: Number) -> Number:
    if type(exponent) is int:
        bits = max(base.numerator.bit_length(), base.denominator.bit_length()) - 1
        if bits * abs(exponent) > NUMBER_BITS:
            raise too_many_digits()
        return (base if exponent >= 0 else Fraction(base)) ** exponent
    if base < 0:
        raise BadValue("a negative number has no fractional power")
    try:
        rounded = float(base) ** float(exponent)
    except OverflowError:
        rounded = 0.0
    if base and rounded < 1e-300:
        raise BadValue("this fractional power passes the limit of floating point, about 1e-300 to 1e300")
    return Fraction(rounded)


_sum = _arithmetic(operator.add)


def _plus(left: Value, right: Value) -> Value:
    if type(left) is int and type(right) is int:
        return total if (total := left + right).bit_length() <= NUMBER_BITS else simplest(total)
    if type(left) is Items and type(right) is Items:
        joined = Items(left + right)
        return joined if left.is_simple and right.is_simple and len(joined) <= limits.LIST_ITEMS else Items.of(joined)
    if isinstance(left, Items | Table) or isinstance(right, Items | Table):
        return Items.of([*as_list(left), *as_list(right)])
    try:
        return _sum(left, right)
    except BadValue as error:
        texts = isinstance(plain(left), str) and isinstance(plain(right), str)
        raise BadValue(error.message, error.hint or ("`~` joins two words" if texts else "")) from None


def appended(left: Value, last: Value) -> Value:
    """`left + [last]`, which is how a lazy grammar remembers a word."""
    if type(left) is Items and type(last) in SIMPLE and left.is_simple and len(left) < limits.LIST_ITEMS:
        return Items(left + (last,))  # noqa: RUF005 (it is slow)
    return _plus(left, listed(last))


def _join(left: Value, right: Value) -> str:
    return (_joined_lately if type(left) in SIMPLE and type(right) in SIMPLE else _joined)(left, right)


def _joined(left: Value, right: Value) -> str:
    words = []
    for side in (left, right):
        produced = list(words_of(side))
        if len(produced) > 1:
            raise BadValue(f"`~` joins single words, but this is {describe(side)}")
        words += produced
    joined = normalise("".join(word for word, _ in words))
    if len(joined) > limits.WORD_CHARACTERS:
        raise BadValue(f"this word passes the limit of {limits.WORD_CHARACTERS:,} characters")
    return Cell.of(joined, next((table for _, table in words if table), ""))


_joined_lately: Callable[[Any, Any], str] = lru_cache(maxsize=1 << 12)(_joined)


def _contains(item: Value, container: Value) -> bool:
    word = plain(item)
    if isinstance(word, str) and isinstance(container, str):
        return word in container.split()
    if type(container) is Items and _are_alike(item, container):
        return item in container
    return any(equal(item, member) for member in as_list(container))


def _count(container: Value, item: Value) -> int:
    if type(container) is Items and _are_alike(item, container):
        return container.count(item)
    return sum(equal(item, member) for member in as_list(container))


def _are_alike(item: Value, items: Items) -> bool:
    """Whether Python compares them as we do. To us, the text "1" equals the number 1."""
    return type(item) in SIMPLE and {type(item)}.issuperset(map(type, items))


def _ordering(function: Callable[[Number, Number], bool]) -> Callable[[Value, Value], bool]:
    def apply(left: Value, right: Value) -> bool:
        if type(left) is int and type(right) is int:
            return function(left, right)
        return function(as_number(left), as_number(right))

    return apply


def index(indexed: Value, key: Value) -> Value:
    if type(indexed) is Items and type(key) is int and -len(indexed) <= key < len(indexed):
        return indexed[key]
    if isinstance(indexed, Row):
        name = plain(key)
        if not isinstance(name, str) and type(name) is not int:
            raise BadValue(f"expected the name of a column, but this is {describe(key)}")
        return indexed.cell(str(name))
    if isinstance(indexed, Table):
        return indexed.find(key)
    items, position = as_list(indexed), as_whole(key)
    if not -len(items) <= position < len(items):
        raise BadValue(f"there is no item {position} in {describe(indexed)}", "items count from 0")
    return items[position]


def sliced(whole: Value, start: "Value | None", stop: "Value | None", step: "Value | None") -> Items:
    if start is not None and type(start) is not int:
        start = as_whole(start)
    if stop is not None and type(stop) is not int:
        stop = as_whole(stop)
    if step is not None and not (step := as_whole(step)):
        raise BadValue("the step of a slice cannot be 0")
    if type(whole) is Items and whole.is_simple:
        return Items(whole[start:stop:step])
    return Items.of(as_list(whole)[start:stop:step])


def listed(*values: Value) -> Items:
    return Items(values) if len(values) == 1 and type(values[0]) in SIMPLE else Items.of(values)


def _sorted(value: Value) -> Items:
    """By number if all are or spell numbers, and otherwise as texts, in code-point order."""
    items: Any = value
    if type(items) is Items and items.is_simple and (not items or type(items[0]) is int):
        try:
            return Items(sorted(items))  # type: ignore[type-var]
        except TypeError:  # there is text among them
            pass
    items = as_list(value)
    try:
        return Items.of(sorted(items, key=as_number))
    except BadValue as error:
        if error.hint or not all(isinstance(plain(item), str) for item in items):
            raise BadValue(error.message, error.hint or "`sorted` takes numbers or texts, not both") from None
    return Items.of(sorted(items, key=_text))


def _shuffled(value: Value, *seeds: Value) -> Items:
    """Places are sorted by a hash, so that the order is the same with every version of every library."""
    items, seed = as_list(value), hashlib.sha256(_spelt(Items.of(seeds or [value])).encode()).hexdigest()
    places = sorted(range(len(items)), key=lambda at: hashlib.sha256(f"{seed} {len(items)} {at}".encode()).digest())
    return Items.of(items[at] for at in places)


def _spelt(value: Value) -> str:
    if isinstance(value, Items | Table):
        return f"[{','.join(map(_spelt, as_list(value)))}]"
    text = str(plain(value))
    return f"{len(text)}:{text}"


def column(row: Value, name: str) -> Value:
    if not isinstance(row, Row):
        hint = f"draw a row first: `for x in {row.name}`, then `x.{name}`" if isinstance(row, Table) else ""
        if isinstance(row, str):
            hint = f"write `.{name}(…)`, with brackets" if name in METHODS else f"to look its row up: `Table[…].{name}`"
        raise BadValue(f"only a row has columns, but this is {describe(row)}", hint)
    return row.cell(name)


@lru_cache(maxsize=_SHORT_RANGE)
def _up_to(stop: int) -> Items:
    return Items(range(stop))


def _range(*bounds: Value) -> Items:
    if len(bounds) == 1 and type(stop := bounds[0]) is int and stop < _SHORT_RANGE:
        return _up_to(stop)
    whole = [as_whole(bound) for bound in bounds]
    if whole[2:] == [0]:
        raise BadValue("the step of a range cannot be 0")
    return Items.of(range(*whole)[: limits.LIST_ITEMS + 1])


def _extreme(function: Callable[[list[Number]], Number]) -> Callable[..., Number]:
    def apply(*values: Value) -> Number:
        numbers = [as_number(value) for value in (as_list(values[0]) if len(values) == 1 else values)]
        if not numbers:
            raise BadValue(f"an empty list has no {function.__name__}")
        return function(numbers)

    return apply


def _total(value: Value) -> Number:
    total: Number = 0
    for item in as_list(value):  # each step is held to the limit on digits
        total = _sum(total, item)
    return total


def _abs(value: Value) -> Number:
    number = as_number(value)
    return -number if number < 0 else number


def _rank(row: Value) -> int:
    if not isinstance(row, Row):
        raise BadValue(f"only a row has a rank, but this is {describe(row)}")
    return row.rank


def _text(value: Value) -> str:
    text = plain(value)
    if not isinstance(text, str) and type(text) is not int:
        raise BadValue(f"expected text, but this is {describe(value)}")
    return str(text)


def _affix_test(test: Callable[[str, tuple[str, ...]], bool]) -> Callable[[Value, Value], bool]:
    def apply(text: Value, affixes: Value) -> bool:
        each = as_list(affixes) if isinstance(affixes, Items | Table) else [affixes]
        return test(_text(text), tuple(map(_text, each)))

    return apply


def _respelling(function: Callable[..., str]) -> Callable[..., Cell]:
    def apply(text: Value, *arguments: Value) -> Cell:
        result = text_of(normalise(function(_text(text), *map(_text, arguments))))
        return Cell.of(result, getattr(plain(text), "table", ""))

    return apply


def _replace(text: str, old: str, new: str) -> str:
    if not old:
        raise BadValue("`replace` is given nothing to look for", 'for a space, write " " in the call itself')
    if len(new) > len(old) and len(text) + text.count(old) * (len(new) - len(old)) > limits.WORD_CHARACTERS:
        raise BadValue(f"this text passes the limit of {limits.WORD_CHARACTERS:,} characters")
    return text.replace(old, new)


BINARY: dict[str, Callable[[Value, Value], Value]] = {
    "+": _plus,
    "-": _arithmetic(operator.sub),
    "*": _arithmetic(operator.mul),
    "/": _arithmetic(Fraction),
    "//": _arithmetic(operator.floordiv),
    "%": _arithmetic(operator.mod),
    "**": _arithmetic(_power),
    "~": _join,
}

COMPARISONS: dict[str, Callable[[Value, Value], bool]] = {
    "==": equal,
    "!=": lambda left, right: not equal(left, right),
    "<": _ordering(operator.lt),
    "<=": _ordering(operator.le),
    ">": _ordering(operator.gt),
    ">=": _ordering(operator.ge),
    "in": _contains,
    "not in": lambda item, container: not _contains(item, container),
}

# Each with the fewest and the most arguments that it takes.
FUNCTIONS: dict[str, tuple[Callable[..., Value], int, int]] = {
    "range": (_range, 1, 3),
    "len": (lambda value: len(value if type(value) is Items else as_list(value)), 1, 1),
    "min": (_extreme(min), 1, limits.LIST_ITEMS),
    "max": (_extreme(max), 1, limits.LIST_ITEMS),
    "abs": (_abs, 1, 1),
    "rank": (_rank, 1, 1),
    "sum": (_total, 1, 1),
    "sorted": (_sorted, 1, 1),
    "reversed": (lambda value: sliced(value, None, None, -1), 1, 1),
    "shuffled": (_shuffled, 1, limits.LIST_ITEMS),
}

# The methods of text, and `count` for any list, each with the number of its arguments.
METHODS: dict[str, tuple[Callable[..., Value], int]] = {
    "startswith": (_affix_test(str.startswith), 1),
    "endswith": (_affix_test(str.endswith), 1),
    "removeprefix": (_respelling(str.removeprefix), 1),
    "removesuffix": (_respelling(str.removesuffix), 1),
    "replace": (_respelling(_replace), 2),
    "capitalize": (_respelling(str.capitalize), 0),
    "lower": (_respelling(str.lower), 0),
    "upper": (_respelling(str.upper), 0),
    "count": (_count, 1),
}
