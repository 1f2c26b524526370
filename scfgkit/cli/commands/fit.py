"""`scfg fit`."""

import math
from itertools import islice
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from scfgkit.cli.grammar_options import grammar_argument
from scfgkit.cli.options import INPUT, format_option, given_encoding, jobs_option, numbered_corpus, output_option
from scfgkit.cli.output import open_output
from scfgkit.cli.vary import read_spans
from scfgkit.plumbing.display import as_json
from scfgkit.plumbing.progress import note, progress
from scfgkit.scoring.unknown_words import noting_unknown_words

if TYPE_CHECKING:
    from scfgkit.experiments.fit_params import Fit
    from scfgkit.experiments.fit_weights import FittedWeights
    from scfgkit.experiments.weight_files import SavedGrammar
    from scfgkit.grammar.grammar import Grammar

_SENTENCES_NAMED = 10
_WORDS_SHOWN = 20


@click.command()
@grammar_argument
@click.argument("corpus", type=INPUT)
@click.argument("more", nargs=-1, metavar="")
@click.option("--vary", metavar="P[=LOW..HIGH]", multiple=True, help="A param to fit; more may follow it.")
@click.option("--weights", is_flag=True, help="Fit the weights of the alternatives, and write G with the new numbers.")
@click.option(
    "--pseudocount",
    type=click.FloatRange(0),
    default=0,
    metavar="C",
    help="With --weights: count each alternative C more times [0].",
)
@click.option(
    "--passes", type=click.IntRange(1), default=300, metavar="N", help="With --weights: the most steps [300]."
)
@format_option("text", "json")
@jobs_option
@output_option
def fit(
    grammar: "Grammar",
    corpus: str,
    more: tuple[str, ...],
    vary: tuple[str, ...],
    weights: bool,
    pseudocount: float,
    passes: int,
    form: str,
    jobs: int | None,
    output: str | None,
) -> None:
    """Find the params, or the weights, that make a corpus likeliest.

    CORPUS has a sentence a line; - is standard input. Sentences outside the language are named, and left out.

    JSON has `params`, `errors`, the natural `log_likelihood`, `sentences`, and those `outside` the language. With
    --weights it has the new text as `grammar`, with `weights`, `passed_over` and `converged`.

    \b
    Examples:
      scfg fit rohde-plaut/e train.txt --vary complex embed
      scfg fit oz train.txt --vary embed=0..0.5 --format json
      scfg fit pets.grammar train.txt --weights -o fitted.grammar
    """
    context = click.get_current_context()
    if bool(vary) == weights or (more and weights):
        raise click.UsageError("give one CORPUS, and either --vary with the params to fit, or --weights")
    if vary and any(
        context.get_parameter_source(name) is ParameterSource.COMMANDLINE for name in ("pseudocount", "passes")
    ):
        raise click.UsageError("--pseudocount and --passes go with --weights")
    sentences = noting_unknown_words(grammar, numbered_corpus(corpus, negatives=False))
    if weights:
        from scfgkit.experiments.fit_weights import fit_weights
        from scfgkit.experiments.weight_files import SavedGrammar

        saved = SavedGrammar(grammar, given_encoding())
        if form == "text" and output and (needed := saved.extension_needed(output)):
            raise click.UsageError(
                f"--weights keeps the notation of {saved.name}, so name the output .{needed}; "
                "`scfg compile` converts it"
            )
        with progress("Passes over the corpus") as advance:
            fitted = fit_weights(grammar, sentences, pseudocount=pseudocount, passes=passes, jobs=jobs, on_pass=advance)
        _write_weights(fitted, saved, form, output)
        _name_outside(fitted, grammar)
    else:
        from scfgkit.experiments.fit_params import fit as fit_params

        with progress("Passes over the corpus") as advance:
            found = fit_params(grammar, sentences, read_spans(vary + more), jobs=jobs, on_pass=advance)
        _write_params(found, form, output)
        _name_outside(found, found.grammar)


def _write_params(found: "Fit", form: str, output: str | None) -> None:
    with open_output(output) as file:
        if form == "json":
            file.write(_as_json(found, params=found.params, errors=found.errors))
        else:
            for name, value in found.params.items():
                error = found.errors[name]
                file.write(f"{name}={value:.6g}" + (f" ± {error:.2g}" if math.isfinite(error) else "") + "\n")
            file.write(f"{_likelihood(found)}\n")
    for name, error in found.errors.items():
        if math.isnan(error):
            note(f"warning: `{name}` is at an edge of its range, so it has no standard error")
        elif math.isinf(error):
            note(f"warning: the corpus does not determine `{name}`; other values fit it as well")


def _write_weights(fitted: "FittedWeights", saved: "SavedGrammar", form: str, output: str | None) -> None:
    from scfgkit.experiments.fit_weights import reasons_in_words

    text = fitted.rewrite(saved.text)
    if form == "text" and output not in (None, "-"):
        saved.write(str(output), text)
    else:
        fields = {"weights": fitted.weights, "passed_over": fitted.passed_over, "converged": fitted.converged}
        with open_output(output) as file:
            file.write(_as_json(fitted, **fields, grammar=text) if form == "json" else text)
            file.flush()  # before the notes, where both go to one log
    note(f"fitted the weights of {len(fitted.weights):,} head{'s' * (len(fitted.weights) != 1)}: {_likelihood(fitted)}")
    for reason in reasons_in_words(fitted.passed_over):
        note(f"left as they were: {reason}")
    if zeros := sum(weights.count(0) for weights in fitted.weights.values()):
        counted = "1 weight is" if zeros == 1 else f"{zeros:,} weights are"
        note(f"{counted} 0; --pseudocount keeps an alternative that the corpus does not need")
    if not fitted.converged:
        note("warning: the likelihood was still rising; raise --passes or, if recursion is at its limit, add --finite")


def _likelihood(result: "Fit | FittedWeights") -> str:
    return (
        f"log likelihood {result.log_likelihood:.3f} over {result.sentences:,} sentence{'s' * (result.sentences != 1)}"
    )


def _as_json(result: "Fit | FittedWeights", **fields: Any) -> str:
    outside = [{"sentence_id": number, "sentence": " ".join(words)} for number, words in result.outside.items()]
    record = {**fields, "log_likelihood": result.log_likelihood, "sentences": result.sentences, "outside": outside}
    return as_json(record, indent=None)


def _name_outside(result: "Fit | FittedWeights", grammar: "Grammar") -> None:
    from scfgkit.experiments.evidence import why_outside
    from scfgkit.grammar.grammar import build_of

    if not (count := len(result.outside)):
        return
    verbs = "is not in the language, and was" if count == 1 else "are not in the language, and were"
    note(f"warning: {count:,} of {count + result.sentences:,} sentences {verbs} left out")
    for number, words in islice(result.outside.items(), _SENTENCES_NAMED):
        shown = " ".join(words[:_WORDS_SHOWN]) + (" …" if len(words) > _WORDS_SHOWN else "")
        note(f"  sentence {number:,}, `{shown}`: {why_outside(build_of(grammar).reader, words)}")
    if count > _SENTENCES_NAMED:
        note(f"  and {count - _SENTENCES_NAMED:,} more; --format json names them all")
