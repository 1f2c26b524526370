"""The options and tables that `scfg score` and `srn eval` share."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from scfgkit.cli.options import format_option, output_option, stacked
from scfgkit.plumbing.display import as_table

if TYPE_CHECKING:
    from scfgkit.scoring.measures import Scores

scoring_options = stacked(
    click.option("--blame", is_flag=True, help="Split the probability on illegal words by the constraints broken."),
    click.option("--extra-words", is_flag=True, help="Count the model's words that G lacks as illegal."),
    click.option(
        "--by",
        multiple=True,
        type=click.Choice(["position", "length", "category"]),
        help="Add a table; JSON always has all three.",
    ),
    format_option("text", "json", name="style"),
    click.option("--jobs", metavar="N", type=click.IntRange(1), help="Cores for the exact predictions [all]."),
    output_option,
)


def scores_as_dict(scores: "Scores") -> dict[str, Any]:
    from scfgkit.scoring.measures import UNITS

    return {key: value for key, value in asdict(scores).items() if value is not None} | {"units": UNITS}


def scores_as_text(scores: "Scores", by: Sequence[str]) -> str:
    from scfgkit.scoring.measures import UNITS

    measures = [(name, getattr(scores, name), getattr(scores.over_categories, name), UNITS[name]) for name in UNITS]
    parts = [
        f"{scores.sentences:,} sentences, {scores.tokens:,} tokens\n",
        as_table([("measure", "over words", "over categories", ""), *measures]),
    ]
    if (outside := scores.outside_vocabulary) is not None:
        parts.append(f"Of the model's probability, {outside:.1%} is outside the vocabulary, and counts as illegal.\n")
    if scores.blame is not None:
        causes = sorted(scores.blame.items(), key=lambda part: -part[1])
        shares = [(cause, amount, f"{amount / (scores.illegal or 1):.1%}") for cause, amount in causes if amount]
        parts.append(as_table([("cause", "illegal", "share"), *shares]))
    for grouping in by:
        groups = [(group, *vars(means).values()) for group, means in getattr(scores, f"by_{grouping}").items()]
        parts.append(as_table([(grouping, "tokens", *UNITS), *groups]))
    return "\n".join(parts)
