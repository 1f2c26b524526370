"""The table of `srn surprisal`."""

import logging
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any

from scfgkit import Language
from scfgkit.corpora.records import TextSource
from scfgkit.corpora.vocabulary import Vocabulary
from scfgkit.plumbing.files import FilePath
from scfgkit.plumbing.result_table import ResultTable
from scfgkit.scoring.exact_surprisals import as_sentences_of
from scfgkit.scoring.measurements import Measurements
from scfgkit.scoring.region_tables import Measured
from scfgkit.scoring.stimuli import Stimuli
from scfgkit.scoring.stimulus_files import read_stimuli
from srn.evaluation.opening import Model, opened
from srn.evaluation.surprisals import COMPARISONS, FIGURES, GrammarComparison, measured

Progress = Callable[[Any, str, int | None], AbstractContextManager[Callable[[int], None]]]


def surprisal_table(
    model: Model | Mapping[str, Model],
    stimuli: TextSource,
    *,
    against: Language | None = None,
    by: str = "token",
    encoding: str = "utf-8",
    plot: FilePath | None = None,
    jobs: int | None = None,
) -> ResultTable:
    """A model's surprisal at each word of some stimuli, and the entropy before it, in bits, as `srn surprisal` gives.

    `model` is a learner, the path of a model file or "hf:NAME"; a dict of these adds a column `model`. `stimuli` is a
    file in this `encoding`, a list of sentences, a table's rows, a pandas frame or a `Design`. `against` sets the exact
    predictions of a grammar beside the model's, on `jobs` cores. `by` is "token", "region" or "sentence". `plot` is a
    file to draw it in.

    >>> import srn
    >>> learner = srn.PrefixModel(["cats", "dogs", "run", "."]).fit(["cats run", "dogs run"])
    >>> table = srn.surprisal_table(learner, ["cats run"])
    >>> table["token"], table["surprisal"]
    (['cats', 'run', '.'], [1.0, 0.0, 0.0])
    """
    name = os.fspath(model) if isinstance(model, str | os.PathLike) else ""
    models = model if isinstance(model, Mapping) else {name: model}
    openers = {str(name): partial(opened, each, against.vocabulary if against else ()) for name, each in models.items()}
    read = read_stimuli(stimuli, encoding)
    return measurements(openers, read, against, jobs, names_models=isinstance(model, Mapping)).table(by, plot)


def measurements(
    openers: Mapping[str, Callable[[], Any]],
    stimuli: Stimuli,
    grammar: Language | None,
    jobs: int | None,
    names_models: bool,
    progress: Progress = lambda *_: nullcontext(lambda _: None),
) -> Measurements:
    """Each model is opened only when its turn comes, since several large ones may not fit in memory."""
    if grammar:
        stimuli = as_sentences_of(grammar, stimuli)
    if len(openers) > 1:
        stimuli = stimuli.listed()

    def batches() -> Iterator[Measured]:
        comparison = None
        for name, opener in openers.items():
            model = opener()
            closed = stimuli if grammar or not model.vocabulary else stimuli.closed(Vocabulary(model.vocabulary))
            comparison = GrammarComparison(grammar, jobs) if grammar else None
            with progress(model, "Sentences", len(stimuli.each) if isinstance(stimuli.each, list) else None) as advance:
                for batch in measured(model, name, closed, comparison):
                    yield batch
                    advance(len(batch.stimuli))
        for warning in comparison.reader.warnings() if comparison else ():
            logging.getLogger("scfgkit").warning(warning)

    return Measurements(stimuli, batches(), FIGURES + COMPARISONS * bool(grammar), names_models)
