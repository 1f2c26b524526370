"""The `srn` command. Heavy modules are imported inside the commands, so that --help is quick."""

import click

from scfgkit.cli.program import CommandGroup


@click.group(cls=CommandGroup, package=__name__)
@click.version_option(package_name="scfgkit")
def main() -> None:
    """Train learners on artificial languages, score them exactly, and run whole studies.

    \b
    Examples:
      srn train rohde-plaut/e -o net.npz
      srn eval net.npz rohde-plaut/e
      srn predict net.npz "boy who chases girls"
      srn study rohde-plaut -o results
    """
