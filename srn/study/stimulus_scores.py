"""One run's figures for each token of some stimuli, epoch by epoch, and the file that keeps them."""

import io
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from scfgkit import Grammar
from scfgkit.corpora.archive import open_archive
from scfgkit.scoring.beside_grammar import GrammarComparison
from scfgkit.scoring.stimuli import Stimuli
from srn.evaluation.surprisals import measured

FORMAT_VERSION = 1

# For each epoch, each figure's value at each token.
ByEpoch = dict[int, dict[str, np.ndarray]]

_FIGURE = "figure."


class StimulusScorer:
    """`stimuli` are closed, and go by their keys."""

    def __init__(self, stimuli: Mapping[str, Stimuli], grammar: Grammar, frequencies: Counter[str]) -> None:
        self._stimuli = stimuli
        self._comparison = GrammarComparison(grammar, 1, frequencies or None) if stimuli else None
        self._scores: dict[str, ByEpoch] = {key: {} for key in stimuli}

    def score(self, epoch: int, model: Any) -> None:
        for key, stimuli in self._stimuli.items():
            batches = [batch.figures for batch in measured(model, "", stimuli, self._comparison)]
            figures = {name: np.concatenate([each[name] for each in batches]) for name in batches[0]}
            # A model that was not trained here has no frequencies.
            figures.setdefault("gpe_frequency", np.full_like(figures["surprisal"], np.nan))
            self._scores[key][epoch] = figures

    def files(self) -> dict[str, bytes]:
        return {key: _as_npz(scores) for key, scores in self._scores.items()}


def _as_npz(scores: ByEpoch) -> bytes:
    names = next(iter(scores.values()))
    arrays: dict[str, Any] = {_FIGURE + name: np.stack([each[name] for each in scores.values()]) for name in names}
    file = io.BytesIO()
    np.savez_compressed(file, format_version=FORMAT_VERSION, epochs=list(scores), **arrays)
    return file.getvalue()


def read_scores(path: Path) -> ByEpoch:
    with open_archive(path, "file of a run's scores") as archive:
        archive.check_version(FORMAT_VERSION)
        epochs = archive.array("epochs").whole().tolist()
        stored = [name for name in archive.names if name.startswith(_FIGURE)]
        figures = {name.removeprefix(_FIGURE): archive.array(name).whole() for name in stored}
    return {epoch: {name: values[row] for name, values in figures.items()} for row, epoch in enumerate(epochs)}
