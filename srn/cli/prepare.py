"""`srn prepare`."""

import click

import srn


@click.command()
def prepare() -> None:
    """Compile ahead of time, for a container or a cluster.

    This does all that `scfg prepare` does, and the SRN's part.

    \b
    Example:
      srn prepare
    """
    click.echo(f"The compiled code is in {srn.prepare()}")
