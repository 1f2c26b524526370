"""Artificial languages from one short grammar: corpora, test items and the exact next word.

Only the names here are public. They are imported on first use, so that `scfg --help` starts at once.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from scfgkit.errors import GrammarError, GrammarWarning, LimitError, ScfgError, SentenceError

if TYPE_CHECKING:
    from scfgkit.core.trees import Tree
    from scfgkit.evaluation.metrics import Scores, score
    from scfgkit.evaluation.pairs import minimal_pairs
    from scfgkit.evaluation.tuning import tune
    from scfgkit.formats.corpus import read_sentences
    from scfgkit.formats.predictions import Predictions, load_predictions
    from scfgkit.grammar import Grammar, Parse, Surprisals, load, loads
    from scfgkit.state import State
    from scfgkit.statistics import Statistics

__version__ = "0.1.0"

__all__ = [
    "Grammar",
    "GrammarError",
    "GrammarWarning",
    "LimitError",
    "Parse",
    "Predictions",
    "ScfgError",
    "Scores",
    "SentenceError",
    "State",
    "Statistics",
    "Surprisals",
    "Tree",
    "load",
    "load_predictions",
    "loads",
    "minimal_pairs",
    "read_sentences",
    "score",
    "tune",
]

_MODULES = {
    "core.trees": ["Tree"],
    "evaluation.metrics": ["Scores", "score"],
    "evaluation.pairs": ["minimal_pairs"],
    "evaluation.tuning": ["tune"],
    "formats.corpus": ["read_sentences"],
    "formats.predictions": ["Predictions", "load_predictions"],
    "grammar": ["Grammar", "Parse", "Surprisals", "load", "loads"],
    "state": ["State"],
    "statistics": ["Statistics"],
}


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:  # a type checker that saw this would accept any misspelt name

    def __getattr__(name: str) -> Any:
        for module, names in _MODULES.items():
            if name in names:
                return getattr(import_module(f"scfgkit.{module}"), name)
        raise AttributeError(f"module 'scfgkit' has no attribute {name!r}")
