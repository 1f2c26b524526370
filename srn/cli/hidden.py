"""`srn hidden`."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from scfgkit import ScfgError
from scfgkit.cli.grammar_options import grammar_argument
from scfgkit.cli.options import INPUT, output_option, plot_size_option, seed_option, sized, warn_of_unused
from scfgkit.cli.output import open_output
from scfgkit.plumbing.display import as_json, as_table
from scfgkit.plumbing.files import extension
from srn.cli.options import corpus_of, model_options

if TYPE_CHECKING:
    from scfgkit import Grammar, ResultTable

_SENTENCES = 1000
_PICTURES = ("png", "svg", "pdf")


@click.command(short_help="Draw, write or probe a network's hidden states.")
@click.argument("model", type=INPUT)
@grammar_argument
@click.argument("examples", metavar="[SENTENCE]...", nargs=-1)
@output_option
@click.option("--probe", "probes", metavar="LABEL", multiple=True, help="Read this label from the states, linearly.")
@click.option("--label", "labels", metavar="LABEL", multiple=True, help="Add this label to the table.")
@click.option("-n", "--sentences", "size", metavar="N", type=click.IntRange(1), help="The size of the corpus [1,000].")
@click.option("--input", "file", type=INPUT, metavar="FILE", help="The corpus, in place of a sample of G.")
@click.option("--layer", metavar="LAYER", multiple=True, help="A name for the SRN, else a number [hidden, or the top].")
@click.option("--components", metavar="X Y", nargs=2, type=click.IntRange(1), default=(1, 2), help="To draw [1 2].")
@click.option("--format", "style", type=click.Choice(["text", "json"]), default="text", help="Of the probes [text].")
@seed_option
@plot_size_option
@model_options
def hidden(
    model: str,
    grammar: "Grammar",
    examples: tuple[str, ...],
    output: str | None,
    probes: tuple[str, ...],
    labels: tuple[str, ...],
    size: int | None,
    file: str | None,
    layer: tuple[str, ...],
    components: tuple[int, int],
    style: str,
    seed: int,
    open_model: Callable[..., Any],
) -> None:
    """Look at MODEL's state after each word of a corpus of G.

    With -o F.png, .svg or .pdf, it draws each SENTENCE (by default, three of the corpus) as a path through the
    principal components, beside a cluster tree of the words. With -o F.tsv or F.csv, it writes the states of each
    SENTENCE (by default, all) with their labels.

    A LABEL is token, token_id, category or depth; depth.RC, the number of RC phrases above the word; NP.n, the argument
    or drawn variable n of the nearest NP above it; NP.n.number, a cell of that row; or A|B.n, for the nearest A or B.

    \b
    Examples:
      srn hidden net.npz rohde-plaut/e "boy who chases girls walks" "boys who chase girls walk" -o paths.png
      srn hidden net.npz rohde-plaut/e -o states.tsv --label NP.n.number
      srn hidden net.npz rohde-plaut/e --probe "Intransitive|Transitive.s.number"
      srn hidden net.npz rohde-plaut/e --probe depth.RC --probe RC.n.number --layer embedding --layer hidden
    """
    draws = extension(output) in _PICTURES
    writes = not draws and (output is not None or not probes)
    if writes and output not in (None, "-") and extension(output) not in ("tsv", "csv", "parquet", "txt", ""):
        raise click.UsageError(
            "-o must end in .png, .svg or .pdf for a picture, or .tsv, .csv or .parquet for a table."
        )
    if probes and (output == "-" or (examples and not output)):
        raise click.UsageError("--probe reads the corpus and prints its results; give -o FILE for anything else.")
    if labels and not writes:
        raise click.UsageError("--label adds a column to the table of -o F.tsv; to probe a label, use --probe.")
    layers = list(dict.fromkeys(int(name) if name.isdecimal() else name for name in layer))
    if draws and len(layers) > 1:
        raise click.UsageError("A picture shows one --layer; a table or a probe can have several.")
    if not draws:
        warn_of_unused("-o names no picture", "--components", "--plot-size")
    if not probes:
        warn_of_unused("it is for the results of --probe", "--format")
    from srn.hidden.corpus_states import HiddenStates
    from srn.models.protocol import model_progress

    learner = open_model(model, grammar.vocabulary)
    given = list(corpus_of(grammar, file, size, seed, is_numbered=True)) if file else None
    if given == []:
        raise ScfgError(f"{file} holds no sentences")
    with model_progress(learner, "Reading sentences"):
        corpus = HiddenStates(learner, grammar, given or size or _SENTENCES, seed)
        found = corpus.probe(probes, layers) if probes else None
        if draws:
            corpus.plot(sized(str(output)), examples, next(iter(layers), None), components)
        elif writes:
            written = HiddenStates(learner, grammar, examples) if examples else corpus
            names, form = labels if examples else labels + probes, "csv" if extension(output) == "csv" else "tsv"
            with open_output(output) as out:
                if extension(output) == "parquet":
                    written.table(names, layers).write_to(out, "parquet")
                else:
                    out.writelines(written.lines(names, layers, form))
    if found:
        with open_output(None) as out:
            out.write((_as_json if style == "json" else _as_text)(found, names_layers=len(layers) > 1))


def _as_json(found: "ResultTable", names_layers: bool) -> str:
    results: dict[str, Any] = {}
    for row in found.rows():
        of_label, layer = results.setdefault(str(row.pop("label")), {}), str(row.pop("layer"))
        of_label |= {layer: row} if names_layers else row
    return as_json(results)


def _as_text(found: "ResultTable", names_layers: bool) -> str:
    shown = [name for name in found if names_layers or name != "layer"]
    formats = {"label": "", "layer": "", "tokens": ",", "values": ""}
    rows = [[format(row[name], formats.get(name, ".3f")) for name in shown] for row in found.rows()]
    return as_table([[name.replace("_", " ") for name in shown], *rows])
