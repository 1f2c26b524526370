"""`scfg list`, `compile` and `tune`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from scfgkit.cli.common import assignments, grammar_argument, open_output, output_option

if TYPE_CHECKING:
    from scfgkit.grammar import Grammar

_FORMAT_OF_SUFFIX = {".pcfg": "nltk", ".cfg": "nltk", ".gr": "gr"}


@click.command("list")
def list_grammars() -> None:
    """Show the bundled grammars, with their params.

    \b
    Example:
      scfg list
    """
    from scfgkit import limits
    from scfgkit.bundled import FOLDER, bundled_grammars
    from scfgkit.dsl.evaluate import Evaluator
    from scfgkit.dsl.resolve import resolve
    from scfgkit.dsl.source import read_source
    from scfgkit.dsl.values import show
    from scfgkit.files import read_text

    grammars = bundled_grammars()
    width = max(map(len, grammars))
    for name, path in grammars.items():
        text = read_text(path)
        program = resolve(read_source(text, name, path, "utf-8"), {}, (), None, Evaluator(limits.RULES))
        click.echo(f"{name:{width}}  {text.splitlines()[0].lstrip('# ')}")
        click.echo(f"{'':{width}}    {'  '.join(f'{param}={show(value)}' for param, value in program.params.items())}")
    click.echo(f"\nThe files, to read or copy, are in {FOLDER}")


@click.command("compile")
@grammar_argument
@click.option("--to", type=click.Choice(["grammar", "nltk", "gr"]), help="The format [by the -o file's extension].")
@output_option
def compile_grammar(grammar: "Grammar", to: str | None, output: str | None) -> None:
    """Write the plain SCFG, which loads again and means the same.

    \b
    Examples:
      scfg compile oz -o plain.grammar
      scfg compile rohde-plaut/e --length ..8 --to nltk -o short.pcfg
    """
    text = grammar.export(to or _FORMAT_OF_SUFFIX.get(Path(output or "").suffix.lower(), "grammar"))
    with open_output(output) as file:
        file.write(text)


def _spans(context: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> dict[str, object]:
    spans: dict[str, object] = {}
    for name, _, span in (text.partition("=") for text in texts):
        try:
            low, high = map(float, span.split("..")) if span else (None, None)
        except ValueError:
            raise click.BadParameter(f"expected a range such as {name}=0..0.5, not {span!r}") from None
        spans[name] = (low, high) if span else None
    return spans


def _targets(context: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> dict[str, float]:
    given = assignments(context, option, texts)
    if len(dict(given)) < len(given):
        raise click.BadParameter("a figure can have only one target")
    try:
        return {name: float(value) for name, value in given}
    except ValueError:
        raise click.BadParameter("expected a number after `=`, as in mean_length=6") from None


@click.command()
@grammar_argument
@click.option("--vary", metavar="P[=LOW..HIGH]", multiple=True, required=True, callback=_spans, help="A param to find.")
@click.option(
    "--target",
    "targets",
    metavar="FIGURE=VALUE",
    multiple=True,
    required=True,
    callback=_targets,
    help="mean_length, share:NAME (of sentences that use a nonterminal) or uses:NAME (in a sentence).",
)
@output_option
def tune(
    grammar: "Grammar", vary: dict[str, tuple[float, float] | None], targets: dict[str, float], output: str | None
) -> None:
    """Solve for the params that give exact figures. Give as many params as targets.

    \b
    Examples:
      scfg tune rohde-plaut/e --vary embed --target mean_length=5.75
      scfg tune oz --vary complex --vary embed --target share:RC=0.5 --target mean_length=6
    """
    from scfgkit.evaluation.tuning import tune as solve

    solution = solve(grammar, vary, targets)
    with open_output(output) as file:
        file.writelines(f"{name}={value:.12g}\n" for name, value in solution.items())
