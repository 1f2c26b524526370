"""`scfg sample`."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

import click

from scfgkit.cli.grammar_options import grammar_argument
from scfgkit.cli.options import exclude_option, excluded, format_option, output_option, seed_option
from scfgkit.cli.output import open_output
from scfgkit.plumbing.display import Delimited, record_lines
from scfgkit.plumbing.progress import progress

if TYPE_CHECKING:
    from scfgkit.grammar.grammar import Grammar

_BLOCK = 256

# Lines in UTF-8, with the number of sentences in each block of them.
_Blocks = Iterator[tuple[memoryview | bytes, int]]


@click.command()
@grammar_argument
@click.option("-n", "number", type=click.IntRange(0), metavar="N", default=10, help="How many sentences [10].")
@seed_option
@click.option("--unique", is_flag=True, help="Draw no sentence twice.")
@click.option("--uniform", is_flag=True, help="Make every derivation of a finite language equally likely.")
@exclude_option
@click.option("--arguments", is_flag=True, help="Show each nonterminal's arguments in its tree, as NP(boy,sg).")
@format_option("text", "tree", "tsv", "csv", "jsonl", "json", help="Tables and JSON hold the grammar's outputs too.")
@output_option
def sample(
    grammar: "Grammar",
    number: int,
    seed: int,
    unique: bool,
    uniform: bool,
    exclude: tuple[str, ...],
    arguments: bool,
    form: str,
    output: str | None,
) -> None:
    """Draw sentences, one a line. A seed always gives the same ones, and a larger -n only adds to them.

    \b
    Examples:
      scfg sample rohde-plaut/e -n 10000 --seed 1 -o train.txt
      scfg sample rohde-plaut/e --count RC=3 --unique --exclude train.txt
      scfg sample oz --length 6 --uniform --format tree --arguments
      scfg sample scan -n 1000 -o commands.tsv
    """
    from scfgkit.grammar.grammar import build_of

    if arguments and form not in ("tree", "jsonl", "json"):
        raise click.UsageError("--arguments shows in trees; add --format tree, jsonl or json")
    options: dict[str, Any] = {"unique": unique, "uniform": uniform, "exclude": excluded(exclude)}
    outputs = build_of(grammar).shown_outputs
    if form == "tree":
        blocks = _in_blocks(f"{tree}\n" for tree in grammar.sample_trees(number, seed, arguments=arguments, **options))
    elif form in ("jsonl", "json"):
        blocks = _in_blocks(record_lines(form, (), _records(grammar, number, seed, arguments, options)))
    elif form == "text":
        blocks = _lines(grammar, (), number, seed, options)
    else:
        blocks = _as_table(_lines(grammar, outputs, number, seed, options), form, ["sentence", *outputs])
    with open_output(output) as file, progress("Sampling", number) as advance:
        for block, count in blocks:
            if file.isatty():
                file.write(str(block, "utf-8"))
            else:
                file.buffer.write(block)  # type: ignore[attr-defined]
            advance(count)


def _in_blocks(lines: Iterator[str]) -> _Blocks:
    while block := list(islice(lines, _BLOCK)):
        yield "".join(block).encode(), len(block)


def _lines(grammar: "Grammar", outputs: tuple[str, ...], number: int, seed: int, options: dict[str, Any]) -> _Blocks:
    """Each sentence with these outputs after it, between tabs."""
    from scfgkit.grammar.grammar import build_of
    from scfgkit.inference.capabilities import Derives, need

    build = build_of(grammar)
    engine = build.any_engine
    end, is_filtered = engine.end, options["unique"] or options["exclude"]
    if outputs and is_filtered:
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
    table = Delimited(None, form)
    first = list(islice(blocks, 1))  # an error should come before the header
    yield table.header(columns).encode(), 0
    for block, count in chain(first, blocks):
        # No word holds a tab or a line break, so only a quote keeps such lines from being TSV already.
        if form == "csv" or b'"' in bytes(block):
            block = "".join(table.row(line.split("\t")) for line in str(block, "utf-8").split("\n")[:-1]).encode()
        yield block, count


def _records(
    grammar: "Grammar", number: int, seed: int, arguments: bool, options: dict[str, Any]
) -> Iterator[dict[str, Any]]:
    from scfgkit.grammar.grammar import build_of
    from scfgkit.inference.capabilities import Derives, Weighs, need

    build = build_of(grammar)
    engine, end = build.any_engine, build.any_engine.end
    if not (isinstance(engine, Derives) or arguments):
        yield from ({"sentence": " ".join(w) or end, "words": w} for w in grammar.stream(number, seed, **options))
        return
    trees, extra = grammar.sample_trees(number, seed, arguments=arguments, **options), len(engine.printed(()))
    while block := list(islice(trees, _BLOCK)):
        log_probabilities = need(engine, Weighs).log_probabilities([(*tree.words, end) for tree in block])
        for tree, log_probability in zip(block, log_probabilities.tolist(), strict=True):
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
