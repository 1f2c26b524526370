"""Studies from Python."""

import os
from collections.abc import Iterable
from pathlib import Path

from scfgkit import ResultTable, ScfgError
from scfgkit.plumbing.errors import check_type, choices_hint, whole_number
from scfgkit.plumbing.files import FilePath
from scfgkit.plumbing.ledger import guarding_inputs
from srn.study.conduct import conduct, report_again
from srn.study.folder import TABLES, Folder
from srn.study.reading import MOST_REPLICATIONS, read_study
from srn.study.report import summary, tables
from srn.study.results import Results
from srn.study.stimulus_results import StimulusResults


def run_study(
    study: FilePath,
    folder: FilePath,
    *,
    table: str = "results",
    replications: int | None = None,
    conditions: Iterable[str] = (),
    jobs: int | None = 1,
    scheduler: str | None = None,
    device: str | None = None,
    encoding: str = "utf-8",
) -> ResultTable:
    """Do the runs of a study that `folder` lacks, write its report there, and give one of its tables.

    study: a TOML file, or the name of a bundled study. A file crosses conditions (languages) with regimens and
        learners, and scores each run on the test sets; docs/studies.md has all its keys. A `grammar` is a file, a
        bundled name, or `package.module:Name` for a `scfgkit.Language`, and `params` beside it sets its params.
    folder: where the runs, the CSV files, the figures and report.md go.
    table: "results" has a row for each run and test set, and "summary" each cell's mean, as text. The folder's other
        CSV files go by their names, such as "curves", "lengths" and "stimuli".
    replications: the runs in each cell, in place of the study's number.
    conditions: run only these.
    jobs: the processes to use, or None for all cores. With more than one, a script must make this call under
        `if __name__ == "__main__":`.
    scheduler: the address of a Dask scheduler, whose workers then do the runs.
    device: for PyTorch's learners, such as "cuda".
    encoding: of the study file.

    >>> import pathlib, tempfile
    >>> home = pathlib.Path(tempfile.mkdtemp())
    >>> _ = (home / "small.toml").write_text('''
    ... replications = 2
    ... conditions.reber = { grammar = "reber", params = { embedded = false } }
    ... regimens.plain.stages = [{ sentences = 200, epochs = 1 }]
    ... learners.ngram = {}
    ... test_sets.test.sentences = 50
    ... ''')
    >>> results = run_study(home / "small.toml", home / "out")
    >>> results["learner"], results["replication"], len(results["divergence"])
    (['ngram', 'ngram'], [1, 2], 2)
    """
    check_type("study", study, str | os.PathLike, "the path of a TOML file, or a bundled study's name")
    check_type("conditions", conditions, Iterable, "a list of names")
    _check(folder, table)
    if replications is not None:
        replications = whole_number("replications", replications, 1, MOST_REPLICATIONS)
    names = [conditions] if isinstance(conditions, str) else list(map(str, conditions))
    processes = None if jobs is None else whole_number("jobs", jobs, 1)
    with guarding_inputs():
        plan = read_study(os.fspath(study), encoding)
        return _table(conduct(plan, Path(folder), replications, names, processes, scheduler, device), folder, table)


def report_study(folder: FilePath, *, table: str = "results") -> ResultTable:
    """Write a study's tables, figures and report again, with no training, and give one of the tables.

    folder: as `run_study` left it. Nothing outside it is needed; edit its study.toml to change what is reported.
    table: as in `run_study`.

    >>> report_study("nowhere")
    Traceback (most recent call last):
    scfgkit.plumbing.errors.ScfgError: nowhere is not the folder of a study: it has no record.json
    """
    _check(folder, table)
    return _table(report_again(Path(folder)), folder, table)


def _check(folder: FilePath, table: str) -> None:
    check_type("folder", folder, str | os.PathLike, "a path")
    if table not in (known := ("summary", *TABLES)):
        raise ScfgError(f"a study has no table `{table}`; {choices_hint(str(table), known, 'tables')}")


def _table(results: Results, folder: FilePath, name: str) -> ResultTable:
    if name == "summary":
        return summary(results)
    if name not in (found := tables(results, StimulusResults(results, Folder(Path(folder))))):
        raise ScfgError(f"the runs are done, but have no table `{name}`; {choices_hint(name, found, 'tables')}")
    whole = ResultTable()
    for piece in found[name]:
        for column, cells in piece.items():
            whole.setdefault(column, []).extend(cells)
    return whole
