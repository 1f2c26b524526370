"""`scfg list`."""

import click


@click.command("list")
def list_grammars() -> None:
    """Show the bundled grammars, with their params and outputs.

    \b
    Example:
      scfg list
    """
    from scfgkit.language.bundled import FOLDER, bundled_grammars
    from scfgkit.language.evaluate import Evaluator
    from scfgkit.language.resolve import resolve
    from scfgkit.language.source import read_source
    from scfgkit.language.values import show
    from scfgkit.plumbing import limits
    from scfgkit.plumbing.files import read_text

    grammars = bundled_grammars()
    width = max(map(len, grammars))
    for name, path in grammars.items():
        text = read_text(path)
        program = resolve(read_source(text, name, path, "utf-8"), {}, (), None, Evaluator(limits.RULES))
        click.echo(f"{name:{width}}  {text.splitlines()[0].lstrip('# ')}")
        facts = [f"{param}={show(value)}" for param, value in program.params.items()]
        if facts := facts + ([f"outputs {', '.join(program.outputs)}"] if program.outputs else []):
            click.echo(f"{'':{width}}    {'  '.join(facts)}")
    click.echo(f"\nThe files, to read or copy, are in {FOLDER}")
