"""The argument G and the options that load it and put conditions on it."""

import functools
import shlex
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from scfgkit.cli.options import Command, assignments, stacked
from scfgkit.plain.condition import KEYWORDS, read_bounds, read_counts
from scfgkit.plumbing import limits
from scfgkit.plumbing.errors import ScfgError
from scfgkit.plumbing.progress import note

if TYPE_CHECKING:
    from scfgkit.grammar.grammar import Grammar


def _bounds(context: click.Context, option: click.Parameter, given: Any) -> Any:
    try:
        for text in given:
            (read_counts if option.name in ("count", "depth") else read_bounds)(text)
    except ScfgError as error:
        raise click.BadParameter(str(error)) from None
    return given


_range_option = functools.partial(click.option, multiple=True, callback=_bounds)
_pattern_option = functools.partial(click.option, multiple=True, metavar="PATTERN")

_CONDITION_OPTIONS = [
    _range_option("--length", metavar="RANGE", help="Keep these lengths: 5, 3..16, ..16 or 20.."),
    _range_option("--even-lengths", metavar="RANGE", help="Keep these lengths, and make each as likely as another."),
    _pattern_option("--match", help='Keep sentences that match, as "<Noun> that _ ... sees|hears _".'),
    _pattern_option("--not-match", help="Keep sentences that do not match."),
    _range_option("--count", metavar="A[@B]=RANGE", help="Keep sentences that use A so often [below a B]."),
    _range_option("--depth", metavar="NAME=RANGE", help="Keep sentences in which NAME nests so deep."),
    click.option("--cut", metavar="N", type=click.IntRange(1), multiple=True, help="Stop each sentence after N words."),
]

_GRAMMAR_OPTIONS = [
    click.option("--set", "params", metavar="NAME=VALUE", multiple=True, callback=assignments, help="Set a param."),
    click.option("--relax", metavar="NAME", multiple=True, help="Switch a constraint off."),
    click.option("--start", metavar="NAME", help="Start from this nonterminal."),
    click.option("--as", "as_output", metavar="NAME", help="Take this output as the language."),
    click.option("--finite", is_flag=True, help="Condition a grammar that can run for ever on ending."),
    click.option("--encoding", metavar="NAME", default="utf-8", help="The encoding of the files read [utf-8]."),
    *_CONDITION_OPTIONS,
    click.option(
        "--max-rules",
        metavar="N",
        type=click.IntRange(1),
        default=limits.RULES,
        help=f"Raise the limit on compiled rules [{limits.RULES:,}].",
    ),
]


def _take_conditions(options: dict[str, Any]) -> list[dict[str, Any]]:
    """Takes the conditions out of a command's options, each as the keyword for one `given`, in the order of use."""
    return [{name: text} for name in KEYWORDS for text in options.pop(name)]


def conditions_in(text: str) -> list[dict[str, Any]]:
    """The same for conditions that are written as one argument of an option."""

    def read(**options: Any) -> list[dict[str, Any]]:
        return _take_conditions(options)

    for option in _CONDITION_OPTIONS:
        read = option(read)
    try:
        command = click.command(add_help_option=False)(read)
        return command.invoke(command.make_context("", shlex.split(text)))
    except (click.UsageError, ValueError) as error:
        cause = error.format_message() if isinstance(error, click.UsageError) else error
        raise click.BadParameter(f'expected conditions, such as "--depth RC=3..", not {text!r}: {cause}') from None


def grammar_argument(command: Command) -> Command:
    """Give a command the argument G and its options. The command receives the loaded `grammar`."""
    return click.argument("grammar", metavar="G")(_loading(command))


def grammars_argument(command: Command) -> Command:
    """The same for one G or more. The command receives them as `grammars`, by name."""
    return click.argument("grammar", metavar="G...", nargs=-1, required=True)(_loading(command))


def _loading(command: Command) -> Command:
    @functools.wraps(command)
    def load_and_run(grammar: str | tuple[str, ...], **options: Any) -> Any:
        loaded = take_loader(options)
        if isinstance(grammar, str):
            return command(grammar=loaded(grammar), **options)
        return command(grammars={name: loaded(name) for name in grammar}, **options)

    return stacked(*_GRAMMAR_OPTIONS)(load_and_run)


def take_loader(options: dict[str, Any]) -> Callable[[str], "Grammar"]:
    """Takes the grammar's options out of a command's, and gives what loads a grammar by them."""
    keywords = {name: options.pop(name) for name in ("relax", "start", "finite", "encoding", "max_rules")}
    params, output, conditions = options.pop("params"), options.pop("as_output"), _take_conditions(options)

    def loaded(name: str) -> "Grammar":
        from scfgkit.grammar.loading import load
        from scfgkit.language.syntax import read_setting

        settings = {param: read_setting(value) for param, value in params}
        found = load(name, params=settings, output=output, warn=False, **keywords)
        for warning in found.warnings:
            note(warning)
        for condition in conditions:
            found = found.given(**condition)
        return found

    return loaded


def has_conditions() -> bool:
    """Whether the running command was given any condition. A cut holds for the sentences of a file too."""
    return any(click.get_current_context().params[name] for name in KEYWORDS if name != "cut")


def given_cut() -> int | None:
    """The running command's --cut, for the texts that it reads."""
    return min(click.get_current_context().params["cut"], default=None)


def without_conditions(grammar: "Grammar") -> "Grammar":
    """G as the running command loaded it, before any condition."""
    from scfgkit.grammar.grammar import Grammar, build_of

    return Grammar(build_of(grammar).unconditioned())
