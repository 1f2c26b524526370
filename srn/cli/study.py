"""`srn study`, `report`, `list` and `copy`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from scfgkit.cli.options import INPUT, output_option, plot_option
from scfgkit.cli.output import open_output
from scfgkit.plumbing.display import as_table
from scfgkit.plumbing.progress import note
from srn.cli.options import device_option, encoding_option

if TYPE_CHECKING:
    from scfgkit import ResultTable


@click.command(short_help="Run a whole experiment, or go on with one.")
@click.argument("name", metavar="NAME|FILE.toml")
@click.option("-o", "--output", metavar="DIR", required=True, help="The folder for the results.")
@click.option("--replications", metavar="N", type=click.IntRange(1, 100_000), help="Runs in each cell [the study's].")
@click.option("--condition", "conditions", metavar="C", multiple=True, help="Run only this condition; may be repeated.")
@click.option("--jobs", metavar="N", type=click.IntRange(1), help="Processes on this machine [all cores].")
@click.option("--scheduler", metavar="ADDRESS", help="Run on the workers of this Dask scheduler.")
@device_option
@encoding_option
def study(
    name: str,
    output: str,
    replications: int | None,
    conditions: tuple[str, ...],
    jobs: int | None,
    scheduler: str | None,
    device: str | None,
    encoding: str,
) -> None:
    """Run a bundled study or a study file. Given the same folder again, it does only the runs that are missing.

    \b
    Examples:
      srn study rohde-plaut -o results
      srn study rohde-plaut -o results --condition E --replications 3
      srn study mine.toml -o mine --scheduler tcp://127.0.0.1:8786
    """
    if jobs and scheduler:
        raise click.UsageError("--jobs is for this machine; with --scheduler, the cluster's workers set the pace.")
    from srn.study.api import run_study

    summary = run_study(
        name,
        output,
        table="summary",
        replications=replications,
        conditions=conditions,
        jobs=jobs,
        scheduler=scheduler,
        device=device,
        encoding=encoding,
    )
    _print(summary, output)


@click.command(short_help="Write a study's report again, or give the log of training by steps.")
@click.argument("paths", type=INPUT, metavar="DIR|MODEL...", nargs=-1, required=True)
@output_option
@plot_option
def report(paths: tuple[str, ...], output: str | None, plot: str | None) -> None:
    """Write the tables, figures and report of the study in DIR again, from the runs that are there.

    It needs nothing outside DIR. To change what the report shows, first edit DIR/study.toml.

    For models or checkpoints of `srn train --steps`, give the log as a table, or draw it.

    \b
    Examples:
      srn report results
      srn report rotary.npz alibi.npz --plot curves.png
    """
    if len(paths) == 1 and not Path(paths[0]).is_file() and not paths[0].endswith(".npz"):
        if output or plot:
            raise click.UsageError("-o and --plot are for models; a study's report is written in its folder.")
        from srn.study.api import report_study

        _print(report_study(paths[0], table="summary"), paths[0])
        return
    from srn.training.log import last_language, training_figure, training_log

    names = [path.removesuffix(".npz") for path in paths]
    models = dict(zip(names if len(set(names)) == len(set(paths)) else paths, paths, strict=True))
    if plot:
        from scfgkit.plumbing.figures import save_figure

        save_figure(training_figure(models), plot, numbers=last_language(models))
    if output not in (None, "-"):
        training_log(models).write(str(output))
    elif output or not plot:
        with open_output(None) as out:
            out.write(training_log(models).text())


def _print(summary: "ResultTable", folder: str) -> None:
    with open_output(None) as out:
        out.write(summary.text())
    note(f"The report is {Path(folder, 'report.md')}.")


@click.command("list", short_help="List the learners and the bundled studies.")
def list_all() -> None:
    """List the learners and the bundled studies."""
    from srn.models.registry import installed
    from srn.study.reading import bundled_studies, read_study

    studies = [(name, read_study(str(path)).title) for name, path in bundled_studies().items()]
    with open_output(None) as out:
        out.write(f"Learners: {', '.join(installed())}\n\n{as_table(studies)}")


@click.command(short_help="Copy a bundled study, to change it.")
@click.argument("name")
@click.argument("folder", metavar="DIR", default=".")
def copy(name: str, folder: str) -> None:
    """Copy a bundled study, with the files that it names, into DIR.

    \b
    Example:
      srn copy weckerly-elman mine
      srn study mine/weckerly-elman.toml -o results
    """
    from srn.study.reading import copy_bundled

    click.echo("\n".join(map(str, copy_bundled(name, Path(folder)))))
