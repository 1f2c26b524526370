"""`srn predict`."""

import click

from scfgkit.console.display import as_json, bar_table
from scfgkit.console.options import INPUT, format_option, output_option
from scfgkit.console.output import open_output
from scfgkit.plumbing.progress import progress
from srn.cli.options import device_option, encoding_option, trusted_option

_ROWS = 40


@click.command(short_help="Show what a model expects next.")
@click.argument("model", type=INPUT)
@click.argument("prefix", nargs=-1)
@click.option("--top", metavar="K", type=click.IntRange(1), help=f"Only the K likeliest words [{_ROWS}; in JSON, all].")
@format_option("text", "json", name="style")
@click.option(
    "--input", "file", type=INPUT, metavar="FILE", help="Predict every token of these sentences, into -o F.npz."
)
@encoding_option
@output_option
@trusted_option
@device_option
def predict(
    model: str,
    prefix: tuple[str, ...],
    top: int | None,
    style: str,
    file: str | None,
    encoding: str,
    output: str | None,
    learner: str | None,
    device: str | None,
) -> None:
    """Show what MODEL expects after PREFIX, or write a prediction file for `scfg score`.

    \b
    Examples:
      srn predict net.npz "boy who chases girls" --top 5
      srn predict net.npz --input test.txt -o predictions.npz
    """
    if file and (prefix or top or output in (None, "-")):
        raise click.UsageError("--input needs -o F.npz, and takes no PREFIX and no --top.")
    from srn.models.predicting import next_word, predict_file
    from srn.models.storage import load

    loaded = load(model, learner, device)
    if file:
        with progress("Predicting sentences") as advance:
            predict_file(loaded, file, encoding, str(output), advance)
        return
    ranked = sorted(next_word(loaded, " ".join(prefix)).items(), key=lambda item: -item[1])
    with open_output(output) as out:
        if style == "json":
            out.write(as_json({word: value for word, value in ranked[:top] if value}))
        else:
            bar_table(out, ("word", "output"), dict(ranked), top or _ROWS)
