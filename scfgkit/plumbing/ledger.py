"""What the running command reads and writes, so that no output can take the place of an input.

Outside a command there is no ledger, and nothing is checked.
"""

import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from scfgkit.plumbing.errors import ScfgError

_Identity = tuple[int, int] | str


class _Ledger(NamedTuple):
    inputs: dict[_Identity, str]
    outputs: dict[_Identity, str]


_open: list[_Ledger] = []


@contextmanager
def guarding_inputs() -> Iterator[None]:
    _open.append(_Ledger({}, {}))
    try:
        yield
    finally:
        del _open[-1:]


def stop_guarding() -> None:
    """For an editor, whose job is to save the file that it has read."""
    _open.clear()


def _identity(path: str) -> _Identity | None:
    """The same for all names of a file, links too. None for a device or a pipe, which writing does not replace."""
    try:
        status = os.fstat(sys.stdin.fileno()) if path == "-" else os.stat(path)
    except FileNotFoundError:
        return os.path.realpath(path)
    except (OSError, ValueError, AttributeError):
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


def _clash(output: str, source: str) -> ScfgError:
    what = "is also an input" if output == source else f"is the same file as the input {source}"
    return ScfgError(f"the output {output} {what}, which would be lost; choose another name")


def will_read(path: str | os.PathLike[str]) -> None:
    """Refuse a file that the command is to write. "-" is standard input."""
    if _open and isinstance(identity := _identity(os.fspath(path)), tuple):
        name = "on standard input" if path == "-" else os.fspath(path)
        if identity in _open[-1].outputs:
            raise _clash(_open[-1].outputs[identity], name)
        _open[-1].inputs.setdefault(identity, name)


def will_write(path: str | os.PathLike[str]) -> None:
    """Refuse a file that the command has read or is to read, or that another of its outputs names."""
    if _open and path != "-" and (identity := _identity(os.fspath(path))):
        if identity in _open[-1].inputs:
            raise _clash(os.fspath(path), _open[-1].inputs[identity])
        if identity in _open[-1].outputs:
            raise ScfgError(f"two outputs would both be written to {path}; choose another name for one")
        _open[-1].outputs[identity] = os.fspath(path)
