"""--memory and --draws, which put a reader who forgets in the grammar's place."""

from typing import TYPE_CHECKING

import click

from scfgkit.cli.options import given_encoding, stacked
from scfgkit.plumbing import limits
from scfgkit.plumbing.errors import ScfgError
from scfgkit.plumbing.progress import note

if TYPE_CHECKING:
    from scfgkit import Grammar, Reader


def check_memory(context: click.Context, option: click.Parameter, given: str | tuple[str, ...] | None) -> object:
    for memory in [given] if isinstance(given, str) else given or ():
        from scfgkit.memory.noise import read_name

        try:
            read_name(memory)
        except ScfgError as error:
            raise click.BadParameter(str(error)) from None
    return given


def _refuse_idle_seed(context: click.Context, option: click.Parameter, seed: int | None) -> int:
    if seed is not None and not isinstance(context.params.get("draws"), int):
        raise click.UsageError("--seed is for --draws N; without that, nothing here is random")
    return seed or 0


# The command receives `memory` and `draws`, and must have a `seed`: its own, or that of `draws_seed_option`.
memory_options = stacked(
    click.option(
        "--memory",
        metavar="M",
        callback=check_memory,
        help="Read with window=K, erase=E, delete=E, decay=D, or a table of word, kept_as and chance.",
    ),
    click.option(
        "--draws",
        type=click.IntRange(2, limits.MEMORIES),
        metavar="N",
        is_eager=True,  # so that --seed can see it
        help="Sample N memories where there are more than that [all, exactly].",
    ),
)
draws_seed_option = click.option(
    "--seed", type=click.IntRange(0), metavar="S", callback=_refuse_idle_seed, help="For --draws [0]."
)


def reader_of(grammar: "Grammar", memory: str | None, draws: int | None, seed: int) -> "Reader | None":
    if memory is None:
        if draws:
            raise click.UsageError("--draws samples memories, and needs --memory M")
        return None
    from scfgkit.memory.reader import Reader

    return Reader(grammar, memory, draws=draws, seed=seed, encoding=given_encoding())


def note_drawn_rows(draws: int | None) -> None:
    """For rows that go where no standard error can go beside them."""
    if draws:
        note(
            f"Where a context has more than {draws:,} memories, the reader's row is a mean over {draws:,} draws: "
            f"each probability has a standard error of {0.5 / draws**0.5:.2g} at most."
        )
