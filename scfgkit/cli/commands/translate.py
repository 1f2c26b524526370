"""`scfg translate`."""

from collections.abc import Iterator
from itertools import tee
from typing import TYPE_CHECKING, Any

import click

from scfgkit.cli.grammar_options import grammar_argument
from scfgkit.cli.options import INPUT, format_option, numbered_corpus, output_option
from scfgkit.cli.output import open_output
from scfgkit.plumbing.display import probability_text, write_records
from scfgkit.plumbing.progress import note, progress

if TYPE_CHECKING:
    from scfgkit.grammar.grammar import Grammar


@click.command()
@grammar_argument
@click.argument("file", type=INPUT)
@click.option("--top", type=click.IntRange(1), metavar="K", default=1, help="How many derivations of each [1].")
@format_option("tsv", "csv", "jsonl", "json", "parquet")
@output_option
def translate(grammar: "Grammar", file: str, top: int, form: str, output: str | None) -> None:
    """Give the outputs of each sentence's likeliest derivation, and its share of the sentence's probability.

    FILE has a sentence a line, or a `sentence` column; - is standard input. A sentence outside the language has empty
    outputs and a share of 0.

    \b
    Examples:
      echo "jump twice after walk left" | scfg translate scan -
      scfg translate logical-forms sentences.txt --top 3 -o meanings.tsv
    """
    from scfgkit.grammar.grammar import build_of
    from scfgkit.grammar.outputs import translated

    build = build_of(grammar)
    engine, outputs = build.reader, build.compiled.outputs
    sentences, shown = tee(_closed(grammar, file))
    found = translated(build, (closed for closed, _ in sentences), top)
    outside: list[int] = []

    def records() -> Iterator[dict[str, Any]]:
        with progress("Translating", None) as advance:
            for number, (translations, (_, words)) in enumerate(zip(found, shown, strict=True), 1):
                record = {"sentence_id": number, "sentence": " ".join(words) or engine.vocabulary.end}
                for texts, share, log_share in translations:
                    figure = probability_text(log_share) if form in ("tsv", "csv") else share
                    yield {**record, **{name: " ".join(text) for name, text in texts.items()}, "share": figure}
                if not translations:
                    outside.append(number)
                    yield {**record, **dict.fromkeys(outputs, ""), "share": 0}
                advance(1)

    with open_output(output) as written:
        write_records(written, form, ["sentence_id", "sentence", *outputs, "share"], records())
    if outside:
        count = "1 sentence is" if len(outside) == 1 else f"{len(outside):,} sentences are"
        note(f"warning: {count} outside the language, first sentence {outside[0]:,}; `scfg parse` says why")


def _closed(grammar: "Grammar", file: str) -> Iterator[tuple[tuple[str, ...], tuple[str, ...]]]:
    """Each sentence closed, and as it was given. After an end marker within a line, another starts."""
    from scfgkit.grammar.grammar import build_of

    vocabulary = build_of(grammar).vocabulary
    for words in numbered_corpus(file):
        *earlier, last = vocabulary.finished([words])
        yield from ((each, each) for each in earlier)
        yield last, words[sum(map(len, earlier)) :]
