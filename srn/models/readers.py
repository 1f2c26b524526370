"""A grammar in the place of a model."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import scfgkit
from scfgkit import Grammar, Reader, ScfgError
from scfgkit.plumbing.files import FilePath, extension
from scfgkit.plumbing.importing import names_code
from srn.models.registry import PRETRAINED

_GRAMMAR_EXTENSIONS = ("grammar", "cfg", "pcfg", "fcfg", "gr")

COMPILE_FIRST = "write a bounded grammar first, with `scfg compile GRAMMAR --length ..N -o FILE.grammar`"


@contextmanager
def in_place_of_length(advice: str) -> Iterator[None]:
    """For where a refusal may advise --length, which the user cannot give there."""
    try:
        yield
    except ScfgError as error:
        if "--length" not in str(error):
            raise
        raise ScfgError(f"{error}\n{advice}.") from None


def grammar_and_memory(model: FilePath) -> tuple[str, str | None] | None:
    """The parts of G or G@MEMORY. None for the name of any other model."""
    name = os.fspath(model)
    if name.startswith(PRETRAINED):
        return None
    if os.path.isfile(name):
        return (name, None) if extension(name) in _GRAMMAR_EXTENSIONS else None
    grammar, has_memory, memory = name.rpartition("@")
    if has_memory and extension(memory) != "npz":
        return grammar, memory
    return (name, None) if names_code(name) or extension(name) in ("", *_GRAMMAR_EXTENSIONS) else None


def named_reader(
    model: FilePath,
    memory: str | None = None,
    draws: int | None = None,
    seed: int = 0,
    encoding: str = "utf-8",
    load: Callable[[str], Grammar] | None = None,
) -> Reader | None:
    """`memory` is for a grammar that names none."""
    if not (parts := grammar_and_memory(model)):
        return None
    grammar = load(parts[0]) if load else scfgkit.load(parts[0], encoding=encoding)
    memory = memory if parts[1] is None else parts[1]
    return Reader(grammar, memory, draws=None if memory is None else draws, seed=seed, encoding=encoding)
