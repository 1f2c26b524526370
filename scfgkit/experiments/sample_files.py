"""Writing a sample as text, trees, a table or JSON, in blocks."""

import codecs
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from itertools import chain, islice
from typing import IO, Any

from scfgkit.corpora.sentences import UNFINISHED, Sentence, Unfinished
from scfgkit.experiments.drawing import warn_of_unmarked_cuts
from scfgkit.grammar.grammar import Grammar, as_grammar, build_of
from scfgkit.grammar.protocol import Language
from scfgkit.inference.capabilities import Derives, Traces, Weighs, need
from scfgkit.plumbing.display import Delimited, record_lines
from scfgkit.plumbing.errors import ScfgError, choices_hint, whole_number
from scfgkit.plumbing.files import FilePath, atomic_write, extension
from scfgkit.plumbing.parquet import write_parquet

_FORMATS = ("text", "tree", "tsv", "csv", "jsonl", "json", "parquet")
_BLOCK = 256
_ROWS_IN_A_GROUP = 1 << 16

# Lines in UTF-8, with the number of sentences in each block of them.
_Blocks = Iterator[tuple[memoryview | bytes, int]]


def write_sample(
    grammar: Language,
    file: FilePath | IO[str],
    n: int,
    seed: int = 0,
    *,
    format: str | None = None,
    unique: bool = False,
    uniform: bool = False,
    exclude: Iterable[Sentence] = (),
    arguments: bool = False,
    advance: Callable[[int], None] = lambda sentences: None,
) -> None:
    """Write `n` sentences of the `grammar` to a `file`, a path or a stream, as `scfg sample` does and as fast.

    The `format` is "text", "tree", "tsv", "csv", "jsonl", "json" or "parquet"; by default, that of the extension, or
    else text. `seed`, `unique`, `uniform`, `exclude` and `arguments` are as for `Grammar.sample_trees`.
    `advance` is told how many sentences each block had.

    >>> import scfgkit, sys
    >>> scfgkit.write_sample(scfgkit.loads('S -> "a" "b" "c"').given(cut=2), sys.stdout, 1, format="jsonl")
    {"sentence": "a b", "words": ["a", "b"], "unfinished": 1}
    """
    grammar, n = as_grammar(grammar), whole_number("n", n)
    path = os.fspath(file) if isinstance(file, str | os.PathLike) else None
    form = format or (extension(path) if extension(path) in _FORMATS else "text")
    if form not in _FORMATS:
        raise ScfgError(f"a sample has no format `{form}`; {choices_hint(str(form), _FORMATS, 'formats')}")
    blocks = _blocks(grammar, n, seed, form, arguments, {"unique": unique, "uniform": uniform, "exclude": exclude})
    opened: Any = nullcontext(file) if path is None else atomic_write(path)
    with opened as stream:
        stream.flush()
        if form == "parquet":
            build = build_of(grammar)
            names = ["sentence", *([UNFINISHED] if build.any_engine.cut else build.shown_outputs)]
            write_parquet(stream, names, _columns(blocks, bool(build.any_engine.cut), advance))
            return
        takes_bytes = hasattr(stream, "buffer") and not stream.isatty() and _is_utf8(stream)
        for block, count in blocks:
            if takes_bytes:
                stream.buffer.write(block)
            else:
                stream.write(str(block, "utf-8"))
            advance(count)


def _is_utf8(stream: IO[str]) -> bool:
    return codecs.lookup(getattr(stream, "encoding", None) or "ascii").name == "utf-8"


def _blocks(grammar: Grammar, number: int, seed: int, form: str, arguments: bool, options: dict[str, Any]) -> _Blocks:
    build = build_of(grammar)
    if form == "tree":
        return _in_blocks(f"{tree}\n" for tree in grammar.sample_trees(number, seed, arguments=arguments, **options))
    if form in ("jsonl", "json"):
        return _in_blocks(record_lines(form, (), _records(grammar, number, seed, arguments, options)))
    if form == "text":
        warn_of_unmarked_cuts(build)
        return _lines(grammar, (), number, seed, options)
    if build.any_engine.cut:
        records = _records(grammar, number, seed, False, options)
        lines = _in_blocks(f"{record['sentence']}\t{record[UNFINISHED]}\n" for record in records)
        return _as_table(lines, form, ["sentence", UNFINISHED])
    outputs = build.shown_outputs
    return _as_table(_lines(grammar, outputs, number, seed, options), form, ["sentence", *outputs])


def _in_blocks(lines: Iterator[str]) -> _Blocks:
    while block := list(islice(lines, _BLOCK)):
        yield "".join(block).encode(), len(block)


def _lines(grammar: Grammar, outputs: tuple[str, ...], number: int, seed: int, options: dict[str, Any]) -> _Blocks:
    """Each sentence with these outputs after it, between tabs."""
    build = build_of(grammar)
    engine = build.any_engine
    end, is_filtered = engine.end, options["unique"] or options["exclude"]
    if outputs and (is_filtered or isinstance(engine, Traces)):
        trees = grammar.sample_trees(number, seed, **options)
        rows = ([engine.printed(tree.words) or (end,), *tree.outputs.values()] for tree in trees)
        return _in_blocks("\t".join(map(" ".join, row)) + "\n" for row in rows)
    if outputs:
        from scfgkit.outputs.sampled import sampled_frames

        batches = sampled_frames(build.writer.tracer, need(engine, Derives), number, seed, options["uniform"])
        return chain.from_iterable(build.writer.lines(frames, outputs, with_sentence=True) for frames in batches)
    if is_filtered or options["uniform"] or not isinstance(engine, Derives):
        return _in_blocks(f"{' '.join(words) or end}\n" for words in grammar.stream(number, seed, **options))
    return engine.sampler.text(number, seed)


def _as_table(blocks: _Blocks, form: str, columns: list[str]) -> _Blocks:
    if form == "parquet":
        yield from blocks
        return
    table = Delimited(form)
    first = list(islice(blocks, 1))  # an error should come before the header
    yield table.header(columns).encode(), 0
    for block, count in chain(first, blocks):
        # No word holds a tab or a line break, so only a quote keeps such lines from being TSV already.
        if form == "csv" or b'"' in bytes(block):
            block = "".join(table.row(line.split("\t")) for line in str(block, "utf-8").split("\n")[:-1]).encode()
        yield block, count


def _columns(blocks: _Blocks, is_cut: bool, advance: Callable[[int], None]) -> Iterator[list[Any]]:
    def lines() -> Iterator[str]:
        for block, count in blocks:
            yield from str(block, "utf-8").split("\n")[:-1]
            advance(count)

    rows = lines()
    while group := list(islice(rows, _ROWS_IN_A_GROUP)):
        cells, width = "\t".join(group).split("\t"), group[0].count("\t") + 1
        yield [cells[::2], list(map(int, cells[1::2]))] if is_cut else [cells[at::width] for at in range(width)]


def _records(
    grammar: Grammar, number: int, seed: int, arguments: bool, options: dict[str, Any]
) -> Iterator[dict[str, Any]]:
    build = build_of(grammar)
    engine, end = build.any_engine, build.any_engine.end
    if not (isinstance(engine, Derives | Traces) or arguments):
        for words in grammar.stream(number, seed, **options):
            mark = {UNFINISHED: int(type(words) is Unfinished)} if engine.cut else {}
            yield {"sentence": " ".join(words) or end, "words": words, **mark}
        return
    trees, extra = grammar.sample_trees(number, seed, arguments=arguments, **options), len(engine.printed(()))
    while block := list(islice(trees, _BLOCK)):
        closed = [(*tree.words, end) for tree in block]
        logs = engine.log_probabilities(closed).tolist() if isinstance(engine, Weighs) else [None] * len(block)
        for tree, log_probability in zip(block, logs, strict=True):
            words = engine.printed(tree.words)
            yield {
                "sentence": " ".join(words) or end,
                **{name: " ".join(tree.outputs[name]) for name in build.shown_outputs},
                "words": words,
                "tree": str(tree),
                "log_probability": log_probability,
                "depths": tree.depths + (0,) * extra,
                "categories": tree.categories + (end,) * extra,
            }
