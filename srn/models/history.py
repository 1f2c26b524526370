"""What a learner remembers of its training by steps, as its attribute `training_history` and in its file."""

import json
from dataclasses import asdict, dataclass
from typing import NamedTuple

from scfgkit import ScfgError

VERSION = 1


class LogLine(NamedTuple):
    """After so many steps and words of a language, one test set's figures, in nats a token. None is unknown."""

    step: int
    words: int
    rate: float | None
    training_loss: float | None
    test_set: str
    loss: float
    entropy: float | None
    divergence: float | None


@dataclass(frozen=True)
class LoggedRun:
    language: str  # a hash, by which the count of steps goes on from an earlier run
    identity: str  # a hash of all that decides the run, by which a checkpoint is known
    steps: int
    done: int
    lines: tuple[LogLine, ...]


History = tuple[LoggedRun, ...]


def history_of(learner: object) -> History:
    return getattr(learner, "training_history", ())


def history_text(history: History) -> str:
    return json.dumps({"version": VERSION, "runs": list(map(asdict, history))})


def read_history(text: str, path: object) -> History:
    try:
        stored = json.loads(text)
        if stored["version"] > VERSION:
            raise ScfgError(f"{path} has a training log from a newer scfgkit; upgrade")
        return tuple(
            LoggedRun(
                str(run["language"]), str(run["identity"]), int(run["steps"]), int(run["done"]), _lines(run["lines"])
            )
            for run in stored["runs"]
        )
    except (ValueError, TypeError, KeyError, OverflowError, RecursionError):
        raise ScfgError(f"{path} is damaged: its training log cannot be read") from None


def _lines(stored: list[list[object]]) -> tuple[LogLine, ...]:
    kinds = LogLine.__annotations__.values()
    if not stored or not all(isinstance(cell, kind) for line in stored for cell, kind in zip(line, kinds, strict=True)):
        raise ValueError
    return tuple(map(LogLine._make, stored))
