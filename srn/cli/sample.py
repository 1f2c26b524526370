"""`srn sample`."""

from typing import TYPE_CHECKING

import click

from scfgkit import ScfgError
from scfgkit.cli.grammar_options import given_cut
from scfgkit.cli.options import INPUT, format_option, output_option, seed_option
from scfgkit.cli.output import open_output
from scfgkit.plumbing.display import as_json
from scfgkit.plumbing.progress import note, progress
from srn.cli.options import ModelOpener, against_option, model_options

if TYPE_CHECKING:
    from scfgkit import Grammar, Judgement, ResultTable

_TEXTS_SHOWN = 20


@click.command(short_help="Draw text from a model, and judge it by a grammar.")
@click.argument("model", type=INPUT)
@click.option("-n", "number", type=click.IntRange(1), metavar="N", default=10, help="How many texts [10].")
@seed_option
@click.option("--temperature", type=click.FloatRange(0), metavar="T", default=1.0, help="0 takes the likeliest [1].")
@click.option("--prefix", metavar="WORDS", default="", help="What each text begins with.")
@click.option("--max-words", type=click.IntRange(1), metavar="N", default=100, help="Stop after so many more [100].")
@format_option("text", "tsv", "csv", "jsonl", "json", "parquet")
@output_option
@model_options
@against_option
def sample(
    model: str,
    number: int,
    seed: int,
    temperature: float,
    prefix: str,
    max_words: int,
    form: str,
    output: str | None,
    open_model: ModelOpener,
    grammar: "Grammar | None",
) -> None:
    """Draw texts from MODEL, one a line. A seed always gives the same ones, and a larger -n only adds to them.

    MODEL is a model file, hf:NAME_OR_FOLDER, a grammar, or GRAMMAR@MEMORY.

    --against G reports the share that is grammatical, each text's first illegal word with its cause, and lengths and
    repeats beside the language's. With -o, the file gets the texts, and the report is still printed; JSON has both.

    \b
    Examples:
      srn sample net.npz -n 5 --prefix "boy who" --temperature 0.7
      srn sample net.npz -n 1000 --against rohde-plaut/e -o judged.tsv
      srn sample hf:openai-community/gpt2 --prefix "boy walks . girls sing ." --against rohde-plaut/e
    """
    from scfgkit import ResultTable, Unfinished, judge
    from srn.evaluation import generating

    if grammar is not None:  # what the grammar must refuse, it refuses before the model has written anything
        judge(grammar, [Unfinished()], prefix=prefix)
    loaded = open_model(model, grammar.vocabulary if grammar else ())
    if grammar is not None and (end := loaded.vocabulary[-1]) != grammar.vocabulary[-1]:
        raise ScfgError(f"{model} ends a sentence with `{end}`, but the grammar with `{grammar.vocabulary[-1]}`")
    cut = given_cut()
    with progress("Sampling", number) as advance:
        texts = generating.sample(
            loaded, number, seed, temperature=temperature, prefix=prefix, max_words=max_words, cut=cut, advance=advance
        )
    marks = [int(type(words) is Unfinished) for words in texts]
    if stopped := sum(mark for mark, words in zip(marks, texts, strict=True) if len(words) != cut):
        note(f"warning: {stopped:,} of the texts were cut off, by --max-words or by the model's window")
    found = judge(grammar, texts, prefix=prefix, seed=seed) if grammar else None
    table = found.texts if found else ResultTable(sentence=list(map(" ".join, texts)), unfinished=marks)
    _write(table, found, form, output)


def _write(table: "ResultTable", found: "Judgement | None", form: str, output: str | None) -> None:
    from scfgkit import ResultTable

    is_printed = output in (None, "-")
    with open_output(output) as out:
        if found and form == "json":
            figures = {"grammatical": found.grammatical, "interval": found.interval, "causes": found.causes}
            comparison = {str(row.pop("measure")): row for row in found.comparison.rows()}
            out.write(as_json(figures | {"comparison": comparison, "texts": list(table.rows())}))
        elif form != "text":
            table.write_to(out, form)
        elif found and is_printed:
            shown = ResultTable({name: table[name] for name in ("fails_at", "illegal_word", "cause", "sentence")})
            more = len(table["sentence"]) - _TEXTS_SHOWN
            rest = f"… and {more:,} more; -o F.tsv keeps them all\n" if more > 0 else ""
            out.write(f"{shown.text(_TEXTS_SHOWN)}{rest}\n{found}")
        else:
            out.writelines(f"{text}\n" for text in table["sentence"])
    if found and not is_printed:
        with open_output(None) as out:
            out.write(str(found))
    elif found and form not in ("text", "json"):
        note(str(found).rstrip())
