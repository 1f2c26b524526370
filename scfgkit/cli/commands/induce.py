"""`scfg induce`."""

from pathlib import Path

import click

from scfgkit.cli.options import INPUT, output_option
from scfgkit.cli.output import open_output
from scfgkit.plumbing import limits
from scfgkit.plumbing.files import extension
from scfgkit.plumbing.progress import note


@click.command()
@click.argument("trees", type=INPUT, nargs=-1, required=True)
@click.option(
    "--rare",
    type=click.IntRange(0),
    metavar="N",
    default=1,
    help="Replace words seen N times or fewer by classes of spelling; 0 keeps every word [1].",
)
@click.option("--function-tags", is_flag=True, help="Keep NP-SBJ apart from NP.")
@click.option(
    "--traces",
    type=click.Choice(["remove", "empty", "words"]),
    default="remove",
    help="What becomes of -NONE-, and of traces such as *pro* [remove].",
)
@click.option("--parents", is_flag=True, help="Split each phrase by its parent, as NP^S and NP^VP.")
@click.option("--encoding", metavar="NAME", default="utf-8", help="The encoding of the files read [utf-8].")
@output_option
def induce(
    trees: tuple[str, ...],
    rare: int,
    function_tags: bool,
    traces: str,
    parents: bool,
    encoding: str,
    output: str | None,
) -> None:
    """Learn a .pcfg grammar from trees in Penn-style brackets, by counting their rules.

    TREES are files; - is standard input. The grammar reads an unknown word as its class of spelling.

    A label is cut at a - or =, unless it starts with -; indices, as in NP-SBJ-1, go even with --function-tags.
    --parents does not split parts of speech. Traces are removed with the phrases that this empties, or are kept as
    empty phrases, or as words.

    \b
    Examples:
      scfg induce train/*.mrg --parents -o treebank.pcfg
      scfg sample oz -n 1000 --format tree | scfg induce - --rare 0
    """
    from scfgkit.grammar.induction import count_rules

    if extension(output) in ("grammar", "gr", "fcfg"):
        raise click.UsageError("this writes NLTK's notation, so name the output .pcfg; `scfg compile` converts it")
    files = [name if name == "-" else Path(name) for name in trees]
    induced = count_rules(files, rare, function_tags, traces, parents, encoding)
    text = induced.text()
    with open_output(output) as file:
        file.write(text)
    rules = sum(map(len, induced.rules.values()))
    summary = f"trees: {induced.trees:,}; nonterminals: {len(induced.rules):,}; rules: {rules:,}"
    summary += f"; words: {len(induced.words) - len(induced.rare_words):,}"
    if induced.spelling:
        summary += f"; rare words: {len(induced.rare_words):,}; their classes: {len(induced.spelling.classes)}"
    for what, count in [("traces without -NONE-", induced.untagged_traces), ("notes left out", induced.notes)]:
        summary += f"; {what}: {count:,}" if count else ""
    note(summary)
    if len(text.encode()) > limits.FILE_BYTES:
        note(f"warning: a grammar of more than {limits.FILE_BYTES:,} bytes does not load; a higher --rare shrinks it")
