"""A measure of each of a model's revisions, such as the checkpoints of its training."""

from collections.abc import Callable, Mapping

from scfgkit import ResultTable, ScfgError
from scfgkit.plumbing.files import FilePath
from srn.models.registry import PRETRAINED
from srn.models.revisions import each_revision, name_and_revisions, step_of
from srn.models.storage import is_pretrained


def revision_curve(
    model: str, measure: Callable[[str], Mapping[str, float | None]], *, plot: FilePath | None = None
) -> ResultTable:
    """A row for each revision of the `model` "hf:NAME@ONE,ANOTHER": its `revision`, its `step`, and its figures.

    `measure` is given each name, "hf:NAME@ONE", in turn, and gives a dict of numbers. The step is read from a name such
    as step1000 or checkpoint-500; if each has one, the rows are in that order. `plot` is a file to draw them in.

    >>> def agreement(name):
    ...     return {"accuracy": srn.evaluate_pairs(name, "agree.jsonl")["accuracy"][0]}
    >>> srn.revision_curve("hf:runs@checkpoint-500,checkpoint-1000", agreement)  # doctest: +SKIP
    """
    if not is_pretrained(model) or not (revisions := name_and_revisions(model.removeprefix(PRETRAINED))[1]):
        raise ScfgError(f"a curve by step needs revisions, as in hf:NAME@step1000,step2000, not {model!r:.80}")
    from srn.pretrained.loading import check_exists

    names, steps = dict(zip(revisions, each_revision(model), strict=True)), {each: step_of(each) for each in revisions}
    for name in names.values():  # a misspelt last one should not cost the work of the others
        check_exists(name.removeprefix(PRETRAINED))
    if has_steps := None not in steps.values():
        revisions.sort(key=lambda revision: steps[revision] or 0)
    rows = [{"revision": each, "step": steps[each], **measure(names[each])} for each in revisions]
    table = ResultTable.from_rows(rows)
    if plot:
        from srn.evaluation.curves import plot_curves

        if not (measures := [name for name in table if name not in ("revision", "step", "standard_error")]):
            raise ScfgError("`measure` gave no figures, so there is nothing to draw")
        plot_curves(plot, table, "step" if has_steps else "revision", {name: name for name in measures})
    return table
