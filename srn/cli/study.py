"""`srn study`, `report`, `list` and `copy`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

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


@click.command(short_help="Write a study's report again, with no training.")
@click.argument("folder", metavar="DIR")
def report(folder: str) -> None:
    """Write the tables, figures and report of the study in DIR again, from the runs that are there.

    It needs nothing outside DIR. To change what the report shows, first edit DIR/study.toml.

    \b
    Example:
      srn report results
    """
    from srn.study.api import report_study

    _print(report_study(folder, table="summary"), folder)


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
