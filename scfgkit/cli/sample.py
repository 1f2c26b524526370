"""`scfg sample`, `enumerate` and `pairs`."""

import json
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any

import click

from scfgkit.cli.common import given_encoding, grammar_argument, note, open_output, output_option, progress
from scfgkit.cli.display import Delimited, probability_text
from scfgkit.formats.corpus import Words, read_sentences

if TYPE_CHECKING:
    from scfgkit.core.trees import Tree
    from scfgkit.grammar import Grammar

_BLOCK = 256
_ENUMERATED_BY_DEFAULT = 1000

_seed_option = click.option("--seed", type=click.IntRange(0), metavar="S", default=0, help="The random seed [0].")
_exclude_option = click.option("--exclude", metavar="FILE", multiple=True, help="Leave out this file's sentences.")


def _excluded(files: tuple[str, ...]) -> Iterable[Words]:
    encoding = given_encoding()
    return (sentence for file in files for sentence in read_sentences(file, encoding)) if files else ()


@click.command()
@grammar_argument
@click.option("-n", "number", type=click.IntRange(0), metavar="N", default=10, help="How many sentences [10].")
@_seed_option
@click.option("--unique", is_flag=True, help="Draw no sentence twice.")
@click.option("--uniform", is_flag=True, help="Make every derivation of a finite language equally likely.")
@_exclude_option
@click.option("--format", "form", type=click.Choice(["text", "tree", "jsonl"]), default="text", help="[text]")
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
    options: dict[str, Any] = {"unique": unique, "uniform": uniform, "exclude": _excluded(exclude)}
    if form != "text":
        trees = grammar.sample_trees(number, seed, **options)
        blocks = _in_blocks(map(str, trees) if form == "tree" else _records(grammar, trees))
    elif unique or uniform or exclude:
        blocks = _in_blocks(
            " ".join(words) or grammar.vocabulary[-1] for words in grammar.stream(number, seed, **options)
        )
    else:
        blocks = grammar._engine.sampler.text(number, seed)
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
    engine = grammar._engine
    extra = int(engine.scfg.prints_end)
    while block := list(islice(trees, _BLOCK)):
        log_probabilities = engine.log_probabilities([(*tree.words, engine.end) for tree in block])
        for tree, log_probability in zip(block, log_probabilities.tolist(), strict=True):
            words = engine.printed(tree.words)
            record = {
                "sentence": " ".join(words) or engine.end,
                "words": words,
                "tree": str(tree),
                "log_probability": log_probability,
                "depths": tree.depths + (0,) * extra,
                "categories": tree.categories + (engine.end,) * extra,
            }
            yield json.dumps(record, ensure_ascii=False)


@click.command("enumerate")
@grammar_argument
@click.option("-n", "number", type=click.IntRange(0), metavar="N", help="How many at most [all, or 1,000 if endless].")
@output_option
def enumerate_sentences(grammar: "Grammar", number: int | None, output: str | None) -> None:
    """List sentences with their probabilities, shortest first, as TSV.

    \b
    Examples:
      scfg enumerate reber -n 20
      scfg enumerate oz --length ..4 -o short.tsv
    """
    from scfgkit.core.lengths import is_finite

    if number is None and not is_finite(grammar._engine.scfg):
        number = _ENUMERATED_BY_DEFAULT
        note(f"The language is infinite, so these are its first {number:,} sentences; give -n or --length for others.")
    table = Delimited(output)
    with open_output(output) as file, progress("Enumerating", number) as advance:
        file.write(table.header(["sentence", "probability"]))
        for words, log_probability in grammar._enumerate(number):
            sentence = table.cell(" ".join(words) or grammar.vocabulary[-1])
            file.write(f"{sentence}{table.delimiter}{probability_text(log_probability)}\n")
            advance(1)


@click.command()
@grammar_argument
@click.option("--violate", metavar="NAME", required=True, help="The constraint that each bad sentence breaks.")
@click.option("--at", type=int, metavar="K", help="Change word K; -1 is the last before the end marker [any].")
@click.option("-n", "number", type=click.IntRange(0), metavar="N", default=10, help="How many pairs [10].")
@_seed_option
@_exclude_option
@output_option
def pairs(
    grammar: "Grammar",
    violate: str,
    at: int | None,
    number: int,
    seed: int,
    exclude: tuple[str, ...],
    output: str | None,
) -> None:
    """Make minimal pairs that differ in one word, as BLiMP's JSON lines. Conditions select the good sentences.

    \b
    Examples:
      scfg pairs rohde-plaut/e --violate agree -n 1000 -o agree.jsonl
      scfg pairs rohde-plaut/e --violate agree --count RC=2 --count Intransitive=1 --at -1
    """
    from scfgkit.evaluation.pairs import generate_pairs

    with open_output(output) as file:
        lines = []  # held back, so that nothing is written if there are too few
        with progress("Making pairs", number) as advance:
            for pair in generate_pairs(grammar, violate, number, seed, _excluded(exclude), at):
                lines.append(json.dumps(pair, ensure_ascii=False) + "\n")
                advance(1)
        file.writelines(lines)
