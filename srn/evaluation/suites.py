"""A model's accuracy on SyntaxGym suites."""

import logging
from collections.abc import Sequence
from typing import Any

import numpy as np

from scfgkit import ResultTable, ScfgError
from scfgkit.corpora.records import TextSource
from scfgkit.corpora.vocabulary import Vocabulary
from scfgkit.plumbing.errors import choice
from scfgkit.scoring.stimulus_files import read_stimuli
from srn.evaluation.accuracy import Suite
from srn.evaluation.opening import Model, opened
from srn.evaluation.surprisals import check_words, surprisals_of
from srn.models.protocol import TextModel

_ROWS = ("suite", "formula", "item")


def evaluate_suite(
    model: Model,
    suite: TextSource,
    formulas: str | Sequence[str] = (),
    *,
    regions: str | Sequence[str] = (),
    by: str = "suite",
    encoding: str = "utf-8",
) -> ResultTable:
    """For how many items of a suite a model meets the predictions, as `srn eval --suite` gives.

    `model` is a learner, a grammar or `Reader`, the path of a model file, or "hf:NAME". `suite` is a SyntaxGym file or
    a table of regions in this `encoding`, or such a table's rows, or a `Design`. `formulas` take the place of its own.
    `by` gives one row for the "suite", whose items are correct if every formula holds; or one for each "formula"; or
    one for each "item" and formula. If the table has a sentence a row, `regions` names their columns.

    >>> import srn
    >>> learner = srn.NGram(["cats", "run", "runs", "."]).fit(["cats run"])
    >>> texts = {"good": "cats run", "bad": "cats runs"}
    >>> rows = [{"item": 1, "condition": name, "region": "all", "text": text} for name, text in texts.items()]
    >>> srn.evaluate_suite(learner, rows, "(all;%bad%) > (all;%good%)")["accuracy"]
    [1.0]
    """
    choice("by", by, _ROWS)
    read = Suite(read_stimuli(suite, encoding, regions=regions), [formulas] if isinstance(formulas, str) else formulas)
    model = opened(model)
    if by == "item":
        _check(model, read)
        holds, undefined = (each.T.tolist() for each in read.verdicts(*_surprisals(model, read)))
        return ResultTable.from_rows(
            {"item": item, "formula": formula.text, "holds": holds[at][which], "undefined": undefined[at][which]}
            for at, item in enumerate(read.items)
            for which, formula in enumerate(read.formulas)
        )
    (results,) = suite_accuracies(model, [read])["suites"]
    if by == "formula":
        rows = (each | {"items": results["items"]} for each in results["predictions"])
        return ResultTable.from_rows(rows, ("formula", "items", "correct", "accuracy"))
    return ResultTable.from_rows([results], ("suite", "items", "correct", "accuracy", "undefined"))


def suite_accuracies(model: Any, suites: Sequence[Suite]) -> dict[str, Any]:
    """The totals over all items, and each suite's own results."""
    for suite in suites:
        _check(model, suite)
    results = [suite.results(*_surprisals(model, suite)) for suite in suites]
    for each in (each for each in results if each["undefined"]):
        logging.getLogger("scfgkit").warning(
            f"warning: in {each['undefined']:,} items of {each['suite']} a comparison met nan, and so does not hold"
        )
    items, correct = (sum(result[key] for result in results) for key in ("items", "correct"))
    return {"items": items, "correct": correct, "accuracy": correct / items, "suites": results}


def _check(model: Any, suite: Suite) -> None:
    vocabulary = Vocabulary(model.vocabulary)
    if suite.names_the_end and not len(vocabulary):
        raise ScfgError(
            f"{suite.name}: a formula names `end`, but a model of text has no end marker; put the full stop in a "
            "region named `end`, or name a grammar, whose marker is then used"
        )
    for stimulus in suite.stimuli:
        if not isinstance(model, TextModel):
            check_words(vocabulary, stimulus.words, stimulus.where)
        if suite.names_the_end and stimulus.words[-1] == vocabulary.end:
            raise ScfgError(
                f"{stimulus.where}: a formula names `end`, but this sentence has its `{vocabulary.end}` in a region "
                "already, where `*` counts it; name that region instead"
            )


def _surprisals(model: Any, suite: Suite) -> tuple[np.ndarray, np.ndarray | None]:
    """Those of the words and, if a formula names them, of the end markers."""
    if not suite.names_the_end:
        return surprisals_of(model, [stimulus.words for stimulus in suite.stimuli], from_grammar=False), None
    texts = [(*stimulus.words, model.vocabulary[-1]) for stimulus in suite.stimuli]
    bits, ends = surprisals_of(model, texts, from_grammar=True), np.cumsum(list(map(len, texts))) - 1
    return np.delete(bits, ends), bits[ends]
