"""`srn hidden`."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from scfgkit.cli.grammar_options import grammar_argument
from scfgkit.cli.options import INPUT, output_option, seed_option
from scfgkit.cli.output import open_output
from scfgkit.plumbing.display import Delimited, as_json, as_table
from scfgkit.plumbing.errors import ScfgError
from scfgkit.plumbing.files import extension
from scfgkit.plumbing.progress import counted, progress
from srn.cli.options import corpus_of, model_options, model_progress

if TYPE_CHECKING:
    import numpy as np

    from scfgkit import Grammar, Tree
    from scfgkit.corpora.sentences import Words
    from srn.hidden.labels import Token
    from srn.hidden.probe import Probe

_SENTENCES = 1000
_PATHS = 3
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
@click.option("--layer", metavar="LAYER", help="By name for the SRN, and else by number [hidden, or the top one].")
@click.option("--components", metavar="X Y", nargs=2, type=click.IntRange(1), default=(1, 2), help="To draw [1 2].")
@click.option("--format", "style", type=click.Choice(["text", "json"]), default="text", help="Of the probes [text].")
@seed_option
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
    layer: str | None,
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
    n of the nearest NP above it; or NP.n.number, a cell of that row.

    \b
    Examples:
      srn hidden net.npz rohde-plaut/e "boy who chases girls walks" "boys who chase girls walk" -o paths.png
      srn hidden net.npz rohde-plaut/e -o states.tsv --label NP.n.number
      srn hidden net.npz rohde-plaut/e --probe depth.RC --probe RC.n.number
    """
    draws = extension(output) in _PICTURES
    writes = not draws and (output is not None or not probes)
    if writes and output not in (None, "-") and extension(output) not in ("tsv", "csv", "txt", ""):
        raise click.UsageError("-o must end in .png, .svg or .pdf for a picture, or in .tsv or .csv for a table.")
    if probes and (output == "-" or (examples and not output)):
        raise click.UsageError("--probe reads the corpus and prints its results; give -o FILE for anything else.")
    if labels and not writes:
        raise click.UsageError("--label adds a column to the table of -o F.tsv; to probe a label, use --probe.")
    from scfgkit.corpora.vocabulary import Vocabulary
    from srn.hidden.labels import label_names, tokens_of
    from srn.hidden.probe import probe_label
    from srn.hidden.states import states_after

    learner, end = open_model(model, grammar.vocabulary), grammar.vocabulary[-1]

    def states_of(sentences: "list[Words]") -> "np.ndarray":
        return states_after(learner, sentences, int(layer) if layer and layer.isdecimal() else layer)

    shown = list(Vocabulary(grammar.vocabulary).closed(examples))
    is_alone = bool(shown) and writes and not probes
    size = size or (None if file else _SENTENCES)
    corpus = shown if is_alone else list(corpus_of(grammar, file, size, seed, is_numbered=True))
    if not corpus:
        raise ScfgError(f"{file} holds no sentences")
    with model_progress(learner, "Reading sentences", len(corpus)):
        states = states_of(corpus)
    if probes or writes:
        is_sample = not (file or is_alone)
        trees = list(grammar.sample_trees(len(corpus), seed, arguments=True)) if is_sample else _parsed(grammar, corpus)
        label_names(trees, probes)
        tokens = [token for tree in trees for token in tokens_of(tree, end)] if probes else []
        found = {name: probe_label(name, tokens, corpus, states, seed) for name in probes}
    if draws:
        paths = {sentence: states_of([sentence]) for sentence in shown or _first_distinct(corpus)}
        _draw(str(output), grammar, corpus, states, paths, components)
    elif writes:
        if shown and not is_alone:
            trees, states = _parsed(grammar, shown), states_of(shown)
        names = label_names(trees, [*labels, *(() if shown else probes)])
        _write(output, names, [list(tokens_of(tree, end)) for tree in trees], states)
    if probes:
        _print_probes(found, style)


def _parsed(grammar: "Grammar", sentences: "list[Words]") -> "list[Tree]":
    trees = []
    with progress("Parsing", len(sentences)) as advance:
        for number, sentence in enumerate(counted(sentences, advance), 1):
            try:
                trees.append(grammar.parse(sentence, arguments=True).tree)
            except ScfgError as error:
                raise ScfgError(f"sentence {number:,} has no labels, since it cannot be parsed: {error}") from None
    return trees


def _first_distinct(corpus: "list[Words]") -> "list[Words]":
    return list(dict.fromkeys(corpus))[:_PATHS]


def _draw(
    path: str,
    grammar: "Grammar",
    corpus: "list[Words]",
    states: "np.ndarray",
    paths: "dict[Words, np.ndarray]",
    components: tuple[int, int],
) -> None:
    import matplotlib

    from scfgkit.cli.figures import STYLE, save_figure
    from srn.hidden.picture import hidden_figure

    with matplotlib.rc_context(STYLE):  # type: ignore[arg-type]
        save_figure(hidden_figure(corpus, states, paths, grammar.categories, components), path)


def _write(path: str | None, names: list[str], sentences: "list[list[Token]]", states: "np.ndarray") -> None:
    table, rows = Delimited(path), iter(states)
    numbers = table.delimiter.join(["%.6g"] * states.shape[1])
    with open_output(path) as out:
        out.write(table.header(["sentence_id", *names, *(f"h{unit}" for unit in range(1, states.shape[1] + 1))]))
        for number, tokens in enumerate(sentences, 1):
            for token in tokens:
                cells = table.row([number, *map(token.label, names)]).removesuffix("\n")
                out.write(f"{cells}{table.delimiter}{numbers % tuple(next(rows).tolist())}\n")


def _print_probes(found: "dict[str, Probe]", style: str) -> None:
    headings = ("label", "tokens", "values", "accuracy", "shuffled", "by word")
    rows = [
        (name, f"{each.tokens:,}", each.values, *(f"{x:.3f}" for x in (each.accuracy, each.shuffled, each.by_word)))
        for name, each in found.items()
    ]
    with open_output(None) as out:
        out.write(
            as_json({name: vars(found[name]) for name in found}) if style == "json" else as_table([headings, *rows])
        )
