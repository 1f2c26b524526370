"""`scfg list`."""

import click


@click.command("list")
def list_grammars() -> None:
    """Show the bundled grammars, with their params and outputs.

    \b
    Example:
      scfg list
    """
    from scfgkit.grammar.catalogue import catalogue
    from scfgkit.language.bundled import FOLDER

    entries = dict(catalogue())
    width = max(map(len, entries))
    for name, (title, params, outputs) in entries.items():
        click.echo(f"{name:{width}}  {title}")
        facts = [f"{param}={value}" for param, value in params.items()]
        if facts := facts + ([f"outputs {', '.join(outputs)}"] if outputs else []):
            click.echo(f"{'':{width}}    {'  '.join(facts)}")
    click.echo(f"\nThe files, to read or copy, are in {FOLDER}")
