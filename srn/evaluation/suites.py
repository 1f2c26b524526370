"""A model's accuracy on SyntaxGym suites."""

from collections.abc import Sequence
from typing import Any

from scfgkit.corpora.vocabulary import Vocabulary
from scfgkit.scoring.accuracy import Suite
from srn.evaluation.surprisals import check_words, surprisals_of
from srn.models.protocol import TextModel


def suite_accuracies(model: Any, suites: Sequence[Suite]) -> dict[str, Any]:
    """The totals over all items, and each suite's own results."""
    if not isinstance(model, TextModel):
        vocabulary = Vocabulary(model.vocabulary)
        for stimulus in (stimulus for suite in suites for stimulus in suite.stimuli):
            check_words(vocabulary, stimulus.words, stimulus.where)
    results = [
        suite.results(surprisals_of(model, [stimulus.words for stimulus in suite.stimuli], from_grammar=False))
        for suite in suites
    ]
    items, correct = (sum(result[key] for result in results) for key in ("items", "correct"))
    return {"items": items, "correct": correct, "accuracy": correct / items, "suites": results}
