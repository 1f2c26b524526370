"""Writing files so that a failure costs nothing: each is a hidden draft until it and its fellows are whole."""

import glob
import os
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import IO, Any, NamedTuple

from scfgkit.plumbing.errors import ScfgError

FilePath = str | os.PathLike[str]

_LARGE_FILE_BYTES = 50_000_000


class _Group(NamedTuple):
    complete: list[tuple[FilePath, Path, Path]]  # the name as given, the draft and its target
    clearing: ExitStack


_current: ContextVar[tuple[_Group, Callable[[FilePath], bool]] | None] = ContextVar("group", default=None)


@contextmanager
def written_together(includes: Callable[[FilePath], bool] = lambda _: True) -> Iterator[None]:
    """What `atomic_write` writes in the block is put in place at its end, in order, or not at all.

    A block within another puts its files in place at its own end, as a checkpoint needs.
    """
    with _new_group() as group:
        token = _current.set((group, includes))
        try:
            yield
        finally:
            _current.reset(token)


@contextmanager
def written_with(path: FilePath) -> Iterator[None]:
    """As `written_together`, but if `path` belongs to an enclosing block, then so does all that this one writes."""
    current = _current.get()
    with nullcontext(current[0]) if current and current[1](path) else _new_group() as group:
        token = _current.set((group, lambda _: True))
        try:
            yield
        finally:
            _current.reset(token)


@contextmanager
def atomic_write(path: FilePath, binary: bool = False) -> Iterator[IO[Any]]:
    """A file that takes the place of `path` only once the block has ended without error."""
    current = _current.get()
    options: dict[str, Any] = {"mode": "wb"} if binary else {"mode": "w", "encoding": "utf-8", "newline": ""}
    with nullcontext(current[0]) if current and current[1](path) else _new_group() as group, _blaming(path):
        if os.path.exists(path) and not os.path.isfile(path):
            # A device or a pipe must be written to, not replaced.
            with open(path, **options) as file:
                yield file
            return
        target = Path(os.path.realpath(path))
        clear_dead_drafts(target)
        draft = target.with_name(f".{target.name[:100]}.{os.urandom(4).hex()}.part")
        group.clearing.callback(_remove, draft)
        with open(draft, **options) as file:
            with suppress(OSError):  # some network file systems have no locks
                group.clearing.enter_context(_locked(draft))
            yield file
            file.flush()
            # A power cut must not cost an earlier file. A large new one is not worth the wait for the disk.
            if target.exists() or file.tell() < _LARGE_FILE_BYTES:
                os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        group.complete.append((path, draft, target))


def clear_dead_drafts(target: Path) -> None:
    """Those that a killed process left. A live one holds a lock on its own."""
    for draft in target.parent.glob(f".{glob.escape(target.name[:100])}.{'[0-9a-f]' * 8}.part"):
        with suppress(OSError), _locked(draft):
            draft.unlink()


@contextmanager
def _locked(draft: Path) -> Iterator[None]:
    if sys.platform == "win32":  # where a file that is open cannot be removed
        yield
        return
    import fcntl

    with open(draft, "r+b") as file:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield


@contextmanager
def _new_group() -> Iterator[_Group]:
    with ExitStack() as clearing:
        yield (group := _Group([], clearing))
        try:
            for path, draft, target in group.complete:
                with _blaming(path):
                    draft.replace(target)
        except KeyboardInterrupt:  # too late: to stop now would mix old files and new
            for _, draft, target in group.complete:
                with suppress(OSError):
                    draft.replace(target)
            raise


def _remove(draft: Path) -> None:
    with suppress(OSError):
        draft.unlink()


@contextmanager
def _blaming(path: FilePath) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise ScfgError(f"cannot write {path}: {error.strerror or error}") from None
