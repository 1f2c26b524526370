"""A group of commands that end with a message, never a traceback."""

import atexit
import errno
import gc
import io
import logging
import os
import pkgutil
import signal
import sys
from collections import Counter, UserDict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, partial
from importlib import import_module
from typing import Any

import click

from scfgkit.cli.options import NAMED_OUTPUTS
from scfgkit.plumbing.errors import GrammarError, ScfgError
from scfgkit.plumbing.files import FilePath, written_together
from scfgkit.plumbing.ledger import guarding_inputs
from scfgkit.plumbing.progress import note


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())


class _Commands(UserDict[str, click.Command]):
    """The commands that the modules of a package define. Running one imports its module alone."""

    def __init__(self, package: str) -> None:
        self._package = package

    @cached_property
    def data(self) -> dict[str, click.Command]:  # type: ignore[override]
        return dict(self._found(""))

    def get(self, name: str, default: Any = None) -> Any:
        return dict(self._found(name)).get(name) or self.data.get(name, default)

    def _found(self, start: str) -> Iterator[tuple[str, click.Command]]:
        for module in pkgutil.iter_modules(import_module(self._package).__path__):
            if module.name.startswith(start):
                for member in vars(import_module(f"{self._package}.{module.name}")).values():
                    if isinstance(member, click.Command):
                        yield str(member.name), member


class CommandGroup(click.Group):
    def __init__(self, package: str, **options: Any) -> None:
        settings = {"help_option_names": ["-h", "--help"], "max_content_width": 110}
        super().__init__(commands=_Commands(package), context_settings=settings, **options)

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
        for name in ("SIGTERM", "SIGHUP"):
            if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) != signal.SIG_IGN:  # as under nohup
                signal.signal(getattr(signal, name), signal.default_int_handler)
        try:
            with guarding_inputs(), written_together(partial(_is_one_of_several_outputs, context)):
                return self._invoke_until_unread(context)
        except KeyboardInterrupt:
            note("Interrupted.")
            context.exit(130)
        except GrammarError as error:
            note(error)
        except ScfgError as error:
            note(f"error: {error}")
        except MemoryError:
            note("error: out of memory")
        except UnicodeEncodeError as error:  # JSON's escapes and the names of files can hold what is no character
            half, before = error.object[error.start], error.object[: error.start].rpartition("\n")[2][-60:]
            note(f"error: the input has {half!a}, which {error.encoding} cannot write, after `{before}`")
        except OSError as error:
            _drop_output()
            note(f"error: {error.filename or 'cannot write the output'}: {error.strerror or error}")
        context.exit(1)

    def resolve_command(
        self, context: click.Context, arguments: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(context, arguments)
        if command and not context.resilient_parsing:
            _warn_of_repeats(command, click.Context(command, context), rest)
        return name, command, rest

    def _invoke_until_unread(self, context: click.Context) -> Any:
        """A reader that stops early, as `head` does, is no failure."""
        try:
            result = super().invoke(context)
            sys.stdout.flush()
            return result
        except OSError as error:
            # Windows calls a closed pipe an invalid argument.
            is_closed = sys.platform == "win32" and error.errno == errno.EINVAL and error.filename is None
            if not (is_closed or isinstance(error, BrokenPipeError)):
                raise
            _drop_output()
            return None


def _warn_of_repeats(command: click.Command, context: click.Context, arguments: list[str]) -> None:
    """Of an option that takes one value, click keeps the last. A script may count on that, so it is no error."""
    with suppress(click.UsageError):  # the command itself reports it
        for option, times in Counter(command.make_parser(context).parse_args(list(arguments))[2]).items():
            if times > 1 and isinstance(option, click.Option) and not (option.multiple or option.is_flag):
                note(f"warning: {option.opts[-1]} takes one value, and is given {times}; only the last is used")


def _is_one_of_several_outputs(context: click.Context, path: FilePath) -> bool:
    named = context.meta.get(NAMED_OUTPUTS, [])
    return len(named) > 1 and os.fspath(path) in named


def _drop_output() -> None:
    """Keep Python from failing again as it flushes standard output on the way out."""
    if sys.__stdout__ and sys.stdout is sys.__stdout__:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
