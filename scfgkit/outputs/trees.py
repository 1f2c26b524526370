"""Giving trees their outputs and the variables of their nonterminals."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import islice

from scfgkit.compiler.provenance import variables_of
from scfgkit.language.tree import Alternative
from scfgkit.language.values import Row, Value, plain, show
from scfgkit.outputs.tracing import Settling, end_to_end
from scfgkit.outputs.writing import Writer
from scfgkit.plain.trees import Argument, Tree

_BATCH = 256


def described(
    writer: Writer, trees: Iterable[Tree], outputs: Sequence[str], arguments: bool, settling: Settling, seed: int
) -> Iterator[Tree]:
    tracer, trees, done = writer.tracer, iter(trees), 0
    argument = cache(lambda number: as_argument(tracer.values[number]))
    while batch := list(islice(trees, _BATCH)):
        frames = tracer.frames(*end_to_end([tree.origins for tree in batch]), settling, seed, done)
        done += len(batch)
        if outputs:
            texts = zip(batch, writer.words(frames, outputs), strict=True)
            batch = [replace(tree, outputs=dict(zip(outputs, words, strict=True))) for tree, words in texts]
        if not arguments:
            yield from batch
            continue
        for tree, nodes in zip(batch, tracer.bindings(frames), strict=True):
            yield with_bindings(tree, ((alternative, map(argument, numbers)) for alternative, numbers in nodes))


def with_bindings(tree: Tree, bindings: Iterable[tuple[Alternative, Iterable[Argument]]]) -> Tree:
    """For each nonterminal in reading order: its alternative, and its arguments followed by what it drew."""
    arguments: list[dict[str, Argument]] = [{} for _ in tree.nodes]
    draws: list[dict[str, Argument]] = [{} for _ in tree.nodes]
    phrases = (at for at, (_, _, is_word) in enumerate(tree.nodes) if not is_word)
    for at, (alternative, values) in zip(phrases, bindings, strict=True):
        named, count = list(zip(variables_of(alternative), values, strict=True)), len(alternative.parameters)
        arguments[at], draws[at] = dict(named[:count]), dict(named[count:])
    return replace(tree, arguments=tuple(arguments), draws=tuple(draws))


def as_argument(value: Value) -> Argument:
    argument = Argument(text if isinstance(text := plain(value), str) else show(value))
    if isinstance(value, Row):
        argument.cells = dict(zip(value.table.columns, map(str, value.cells), strict=True))
    return argument
