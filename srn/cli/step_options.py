"""The options of `srn train --steps`."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import click

from scfgkit.cli.grammar_options import conditions_in
from scfgkit.cli.options import assignments, given_encoding, stacked
from scfgkit.plumbing.ledger import will_read

if TYPE_CHECKING:
    from scfgkit import Grammar

NAMES = ("steps", "batch", "warmup", "decay", "log_every", "test", "test_size")

_COUNT: dict[str, Any] = {"metavar": "N", "type": click.IntRange(1)}
step_options = stacked(
    click.option("--steps", **_COUNT, help="Make so many updates, each on new sentences, in place of epochs."),
    click.option("--batch", **_COUNT, help="The sentences in an update [64]."),
    click.option("--warmup", metavar="N", type=click.IntRange(0), help="Steps in which the rate rises [a twentieth]."),
    click.option("--decay", type=click.Choice(["cosine", "linear", "none"]), help="How it then falls [cosine]."),
    click.option("--log-every", **_COUNT, help="Steps between tests and checkpoints [a twentieth]."),
    click.option(
        "--test",
        metavar="NAME=CONDITIONS|FILE",
        multiple=True,
        callback=assignments,
        help='Test on these too, as in long="--length 20..40", against G without its conditions.',
    ),
    click.option("--test-size", **_COUNT, help="Sentences to draw for a test set [1,000, or 50,000 tokens]."),
)


def test_sets(whole: "Grammar", given: Sequence[tuple[str, str]]) -> "dict[str, Grammar | Iterable[tuple[str, ...]]]":
    """Those of --test. Their conditions are imposed on the `whole` language."""
    from scfgkit import read_sentences

    if len(dict(given)) < len(given):
        raise click.BadParameter("two test sets have one name", param_hint="--test")
    sets: dict[str, Any] = {}
    for name, text in given:
        if text.lstrip().startswith("--") or not text:
            sets[name] = whole
            for keywords in conditions_in(text):
                sets[name] = sets[name].given(**keywords)
        else:
            will_read(text)
            sets[name] = read_sentences(text, given_encoding(), negatives=False)
    return sets
