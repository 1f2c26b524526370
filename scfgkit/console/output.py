"""Where results go."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from scfgkit.plumbing.files import atomic_write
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
        with atomic_write(str(path)) as file:
            yield file
