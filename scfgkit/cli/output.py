"""Where results go."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import click

from scfgkit.cli.options import UNMET_EXTENSION
from scfgkit.plumbing.files import atomic_write, warn_of_other_format
from scfgkit.plumbing.text import printable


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
        context = click.get_current_context(silent=True)
        if context and (forms := context.meta.get(UNMET_EXTENSION)):
            warn_of_other_format(str(path), forms[0], forms)
        with atomic_write(str(path)) as file:
            yield file
