"""The argument G and the options that load it and put conditions on it."""

import functools
from typing import Any

import click

from scfgkit.console.options import Command, assignments
from scfgkit.plumbing import limits
from scfgkit.plumbing.errors import ScfgError
from scfgkit.plumbing.progress import note


def _bounds(context: click.Context, option: click.Parameter, given: Any) -> Any:
    from scfgkit.conditions.condition import read_bounds, read_counts

    try:
        for text in given:
            (read_counts if option.name == "count" else read_bounds)(text)
    except ScfgError as error:
        raise click.BadParameter(str(error)) from None
    return given


_GRAMMAR_OPTIONS = [
    click.argument("grammar", metavar="G"),
    click.option("--set", "params", metavar="NAME=VALUE", multiple=True, callback=assignments, help="Set a param."),
    click.option("--relax", metavar="NAME", multiple=True, help="Switch a constraint off."),
    click.option("--start", metavar="NAME", help="Start from this nonterminal."),
    click.option("--finite", is_flag=True, help="Condition a grammar that can run for ever on ending."),
    click.option("--encoding", metavar="NAME", default="utf-8", help="The encoding of the files read [utf-8]."),
    click.option(
        "--length", metavar="RANGE", multiple=True, callback=_bounds, help="Keep these lengths: 5, 3..16, ..16 or 20.."
    ),
    click.option(
        "--match",
        metavar="PATTERN",
        multiple=True,
        help='Keep sentences that match, as "<Noun> that _ ... sees|hears _".',
    ),
    click.option(
        "--count", metavar="NAME=RANGE", multiple=True, callback=_bounds, help="Keep sentences that use NAME so often."
    ),
    click.option(
        "--max-rules",
        metavar="N",
        type=click.IntRange(1),
        default=limits.RULES,
        help=f"Raise the limit on compiled rules [{limits.RULES:,}].",
    ),
]


def grammar_argument(command: Command) -> Command:
    """Give a command the argument G and its options. The command receives the loaded `grammar`."""

    @functools.wraps(command)
    def load_and_run(
        grammar: str,
        params: list[tuple[str, str]],
        relax: tuple[str, ...],
        start: str | None,
        finite: bool,
        encoding: str,
        length: tuple[str, ...],
        match: tuple[str, ...],
        count: tuple[str, ...],
        max_rules: int,
        **options: Any,
    ) -> Any:
        from scfgkit.grammar.loading import load
        from scfgkit.language.syntax import read_setting

        settings = {name: read_setting(value) for name, value in params}
        loaded = load(
            grammar,
            params=settings,
            relax=relax,
            start=start,
            finite=finite,
            encoding=encoding,
            max_rules=max_rules,
            warn=False,
        )
        for warning in loaded.warnings:
            note(warning)
        for pattern in match:
            loaded = loaded.given(match=pattern)
        loaded = loaded.given(count=count)
        for bounds in length:
            loaded = loaded.given(length=bounds)
        return command(grammar=loaded, **options)

    for option in reversed(_GRAMMAR_OPTIONS):
        load_and_run = option(load_and_run)  # type: ignore[assignment]
    return load_and_run


def has_conditions() -> bool:
    """Whether the running command was given any condition."""
    return any(click.get_current_context().params[name] for name in ("length", "match", "count"))
