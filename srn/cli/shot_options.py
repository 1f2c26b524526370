"""The options of `srn eval` for learning in context."""

import functools
from typing import Any

import click

from scfgkit.cli.options import OUTPUT, Command, stacked


def _numbers(context: click.Context, option: click.Parameter, text: str | None) -> list[int] | None:
    if text is not None and not all(each.strip().isdecimal() for each in text.split(",")):
        raise click.BadParameter(f"expected whole numbers between commas, as in 0,1,4,16, not {text!r}")
    return None if text is None else list(map(int, text.split(",")))


def _with_line_breaks(context: click.Context, option: click.Parameter, text: str | None) -> str | None:
    return text and text.replace("\\n", "\n")


_OPTIONS = {
    "shots": click.option(
        "--shots", metavar="K,K", callback=_numbers, help="Give an hf: model so many examples before each sentence."
    ),
    "prompts": click.option("--prompts", metavar="N", type=click.IntRange(1), help="So many sets of examples [10]."),
    "ask": click.option("--ask", metavar="OUTPUT", help="The output to translate into, or `sentence` [G's first]."),
    "instruction": click.option(
        "--instruction", metavar="TEXT", callback=_with_line_breaks, help="What comes before the examples."
    ),
    "template": click.option(
        "--template", metavar="TEXT", callback=_with_line_breaks, help='An example, as "{sentence} is {output}\\n".'
    ),
    "chat": click.option("--chat", is_flag=True, default=None, help="Make the examples turns of the model's chat."),
    "answers": click.option("--answers", type=OUTPUT, metavar="FILE", help="Write each translation to this table."),
}


def shot_options(command: Command) -> Command:
    """The command receives `prompting`: those that were given, as keywords of `evaluate_shots`."""

    @functools.wraps(command)
    def run(**options: Any) -> Any:
        given = {name: value for name in _OPTIONS if (value := options.pop(name)) is not None}
        if given and "shots" not in given:
            raise click.UsageError(f"--{next(iter(given))} needs --shots, as in --shots 0,1,4.")
        return command(prompting=given, **options)

    return stacked(*_OPTIONS.values())(run)
