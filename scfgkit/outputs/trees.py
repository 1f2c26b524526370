"""Giving trees their outputs and the arguments of their nonterminals."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import islice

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
        for tree, numbers in zip(batch, tracer.arguments(frames), strict=True):
            values = ({name: argument(number) for name, number in node.items()} for node in numbers)
            yield replace(tree, arguments=tuple({} if is_word else next(values) for _, _, is_word in tree.nodes))


def as_argument(value: Value) -> Argument:
    argument = Argument(text if isinstance(text := plain(value), str) else show(value))
    if isinstance(value, Row):
        argument.cells = dict(zip(value.table.columns, map(str, value.cells), strict=True))
    return argument
