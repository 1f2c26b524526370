"""`scfg score`, and the options and tables that `srn eval` shares with it."""

import json
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any, TypeVar

import click

from scfgkit.cli.common import Command, given_encoding, grammar_argument, open_output, output_option, progress
from scfgkit.text import printable

if TYPE_CHECKING:
    from scfgkit.evaluation.measures import Scores
    from scfgkit.grammar import Grammar

Item = TypeVar("Item")

_OPTIONS = [
    click.option("--blame", is_flag=True, help="Split the probability on illegal words by the constraints broken."),
    click.option("--extra-words", is_flag=True, help="Count the model's words that G lacks as illegal."),
    click.option(
        "--by",
        multiple=True,
        type=click.Choice(["position", "length", "category"]),
        help="Add a table; JSON always has all three.",
    ),
    click.option("--format", "style", type=click.Choice(["text", "json"]), default="text", help="[text]"),
    click.option("--jobs", metavar="N", type=click.IntRange(1), help="Cores for the exact predictions [all]."),
    output_option,
]


def scoring_options(command: Command) -> Command:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def counted(items: Iterable[Item], advance: Callable[[int], None]) -> Iterator[Item]:
    """The items, reported to a progress bar by the thousand."""
    for number, item in enumerate(items, 1):
        if number % 1000 == 0:
            advance(1000)
        yield item


def _strict(value: Any) -> Any:
    """JSON has no infinity."""
    if isinstance(value, dict):
        return {key: _strict(item) for key, item in value.items()}
    return None if isinstance(value, float) and not math.isfinite(value) else value


def as_json(results: dict[str, Any]) -> str:
    return json.dumps(_strict(results), ensure_ascii=False, indent=2) + "\n"


def as_table(rows: Sequence[Sequence[object]]) -> str:
    """Rows in aligned columns."""
    from rich.cells import cell_len

    cells = [[f"{cell:.5g}" if isinstance(cell, float) else printable(str(cell)) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    padded = ([cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)] for row in cells)
    return "".join("  ".join(row).rstrip() + "\n" for row in padded)


def scores_as_dict(scores: "Scores") -> dict[str, Any]:
    from scfgkit.evaluation.measures import UNITS

    return {key: value for key, value in asdict(scores).items() if value is not None} | {"units": UNITS}


def scores_as_text(scores: "Scores", by: Sequence[str]) -> str:
    from scfgkit.evaluation.measures import UNITS

    measures = [(name, getattr(scores, name), getattr(scores.over_categories, name), UNITS[name]) for name in UNITS]
    parts = [
        f"{scores.sentences:,} sentences, {scores.tokens:,} tokens\n",
        as_table([("measure", "over words", "over categories", ""), *measures]),
    ]
    if scores.blame is not None:
        causes = sorted(scores.blame.items(), key=lambda part: -part[1])
        shares = [(cause, amount, f"{amount / (scores.illegal or 1):.1%}") for cause, amount in causes if amount]
        parts.append(as_table([("cause", "illegal", "share"), *shares]))
    for grouping in by:
        groups = [(group, *vars(means).values()) for group, means in getattr(scores, f"by_{grouping}").items()]
        parts.append(as_table([(grouping, "tokens", *UNITS), *groups]))
    return "\n".join(parts)


@click.command(short_help="Measure a model's distance from the exact distribution.")
@grammar_argument
@click.argument("file")
@click.option("--predictions", metavar="F.npz", required=True, help="The model's prediction file for FILE.")
@click.option("--unnormalised", is_flag=True, help="Accept rows that do not sum to 1, such as sigmoid outputs.")
@scoring_options
def score(
    grammar: "Grammar",
    file: str,
    predictions: str,
    unnormalised: bool,
    by: tuple[str, ...],
    style: str,
    output: str | None,
    **options: Any,
) -> None:
    """Measure how far any model's predictions for the sentences of FILE are from the exact ones.

    \b
    Examples:
      scfg score rohde-plaut/e test.txt --predictions model.npz
      scfg score rohde-plaut/e test.txt --predictions model.npz --blame --by position
    """
    from scfgkit.evaluation import metrics
    from scfgkit.formats.corpus import read_sentences

    with open_output(output) as out:
        with progress("Scoring sentences") as advance:
            sentences = counted(read_sentences(file, given_encoding()), advance)
            scores = metrics.score(grammar, sentences, predictions, normalised=not unnormalised, **options)
        out.write(as_json(scores_as_dict(scores)) if style == "json" else scores_as_text(scores, by))
