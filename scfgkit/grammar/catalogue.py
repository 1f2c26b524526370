"""What each bundled grammar offers, read without compiling it."""

from collections.abc import Iterator
from typing import NamedTuple

from scfgkit.language.bundled import bundled_grammars
from scfgkit.language.evaluate import Evaluator
from scfgkit.language.resolve import resolve
from scfgkit.language.source import read_source
from scfgkit.language.values import show
from scfgkit.plumbing import limits
from scfgkit.plumbing.files import read_text


class CatalogueEntry(NamedTuple):
    title: str
    params: dict[str, str]
    outputs: tuple[str, ...]


def catalogue() -> Iterator[tuple[str, CatalogueEntry]]:
    for name, path in bundled_grammars().items():
        text = read_text(path)
        program = resolve(read_source(text, name, path, "utf-8"), {}, (), None, Evaluator(limits.RULES))
        params = {param: show(value) for param, value in program.params.items()}
        yield name, CatalogueEntry(text.splitlines()[0].lstrip("# "), params, tuple(program.outputs))
