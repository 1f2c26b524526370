"""What the commands of `scfg` and `srn` share: options, output, progress and clean exits."""

import atexit
import functools
import gc
import io
import logging
import os
import re
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, Any

import click

from scfgkit import limits
from scfgkit.errors import GrammarError, ScfgError
from scfgkit.files import atomic_write
from scfgkit.text import printable

Command = Callable[..., Any]

_SECONDS_BEFORE_BAR = 1.0
_SECONDS_BETWEEN_LINES = 30.0


def note(message: object) -> None:
    """Tell the user something that is not a result."""
    click.echo(printable(str(message)), err=True)


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())


class Program(click.Group):
    """A group of commands that end with a message, never a traceback."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        options["context_settings"] = {"help_option_names": ["-h", "--help"], "max_content_width": 110}
        super().__init__(*arguments, **options)

    def invoke(self, context: click.Context) -> Any:
        logger = logging.getLogger("scfgkit")
        logger.setLevel(logging.INFO)
        logger.handlers = [_Notes()]
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")
        # Imports and compiling make many objects and little garbage; looking for it is a fifth of a short run.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
        # NumPy's idle threads would otherwise spin for 2 ** 28 cycles.
        os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
        # Being told to stop should clear up as Ctrl-C does.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            result = super().invoke(context)
            sys.stdout.flush()
            return result
        except BrokenPipeError:
            _drop_output()
            context.exit(0)
        except KeyboardInterrupt:
            note("Interrupted.")
            context.exit(130)
        except GrammarError as error:
            note(error)
        except ScfgError as error:
            note(f"error: {error}")
        except MemoryError:
            note("error: out of memory")
        except OSError as error:
            _drop_output()
            note(f"error: {error.filename or 'cannot write the output'}: {error.strerror or error}")
        context.exit(1)


def _drop_output() -> None:
    """Keep Python from failing again as it flushes standard output on the way out."""
    if sys.__stdout__ and sys.stdout is sys.__stdout__:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def assignments(context: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> list[tuple[str, str]]:
    """The click callback for options of the form NAME=VALUE."""
    pairs = [text.partition("=") for text in texts]
    for name, sign, value in pairs:
        if not sign or not name.strip():
            raise click.BadParameter(f"expected {option.metavar}, not {name + sign!r}")
        if re.search("[\ud800-\udfff]", name + value):
            raise click.BadParameter(f"{name + sign + value!a} is not UTF-8 text")
    return [(name.strip(), value) for name, _, value in pairs]


def _bounds(context: click.Context, option: click.Parameter, given: Any) -> Any:
    from scfgkit.conditions import read_bounds, read_counts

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
        from scfgkit.dsl.syntax import read_setting
        from scfgkit.grammar import load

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


def given_encoding() -> str:
    """The running command's --encoding, for the other files that it reads."""
    return str(click.get_current_context().params["encoding"])


output_option = click.option("-o", "--output", metavar="FILE", help="Write to this file, not to standard output.")


class _Terminal(io.StringIO):
    def write(self, text: str) -> int:
        return sys.stdout.write(printable(text))

    def isatty(self) -> bool:
        return True


@contextmanager
def open_output(path: str | None) -> Iterator[IO[str]]:
    """The file named by -o, written atomically, or else standard output."""
    if path in (None, "-"):
        yield _Terminal() if sys.stdout.isatty() else sys.stdout
    else:
        with atomic_write(str(path)) as file:
            yield file


@contextmanager
def progress(label: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Gives a function to call with each amount done. Short work shows nothing; a log gets a line now and then."""
    bar = None
    done = 0
    live = sys.stderr.isatty()
    due = time.monotonic() + (_SECONDS_BEFORE_BAR if live else _SECONDS_BETWEEN_LINES)

    def advance(amount: int) -> None:
        nonlocal bar, done, due
        done += amount
        if time.monotonic() < due:
            return
        if live:
            bar = bar or _start_bar(label, total)
            bar.update(bar.task_ids[0], completed=done)
        else:
            due = time.monotonic() + _SECONDS_BETWEEN_LINES
            note(f"{label}: {done:,}" + (f" of {total:,}" if total else ""))

    try:
        yield advance
    finally:
        if bar:
            bar.stop()


def _start_bar(label: str, total: int | None) -> Any:
    from rich import progress as bars
    from rich.console import Console

    bar = bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    bar.add_task(label, total=total)
    bar.start()
    return bar
