"""Options that several commands of `srn` have."""

import functools
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any

import click

from scfgkit.console.grammar_options import grammar_argument
from scfgkit.console.options import Command, given_encoding

if TYPE_CHECKING:
    from scfgkit import Grammar

SENTENCES = 10_000

sentences_option = click.option(
    "-n", "--sentences", metavar="N", type=click.IntRange(1), help=f"Draw so many sentences from G [{SENTENCES:,}]."
)
device_option = click.option("--device", metavar="NAME", help="Where a PyTorch learner runs, such as cuda [cpu].")
trusted_option = click.option("--learner", metavar="MODULE:CLASS", help="The class of a model of your own.")
encoding_option = click.option("--encoding", metavar="NAME", default="utf-8", help="The encoding of the file [utf-8].")


def optional_grammar(command: Command) -> Command:
    """As `grammar_argument`, but the command is given None if G is left out."""
    with_grammar = grammar_argument(command)
    parameters = with_grammar.__click_params__  # type: ignore[attr-defined]
    for parameter in parameters:
        if parameter.name == "grammar":
            parameter.required, parameter.metavar = False, "[G]"

    @functools.wraps(with_grammar)
    def run(**options: Any) -> Any:
        from srn.models.registry import takes

        if options["grammar"] is not None:
            return with_grammar(**options)
        return command(**{name: value for name, value in options.items() if takes(command, name)})

    return run


def corpus_of(grammar: "Grammar", file: str | None, count: int | None, seed: int) -> Iterator[tuple[str, ...]]:
    from scfgkit.corpora.sentences import read_sentences
    from scfgkit.corpora.vocabulary import Vocabulary

    drawn = (
        islice(read_sentences(file, given_encoding()), count) if file else grammar.stream(count or SENTENCES, seed=seed)
    )
    return Vocabulary(grammar.vocabulary).closed(drawn)
