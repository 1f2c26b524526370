"""What each function in a kernel becomes when it is compiled, and a fingerprint of all that a kernel is made from."""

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
    options: dict[str, Any]


class Primitive(NamedTuple):
    module: str
    name: str


class ByType(NamedTuple):
    for_floats: Callable[..., Any]
    for_complex: Callable[..., Any]


Form = Jitted | Primitive | ByType


def with_form(function: Marked, form: Form) -> Marked:
    vars(function)["compiled_form"] = form
    return function


def form_of(value: object) -> Form | None:
    return vars(value).get("compiled_form") if callable(value) and hasattr(value, "__dict__") else None


def globals_used(function: Callable[..., Any]) -> dict[str, Any]:
    return {name: function.__globals__[name] for name in _names(function.__code__) if name in function.__globals__}


def _names(code: CodeType) -> list[str]:
    return [
        *code.co_names,
        *(name for inner in code.co_consts if isinstance(inner, CodeType) for name in _names(inner)),
    ]


def fingerprint(form: Form) -> str:
    """It changes with the file of any function that the kernel reaches, any constant, and the fields of any argument.

    numba's own cache looks only at the kernel's file.
    """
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
