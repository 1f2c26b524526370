"""The table of `srn surprisal`."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any

from scfgkit import Language, Reader, ResultTable
from scfgkit.corpora.records import TextSource
from scfgkit.corpora.vocabulary import Vocabulary
from scfgkit.plumbing.files import FilePath
from scfgkit.plumbing.plot_file import PlotFile, inches_of
from scfgkit.scoring.beside_grammar import GrammarComparison
from scfgkit.scoring.exact_surprisals import as_sentences_of, read_by, shorter_cut
from scfgkit.scoring.frequencies import FrequencySource
from scfgkit.scoring.measurements import Measurements
from scfgkit.scoring.region_tables import Measured
from scfgkit.scoring.stimuli import Stimuli
from scfgkit.scoring.table_request import TableRequest
from srn.evaluation.opening import Model, opened
from srn.evaluation.surprisals import FIGURES, measured

Progress = Callable[[Any, str, int | None], AbstractContextManager[Callable[[int], None]]]


def surprisal_table(
    model: Model | Mapping[str, Model],
    stimuli: TextSource,
    *,
    against: Language | None = None,
    by: str | None = None,
    mean: bool = False,
    spillover: int = 0,
    word_length: bool = False,
    frequencies: FrequencySource | None = None,
    regions: str | Sequence[str] = (),
    first: str | None = None,
    cut: int | None = None,
    encoding: str = "utf-8",
    plot: FilePath | None = None,
    plot_size: str | None = None,
    measure: str = "surprisal",
    panels: str = "model",
    jobs: int | None = None,
) -> ResultTable:
    """A model's surprisal at each word of some stimuli, and the entropy before it, in bits, as `srn surprisal` gives.

    `model` is a learner, a grammar or `Reader`, the path of a model file or "hf:NAME"; a dict of
    these adds a column `model`. `against` sets a grammar's exact predictions beside the model's, on `jobs` cores.

    `stimuli` is a file in this `encoding`, a list of sentences, a table's rows, a pandas frame or a `Design`. With a
    sentence a row, `regions` names its columns; with pairs on alternating lines, `first` is "good" or "bad". Each
    text stops after `cut` words, and no end is scored there.

    `by` is "token", "region", "sentence", or "row" for the input's own; None is what suits the file. `mean` averages
    over words, and does not sum. `word_length` adds a column `length`. `frequencies`, which is a corpus or counts by
    word, adds `log_frequency` and, with a grammar, `gpe_frequency`. `spillover` adds the figures of so many earlier
    words or regions.

    `plot` is a file in which to draw the column `measure`, with `panels` for each "model", each "condition" or "none",
    at a `plot_size` such as "12x8cm".

    >>> import srn
    >>> learner = srn.PrefixModel(["cats", "dogs", "run", "."]).fit(["cats run", "dogs run"])
    >>> table = srn.surprisal_table(learner, ["cats run"])
    >>> table["token"], table["surprisal"]
    (['cats', 'run', '.'], [1.0, 0.0, 0.0])
    """
    name = os.fspath(model) if isinstance(model, str | os.PathLike) else ""
    models = model if isinstance(model, Mapping) else {name: model}
    openers = {str(name): partial(opened, each, against.vocabulary if against else ()) for name, each in models.items()}
    request = TableRequest(
        encoding=encoding,
        first=first,
        regions=regions,
        cut=shorter_cut(cut, against),
        by=by,
        mean=mean,
        spillover=spillover,
        word_length=word_length,
        frequencies=frequencies,
        plot=plot and PlotFile(plot, inches_of(plot_size) if plot_size else None),
        measure=measure,
        panels=panels,
    )
    found = measurements(openers, request.read(stimuli), request, against, jobs, isinstance(model, Mapping))
    return found.table(request)


def measurements(
    openers: Mapping[str, Callable[[], Any]],
    stimuli: Stimuli,
    request: TableRequest,
    grammar: Language | None,
    jobs: int | None,
    names_models: bool,
    progress: Progress = lambda *_: nullcontext(lambda _: None),
) -> Measurements:
    """Each model is opened only when its turn comes, since several large ones may not fit in memory."""
    frequencies, cut = request.counted, request.cut
    if grammar:
        stimuli = as_sentences_of(grammar, _stopped(stimuli, grammar.vocabulary, cut) if cut else stimuli)
    if len(openers) > 1:
        stimuli = stimuli.listed()
    counts = frequencies.closed(grammar.vocabulary[-1]) if grammar and frequencies else None
    # Each counts the impossible sentences that it reads.
    comparisons = [GrammarComparison(grammar, jobs, counts) if grammar else None for _ in openers]
    last = comparisons[-1] if comparisons else None
    of_readers: list[str] = []

    def batches() -> Iterator[Measured]:
        for (name, opener), comparison in zip(openers.items(), comparisons, strict=True):
            model = opener()
            closed = stimuli
            if isinstance(model, Reader) and not grammar:
                closed = read_by(model, _stopped(stimuli, model.vocabulary, cut) if cut else stimuli, of_readers)
            elif not grammar:
                closed = _stopped(stimuli, model.vocabulary, cut)
            with progress(model, "Sentences", len(stimuli.each) if isinstance(stimuli.each, list) else None) as advance:
                for batch in measured(model, name, closed, comparison):
                    yield batch
                    advance(len(batch.stimuli))

    if last:
        return Measurements(stimuli, batches(), FIGURES + last.names, names_models, last.reader.warnings)
    return Measurements(stimuli, batches(), FIGURES, names_models, lambda: list(dict.fromkeys(of_readers)))


def _stopped(stimuli: Stimuli, vocabulary: Sequence[str], cut: int | None) -> Stimuli:
    """By the end marker, if there is one, or at the cut."""
    if vocabulary:
        return stimuli.closed(Vocabulary(vocabulary).cutting(cut))
    return stimuli.stopped(cut) if cut else stimuli
