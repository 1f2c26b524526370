"""`scfg lsp`."""

import sys
from importlib.util import find_spec

import click

from scfgkit.plumbing.errors import ScfgError


@click.command()
@click.option("--stdio", is_flag=True, hidden=True, expose_value=False, help="Some editors pass this.")
def lsp() -> None:
    """Serve an editor, by the Language Server Protocol on standard input and output.

    The editor starts this itself, for .grammar files. It needs the extra `lsp`.

    \b
    Example, which has Neovim run `scfg lsp`:
      vim.lsp.config("scfg", { cmd = { "scfg", "lsp" }, filetypes = { "scfg" } })
    """
    if find_spec("pygls") is None:
        raise ScfgError('the language server needs the extra `lsp`; in the clone, run: pip install ".[lsp]"')
    from scfgkit.authoring.language_server import grammar_server
    from scfgkit.plumbing.jit import compile_behind
    from scfgkit.plumbing.ledger import stop_guarding

    stop_guarding()
    compile_behind()
    # pygls closes the stream that it is given, and the command's own must outlive that.
    with open(sys.stdout.fileno(), "wb", closefd=False) as replies:
        grammar_server().start_io(stdout=replies)
