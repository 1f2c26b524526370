"""Options that several commands have."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from typing import Any

import click
from click.core import ParameterSource

from scfgkit.corpora.sentences import Words, read_sentences, sentences_to_number
from scfgkit.plumbing.errors import ScfgError
from scfgkit.plumbing.files import extension
from scfgkit.plumbing.ledger import will_read, will_write
from scfgkit.plumbing.parquet import arrow
from scfgkit.plumbing.plot_file import PlotFile, inches_of
from scfgkit.plumbing.progress import note

Command = Callable[..., Any]
NAMED_OUTPUTS = "scfgkit.named_outputs"
UNMET_EXTENSION = "scfgkit.unmet_extension"
_PLOT_SIZE = "scfgkit.plot_size"


def assignments(context: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> list[tuple[str, str]]:
    """The click callback for options of the form NAME=VALUE."""
    pairs = [text.partition("=") for text in texts]
    for name, sign, value in pairs:
        if not sign or not name.strip():
            raise click.BadParameter(f"expected {option.metavar}, not {name + sign!r}")
        if re.search("[\ud800-\udfff]", name + value):
            raise click.BadParameter(f"{name + sign + value!a} is not UTF-8 text")
    return [(name.strip(), value) for name, _, value in pairs]


def stacked(*options: Command) -> Command:
    """One decorator that gives a command all of these, in this order."""
    return lambda command: reduce(lambda inner, option: option(inner), reversed(options), command)


def given_encoding() -> str:
    """The running command's --encoding, for the other files that it reads."""
    return str(click.get_current_context().params["encoding"])


class _File(click.ParamType):
    """A path that is entered in the ledger as the command line is read, so before any work."""

    name = "file"

    def __init__(self, enter: Callable[[str], None]) -> None:
        self._enter = enter

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        self._enter(value)
        if ctx and self._enter is will_write:
            ctx.meta.setdefault(NAMED_OUTPUTS, []).append(str(value))
        return str(value)


INPUT, OUTPUT = _File(will_read), _File(will_write)


def format_option(*forms: str, name: str = "form", help: str = "", **by_extension: str) -> Command:
    """--format. Left out, it is what the extension of -o says, or else the first form.

    A form is its own extension; `by_extension` adds others, as in `tex="forest"`.
    """
    extensions = {form: form for form in forms} | by_extension

    def choose(context: click.Context, option: click.Parameter, given: str | None) -> str:
        output = context.params.get("output")
        if not given and extension(output) not in extensions:
            context.meta[UNMET_EXTENSION] = forms
        if (form := given or extensions.get(extension(output), forms[0])) == "parquet":
            arrow()  # a missing extra is told of before any work
        return form

    text = f"{help} [by the extension of -o, or {forms[0]}]".strip()
    return click.option("--format", name, type=click.Choice(forms), callback=choose, help=text)


# Eager, so that --format can see it.
output_option = click.option(
    "-o", "--output", type=OUTPUT, metavar="FILE", is_eager=True, help="Write to this file, not to standard output."
)
jobs_option = click.option("--jobs", type=click.IntRange(1), metavar="N", help="How many cores to use [all].")
seed_option = click.option("--seed", type=click.IntRange(0), metavar="S", default=0, help="The random seed [0].")
exclude_option = click.option(
    "--exclude", type=INPUT, metavar="FILE", multiple=True, help="Leave out this file's sentences."
)


def _keep_size(context: click.Context, option: click.Parameter, size: str | None) -> None:
    try:
        context.meta[_PLOT_SIZE] = None if size is None else inches_of(size)
    except ScfgError as error:
        raise click.BadParameter(str(error)) from None


def sized(path: str) -> PlotFile:
    """With the running command's --plot-size."""
    return PlotFile(path, click.get_current_context().meta.get(_PLOT_SIZE))


def _plot_file(context: click.Context, option: click.Parameter, path: str | None) -> PlotFile | None:
    if not path and context.meta.get(_PLOT_SIZE):
        raise click.UsageError("--plot-size needs --plot FILE.")
    return sized(path) if path else None


plot_size_option = click.option(
    "--plot-size",
    metavar="WxH",
    is_eager=True,
    expose_value=False,
    callback=_keep_size,
    help="The picture's size, as in 6x4 (inches) or 12x8cm.",
)


def plot_option(command: Command) -> Command:
    """--plot and --plot-size. The command receives `plot`, a path to hand to `save_figure` as it is."""
    text = "Draw it, as .png, .svg or .pdf, with the numbers beside it."
    return click.option("--plot", type=OUTPUT, metavar="FILE", callback=_plot_file, help=text)(
        plot_size_option(command)
    )


def numbered_corpus(file: str, negatives: bool = True) -> Iterator[Words]:
    """The sentences of a file, for a command that numbers them. It says so if the numbers are not the lines'."""
    return sentences_to_number(file, given_encoding(), negatives=negatives)


def excluded(files: tuple[str, ...]) -> Iterable[Words]:
    encoding = given_encoding()
    return (sentence for file in files for sentence in read_sentences(file, encoding)) if files else ()


def warn_of_unused(cause: str, *flags: str) -> None:
    """Of those of these options that the running command was given."""
    context = click.get_current_context()
    for option in (each for each in context.command.params if each.opts[-1] in flags):
        if context.get_parameter_source(str(option.name)) is ParameterSource.COMMANDLINE:
            note(f"warning: {option.opts[-1]} changes nothing, since {cause}")
