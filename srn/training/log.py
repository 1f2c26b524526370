"""The log of training by steps, as a table and as a picture."""

import os
from collections import defaultdict
from collections.abc import Mapping
from typing import TYPE_CHECKING

from scfgkit import ResultTable, ScfgError
from scfgkit.plumbing.files import FilePath
from srn.models.history import History, LogLine, history_of
from srn.models.protocol import Learner
from srn.models.storage import read_model

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Models = Learner | FilePath | Mapping[str, Learner | FilePath]


def training_log(models: Models) -> ResultTable:
    """What `train_by_steps` measured. `models` is a learner or a model file, or a dict that names several.

    A row has the `model`, if there are several; the number of the `run`; the `step` and the `words` so far in this
    language; the `rate`; the mean `training_loss` since the last row; and a `test_set`, with its `loss`, `entropy` and
    `divergence`. All are in nats a token.

    >>> import scfgkit, srn
    >>> log = srn.training_log(srn.train_by_steps(scfgkit.loads('S -> "a" | "b"'), "ngram", steps=1))
    >>> log["words"], round(log["entropy"][0], 4)
    ([0, 128], 0.3466)
    """
    return _table(_histories(models))


def last_language(models: Models) -> ResultTable:
    """The rows that `training_figure` draws."""
    return _table(_histories(models), only_last=True)


def _table(histories: Mapping[str, History], only_last: bool = False) -> ResultTable:
    return ResultTable.from_rows(
        ({"model": name} if len(histories) > 1 else {}) | {"run": number + 1} | line._asdict()
        for name, history in histories.items()
        for number in range(_first_of_last_language(history) if only_last else 0, len(history))
        for line in history[number].lines
    )


def _first_of_last_language(history: History) -> int:
    return max((number + 1 for number, run in enumerate(history) if run.language != history[-1].language), default=0)


def training_figure(models: Models) -> "Figure":
    """For each test set, the loss beside the entropy, and the divergence, as the `models` learnt their last language.

    >>> import scfgkit, srn
    >>> len(srn.training_figure(srn.train_by_steps(scfgkit.loads('S -> "a" | "b"'), "ngram", steps=1)).axes)
    2
    """
    from srn.training.curves import curves_figure

    curves: dict[str, dict[str, list[LogLine]]] = defaultdict(lambda: defaultdict(list))
    for name, history in _histories(models).items():
        for line in (line for run in history[_first_of_last_language(history) :] for line in run.lines):
            curves[line.test_set][name].append(line)
    return curves_figure(curves)


def _histories(models: Models) -> dict[str, History]:
    histories = {}
    for name, model in models.items() if isinstance(models, Mapping) else [("", models)]:
        is_file = isinstance(model, str | os.PathLike)
        histories[name] = read_model(model)[2] if is_file else history_of(model)  # type: ignore[arg-type]
        if not histories[name]:
            raise ScfgError(f"{model if is_file else name or 'the learner'} has no log: it was not trained by steps")
    return histories
