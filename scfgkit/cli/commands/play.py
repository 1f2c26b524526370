"""`scfg play`."""

import click

from scfgkit.plumbing.errors import ScfgError
from scfgkit.plumbing.ledger import stop_guarding
from scfgkit.plumbing.progress import note


@click.command(short_help="Write a grammar in the browser, with live answers.")
@click.argument("grammar", required=False)
@click.option("--port", type=click.IntRange(0, 65535), metavar="N", help="Listen on this port [7234, or a free one].")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def play(grammar: str | None, port: int | None, no_browser: bool) -> None:
    """Open a page on this machine for writing GRAMMAR, with live samples, predictions and trees.

    GRAMMAR is a .grammar file, which may be new, or a bundled grammar to start from.

    \b
    Examples:
      scfg play
      scfg play pets.grammar
      scfg play rohde-plaut/e --port 8000 --no-browser
    """
    import threading
    import webbrowser
    from importlib.util import find_spec

    if not (find_spec("starlette") and find_spec("uvicorn")):
        raise ScfgError('the playground needs the extra `play`; in the clone, run: pip install ".[play]"')
    from scfgkit.authoring.playground.grammar_folder import GrammarFolder
    from scfgkit.authoring.playground.server import serve

    def announce(address: str) -> None:
        click.echo(address)
        note("The playground is at that address. Ctrl-C stops it.")
        if not no_browser:
            # Some browsers return only when they are closed.
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    stop_guarding()
    serve(GrammarFolder(grammar), port, announce)
