"""`scfg parse`."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from scfgkit.cli.grammar_options import grammar_argument
from scfgkit.cli.options import format_option, output_option
from scfgkit.cli.output import open_output
from scfgkit.corpora.sentences import split
from scfgkit.plumbing.display import as_json, probability_text
from scfgkit.scoring.unknown_words import note_unknown_words

if TYPE_CHECKING:
    from scfgkit.grammar.grammar import Grammar
    from scfgkit.grammar.parses import Parse

_PARTIAL_ANALYSES = 3


@click.command()
@grammar_argument
@click.argument("sentence", nargs=-1, required=True)
@click.option("--top", type=click.IntRange(1), metavar="K", help="Rank the K likeliest parses.")
@click.option(
    "--prefix",
    "is_prefix",
    is_flag=True,
    help=f"The sentence may go on: rank its partial analyses after each word [--top {_PARTIAL_ANALYSES}].",
)
@click.option("--arguments", is_flag=True, help="Show each nonterminal's arguments, as NP(boy,sg).")
@format_option("text", "json", "svg", "forest", tex="forest")
@output_option
def parse(
    grammar: "Grammar",
    sentence: tuple[str, ...],
    top: int | None,
    is_prefix: bool,
    arguments: bool,
    form: str,
    output: str | None,
) -> None:
    """Give a sentence's probability and its best trees, or say which word fails and on which constraint.

    With --top or --prefix, JSON has `parses`, each with its `tree`, `probability`, `log_probability` and `share`, the
    probability given the words. With --prefix it also has `steps`, the same for each `word`.

    In a partial tree, `(VP …)` is still to be expanded, `("was" …)` or `(Noun …)` is a word that a chosen rule has
    still to produce, and `(…)` is the rest of an alternative, which waits on a draw or a condition. An argument such as
    `boy_etc` is any row of the word class that starts with `boy`.

    \b
    Examples:
      scfg parse rohde-plaut/e "boys who sing walk"
      scfg parse oz "dog that dorothy loves bites witch" --top 5 --format json
      scfg parse oz "dog that dorothy" --prefix
      scfg parse rohde-plaut/e "boys who sing walk" --arguments -o tree.svg
    """
    if form == "svg" and (top or 1) > 1:
        raise click.UsageError("an SVG file holds one tree; for several, use --format forest")
    if is_prefix and not split(sentence):
        raise click.UsageError("--prefix needs at least one word")
    note_unknown_words(grammar, sentence)
    steps = []
    if is_prefix:
        by_word = grammar.partial_parses(sentence, top or _PARTIAL_ANALYSES, arguments=arguments)
        steps, parses = list(zip(split(sentence), by_word, strict=True)), by_word[-1]
    else:
        parses = grammar.parses(sentence, top or 1, arguments=arguments)
    with open_output(output) as file:
        if form == "json":
            record = _record(parses, is_ranked=bool(top or is_prefix))
            if is_prefix:
                record["steps"] = [{"word": word, **_record(ranked, is_ranked=True)} for word, ranked in steps]
            file.write(as_json(record, indent=None))
        elif form == "svg":
            file.write(parses[0].tree.svg())
        elif form == "forest":
            file.write("\n".join(each.tree.forest() for each in parses))
        elif is_prefix:
            file.write("\n".join(f"{word}: {''.join(_ranking(ranked))}" for word, ranked in steps))
        else:
            file.writelines(_ranking(parses) if top else _drawn(parses[0]))


def _record(parses: list["Parse"], is_ranked: bool) -> dict[str, Any]:
    tree, whole, best = parses[0]
    record = {"probability": math.exp(whole), "log_probability": whole, "tree": str(tree), "tree_log_probability": best}
    if is_ranked:
        record["parses"] = [
            {
                "tree": str(each.tree),
                "probability": math.exp(each.tree_log_probability),
                "log_probability": each.tree_log_probability,
                "share": each.share,
            }
            for each in parses
        ]
    return record


def _drawn(best: "Parse") -> Iterator[str]:
    share = f" (this tree has {100 * best.share:.4g}% of it)" if best.share < 1 - 1e-9 else ""
    yield f"probability {probability_text(best.log_probability)}{share}\n\n{best.tree}\n\n{best.tree.drawing()}\n"


def _ranking(parses: list["Parse"]) -> Iterator[str]:
    yield f"probability {probability_text(parses[0].log_probability)}\n"
    for each in parses:
        yield f"{100 * each.share:>10.4g}%  {each.tree}\n"
    if (rest := 1 - math.fsum(each.share for each in parses)) > 1e-9:
        yield f"{100 * rest:>10.4g}%  in others\n"
