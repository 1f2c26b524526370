"""`scfg sample`."""

import json
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any

import click

from scfgkit.console.grammar_options import grammar_argument
from scfgkit.console.options import exclude_option, excluded, format_option, output_option, seed_option
from scfgkit.console.output import open_output
from scfgkit.plumbing.progress import progress

if TYPE_CHECKING:
    from scfgkit.grammar.grammar import Grammar
    from scfgkit.plain.trees import Tree

_BLOCK = 256


@click.command()
@grammar_argument
@click.option("-n", "number", type=click.IntRange(0), metavar="N", default=10, help="How many sentences [10].")
@seed_option
@click.option("--unique", is_flag=True, help="Draw no sentence twice.")
@click.option("--uniform", is_flag=True, help="Make every derivation of a finite language equally likely.")
@exclude_option
@format_option("text", "tree", "jsonl")
@output_option
def sample(
    grammar: "Grammar",
    number: int,
    seed: int,
    unique: bool,
    uniform: bool,
    exclude: tuple[str, ...],
    form: str,
    output: str | None,
) -> None:
    """Draw sentences, one a line. A seed always gives the same ones, and a larger -n only adds to them.

    \b
    Examples:
      scfg sample rohde-plaut/e -n 10000 --seed 1 -o train.txt
      scfg sample rohde-plaut/e --count RC=3 --unique --exclude train.txt
      scfg sample oz --length 6 --uniform --format tree
    """
    from scfgkit.grammar.grammar import build_of

    options: dict[str, Any] = {"unique": unique, "uniform": uniform, "exclude": excluded(exclude)}
    if form != "text":
        trees = grammar.sample_trees(number, seed, **options)
        blocks = _in_blocks(map(str, trees) if form == "tree" else _records(grammar, trees))
    elif unique or uniform or exclude:
        blocks = _in_blocks(
            " ".join(words) or grammar.vocabulary[-1] for words in grammar.stream(number, seed, **options)
        )
    else:
        blocks = build_of(grammar).engine.sampler.text(number, seed)
    with open_output(output) as file, progress("Sampling", number) as advance:
        for block, count in blocks:
            if file.isatty():
                file.write(str(block, "utf-8"))
            else:
                file.buffer.write(block)  # type: ignore[attr-defined]
            advance(count)


def _in_blocks(lines: Iterator[str]) -> Iterator[tuple[memoryview, int]]:
    while block := list(islice(lines, _BLOCK)):
        yield memoryview("\n".join([*block, ""]).encode()), len(block)


def _records(grammar: "Grammar", trees: Iterator["Tree"]) -> Iterator[str]:
    from scfgkit.grammar.grammar import build_of

    engine = build_of(grammar).engine
    end = engine.vocabulary.end
    extra = int(engine.scfg.prints_end)
    while block := list(islice(trees, _BLOCK)):
        log_probabilities = engine.log_probabilities([(*tree.words, end) for tree in block])
        for tree, log_probability in zip(block, log_probabilities.tolist(), strict=True):
            words = engine.printed(tree.words)
            record = {
                "sentence": " ".join(words) or end,
                "words": words,
                "tree": str(tree),
                "log_probability": log_probability,
                "depths": tree.depths + (0,) * extra,
                "categories": tree.categories + (end,) * extra,
            }
            yield json.dumps(record, ensure_ascii=False)
