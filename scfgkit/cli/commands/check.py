"""`scfg check`."""

import functools
from dataclasses import asdict
from typing import IO, TYPE_CHECKING, Any

import click

from scfgkit.cli.grammar_options import grammar_argument
from scfgkit.cli.options import Command, format_option, output_option, plot_option, warn_of_unused
from scfgkit.cli.output import open_output
from scfgkit.plumbing import limits
from scfgkit.plumbing.display import as_json, bar_table
from scfgkit.plumbing.errors import GrammarError, listing
from scfgkit.plumbing.progress import note

if TYPE_CHECKING:
    from scfgkit.grammar.grammar import Grammar
    from scfgkit.inference.summary import Statistics
    from scfgkit.lazy.exploring import Exploration

_ROWS = 30


def _showing_every_diagnostic(command: Command) -> Command:
    """Other commands show only the first of a long list."""

    @functools.wraps(command)
    def run(**options: Any) -> Any:
        try:
            return command(**options)
        except GrammarError as error:
            note("\n\n".join(map(str, (*error.diagnostics, *error.warnings))))
            raise click.exceptions.Exit(1) from None

    return run  # type: ignore[return-value]


@click.command()
@_showing_every_diagnostic
@grammar_argument
@click.option(
    "--uses",
    type=click.IntRange(1),
    metavar="N",
    default=limits.LAZY_USES_CHECKED,
    help=f"Explore a lazy grammar until so many uses are met [{limits.LAZY_USES_CHECKED:,}].",
)
@format_option("text", "json", help="JSON has every row.")
@plot_option
@output_option
def check(grammar: "Grammar", uses: int, form: str, plot: str | None, output: str | None) -> None:
    """Report a grammar's errors and warnings, its size, and its exact figures.

    The size (in which the end marker is a word), the mean length, the probability of each length and the expected
    number of each word and nonterminal are exact. Lengths are listed until 0.9999 is covered, or the work grows large;
    `longer` is the rest. In JSON, what is infinite is null.

    `entropy`, in bits a token, is the floor for any model's cross-entropy. If none of 400 sampled sentences has two
    derivations, it is the entropy of derivations, which is exact for an unambiguous grammar; its standard error allows
    for ambiguity that the sample missed. Otherwise it is the mean over the exact rows of up to 4,000 sentences.

    \b
    Examples:
      scfg check rohde-plaut/e
      scfg check oz --set embed=0.1 --plot oz.png
    """
    from scfgkit.grammar.grammar import build_of
    from scfgkit.grammar.python_language import PythonSampler

    explores = build_of(grammar).lazy_engine and not (build_of(grammar).conditions or plot)
    if not explores:
        warn_of_unused("only a lazy grammar under no conditions is explored", "--uses")
    if isinstance(engine := build_of(grammar).any_engine, PythonSampler) and not plot:
        facts = {"words": len(grammar.vocabulary), "checked": engine.checked()}
        with open_output(output) as file:
            text = f"words         {facts['words']:,} (with the end marker)\nchecked       {facts['checked']}\n"
            file.write(as_json(facts, indent=None) if form == "json" else text)
        return
    if explores:
        exploration = grammar.explore(uses)
        with open_output(output) as file:
            _write_exploration(file, form, grammar, exploration)
        return
    statistics = grammar.statistics()
    if plot:
        from scfgkit.grammar.plots import plot_statistics

        plot_statistics(plot, statistics)
    with open_output(output) as file:
        if form == "json":
            figures = asdict(statistics) | {"entropy_unit": "bits per word", "warnings": grammar.warnings}
            file.write(as_json(figures, indent=None))
        else:
            _write_text(file, statistics)


def _write_exploration(file: IO[str], form: str, grammar: "Grammar", found: "Exploration") -> None:
    if form == "json":
        figures = found._asdict() | {"words": len(grammar.vocabulary), "warnings": grammar.warnings}
        file.write(as_json(figures, indent=None))
        return
    doubts = [f"that the {found.unexplored:,} further uses that they lead to can end"] if found.unexplored else []
    if found.unproved:
        doubts.append(f"that {found.unproved:,} of those explored can end, such as {listing(found.examples)}")
    file.write(
        f"words         {len(grammar.vocabulary):,} (with the end marker)\n"
        f"explored      {found.explored:,} uses, of which none breaks the promise of `lazy`\n"
        + "".join(f"not proved    {doubt}\n" for doubt in doubts)
        + ("proved        that every use can end: there are no others, so `lazy` is not needed\n" if not doubts else "")
        + "figures       need a plain SCFG; give --length an upper bound\n"
    )


def _write_text(file: IO[str], statistics: "Statistics") -> None:
    entropy = "not estimated, as sentences are too long"
    if statistics.entropy is not None:
        entropy = f"{statistics.entropy:.3f} ± {statistics.entropy_standard_error:.3f} bits per word (an estimate)"
    file.write(
        f"words         {statistics.words:,} (with the end marker)\n"
        f"nonterminals  {statistics.nonterminals:,} (compiled)\n"
        f"rules         {statistics.rules:,} (compiled)\n"
        f"mean length   {statistics.mean_length:.10g}\n"
        f"entropy       {entropy}\n\n"
    )
    bar_table(file, ("length", "probability"), _binned(statistics.lengths, statistics.longer))
    for name, values in [("word", statistics.word_frequencies), ("nonterminal", statistics.nonterminal_uses)]:
        file.write("\n")
        bar_table(
            file,
            (name, "per sentence"),
            dict(sorted(values.items(), key=lambda pair: -float(f"{pair[1]:.10g}"))),
            _ROWS,
        )


def _binned(lengths: dict[int, float], longer: float) -> dict[str, float]:
    """Neighbouring lengths share a line where there are too many, unless the first few hold nearly everything."""
    pairs = list(lengths.items())
    if sum(probability for _, probability in pairs[:_ROWS]) > 0.8:
        pairs, longer = pairs[:_ROWS], longer + sum(probability for _, probability in pairs[_ROWS:])
    step = -(-len(pairs) // _ROWS) or 1
    bins = {}
    for part in (pairs[start : start + step] for start in range(0, len(pairs), step)):
        bins[f"{part[0][0]}" + (f"..{part[-1][0]}" if len(part) > 1 else "")] = sum(
            probability for _, probability in part
        )
    return bins | ({"longer": longer} if longer else {})
