"""What a kernel is compiled from: the form of each function, the types of the arguments, and a fingerprint."""

import hashlib
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple, TypeVar

import numpy as np

Marked = TypeVar("Marked")

# The bytes that the primitive `copy_stride` copies.
STRIDE = 32


class Jitted(NamedTuple):
    function: Callable[..., Any]
    inline: bool


class Primitive(NamedTuple):
    module: str
    name: str


class ByType(NamedTuple):
    for_floats: Callable[..., Any]
    for_complex: Callable[..., Any]


Form = Jitted | Primitive | ByType

# The types of a call's arguments, flat. A named tuple is its class and then its fields, an array is its dtype, its
# dimensions and whether it is contiguous, and a number is its letter in `struct`.
Signature = tuple[Any, ...]
_LETTERS = {int: "q", np.int64: "q", np.int32: "q", np.uint64: "Q", float: "d", np.float64: "d"}
_LETTERS |= {bool: "?", np.bool_: "?"}


class Request(NamedTuple):
    module: str
    name: str
    fingerprint: str
    signature: Signature


class Flat:
    """An argument that is flattened once for many short calls."""

    def __init__(self, value: Any) -> None:
        self.value = value
        self.signature, self.words = flattened(value)


def flattened(*arguments: Any) -> tuple[Signature, list[Any]]:
    """Their types, and a word of eight bytes for each number or array: for an array, the address of its object."""
    signature: list[Any] = []
    words: list[Any] = []
    _flatten(arguments, signature, words)
    return tuple(signature), words


def _flatten(values: tuple[Any, ...], signature: list[Any], words: list[Any]) -> None:
    for value in values:
        if isinstance(value, np.ndarray):
            signature += value.dtype, value.ndim, value.flags.c_contiguous
            words.append(id(value))
        elif isinstance(value, tuple):
            signature.append(type(value))
            _flatten(value, signature, words)
        elif isinstance(value, Flat):
            signature += value.signature
            words += value.words
        else:
            signature.append(_LETTERS[type(value)])
            words.append(value)


def with_form(function: Marked, form: Form) -> Marked:
    vars(function)["compiled_form"] = form
    return function


def form_of(value: object) -> Form | None:
    return vars(value).get("compiled_form") if callable(value) and hasattr(value, "__dict__") else None


def globals_used(function: Callable[..., Any]) -> dict[str, Any]:
    """With what it closes over."""
    code, cells = function.__code__, function.__closure__ or ()
    closed = {name: cell.cell_contents for name, cell in zip(code.co_freevars, cells, strict=True)}
    return {name: function.__globals__[name] for name in _names(code) if name in function.__globals__} | closed


def _names(code: CodeType) -> list[str]:
    return [
        *code.co_names,
        *(name for inner in code.co_consts if isinstance(inner, CodeType) for name in _names(inner)),
    ]


def fingerprint(form: Form) -> str:
    """It changes with the file of any function that the kernel reaches, any constant, and any argument's fields."""
    facts = list(dict.fromkeys(_facts(form, {})))
    contents = (fact.read_bytes() if isinstance(fact, Path) else fact.encode() for fact in facts)
    return hashlib.sha256(b"\0".join(contents)).hexdigest()[:12]


def _facts(value: Any, seen: dict[int, Any]) -> Iterator[str | Path]:
    value = form_of(value) or value
    if id(value) in seen:
        return
    if isinstance(value, Primitive):
        yield Path(find_spec(value.module).origin)  # type: ignore[arg-type, union-attr]
    elif isinstance(value, Jitted | ByType):
        for part in value:
            yield from _function_facts(part, seen) if callable(part) else [repr(part)]
    elif isinstance(value, type) and hasattr(value, "_fields"):
        seen[id(value)] = value
        yield f"{value.__name__}{value._fields}"
        for field in getattr(value, "__annotations__", {}).values():
            yield from _facts(field, seen)
    elif isinstance(value, FunctionType):
        yield Path(value.__code__.co_filename)


def _function_facts(function: Any, seen: dict[int, Any]) -> Iterator[str | Path]:
    if id(function) in seen:
        return
    seen[id(function)] = function
    yield Path(function.__code__.co_filename)
    for annotation in function.__annotations__.values():
        yield from _facts(annotation, seen)
    used = globals_used(function)
    for module in [each for each in used.values() if isinstance(each, ModuleType)]:  # as in limits.RULES
        used |= {f"{module.__name__}.{name}": vars(module).get(name) for name in _names(function.__code__)}
    for name, value in used.items():
        if isinstance(value, int | float | str | tuple | np.generic | np.dtype | np.ndarray):
            yield f"{name} = {value.tolist() if isinstance(value, np.ndarray) else value!r}"
        elif form_of(value) or "." not in name:
            yield from _facts(value, seen)
