"""`scfg prepare`."""

import click

import scfgkit


@click.command()
def prepare() -> None:
    """Compile ahead of time, for a container or a cluster.

    A large job otherwise compiles what it needs, once. `srn prepare` does this and the SRN's part.

    \b
    Example:
      scfg prepare
    """
    click.echo(f"The compiled code is in {scfgkit.prepare()}")
