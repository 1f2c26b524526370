"""Artificial languages from one short grammar: corpora, test items and the exact next word.

Only the names here are public. They are imported on first use, so that `scfg --help` starts at once.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from scfgkit.plumbing.errors import GrammarError, GrammarWarning, LimitError, ScfgError, SentenceError

if TYPE_CHECKING:
    from scfgkit.authoring.analysis import Analysis, analyse
    from scfgkit.corpora.predictions import Predictions, load_predictions
    from scfgkit.corpora.sentences import Unfinished, read_sentences
    from scfgkit.experiments.balance import BalancedList, balanced_negatives
    from scfgkit.experiments.fit_params import Fit, fit
    from scfgkit.experiments.fit_weights import FittedWeights, fit_weights
    from scfgkit.experiments.negatives import negative_examples
    from scfgkit.experiments.pairs import minimal_pairs
    from scfgkit.experiments.preparing import prepare
    from scfgkit.experiments.sample_files import write_sample
    from scfgkit.experiments.split_folder import split
    from scfgkit.experiments.tuning import tune
    from scfgkit.grammar.grammar import Grammar
    from scfgkit.grammar.induction import induce
    from scfgkit.grammar.loading import load, loads
    from scfgkit.grammar.parses import Parse
    from scfgkit.grammar.plots import plot_next_word, plot_statistics
    from scfgkit.grammar.protocol import Language, LanguageState
    from scfgkit.grammar.state import Distribution, State
    from scfgkit.grammar.surprisals import Surprisals, SurprisalStream
    from scfgkit.inference.entropy import DerivationEntropies
    from scfgkit.inference.summary import Statistics
    from scfgkit.language.bundled import bundled_grammars
    from scfgkit.lazy.exploring import Exploration
    from scfgkit.memory.after import predict_after
    from scfgkit.memory.curve import memory_curve
    from scfgkit.memory.reader import Reader
    from scfgkit.outputs.design import Design
    from scfgkit.outputs.translation import Translation
    from scfgkit.plain.trees import Tree
    from scfgkit.plumbing.result_table import ResultTable
    from scfgkit.scoring.closest import closest_memory
    from scfgkit.scoring.generated import Judgement, judge
    from scfgkit.scoring.measures import Scores
    from scfgkit.scoring.scorer import score

__version__ = "0.1.0"

__all__ = [
    "Analysis",
    "BalancedList",
    "DerivationEntropies",
    "Design",
    "Distribution",
    "Exploration",
    "Fit",
    "FittedWeights",
    "Grammar",
    "GrammarError",
    "GrammarWarning",
    "Judgement",
    "Language",
    "LanguageState",
    "LimitError",
    "Parse",
    "Predictions",
    "Reader",
    "ResultTable",
    "ScfgError",
    "Scores",
    "SentenceError",
    "State",
    "Statistics",
    "SurprisalStream",
    "Surprisals",
    "Translation",
    "Tree",
    "Unfinished",
    "analyse",
    "balanced_negatives",
    "bundled_grammars",
    "closest_memory",
    "fit",
    "fit_weights",
    "induce",
    "judge",
    "load",
    "load_predictions",
    "loads",
    "memory_curve",
    "minimal_pairs",
    "negative_examples",
    "plot_next_word",
    "plot_statistics",
    "predict_after",
    "prepare",
    "read_sentences",
    "score",
    "split",
    "tune",
    "write_sample",
]

_MODULES = {
    "experiments.balance": ["BalancedList", "balanced_negatives"],
    "experiments.fit_weights": ["FittedWeights", "fit_weights"],
    "experiments.fit_params": ["Fit", "fit"],
    "experiments.negatives": ["negative_examples"],
    "experiments.split_folder": ["split"],
    "outputs.translation": ["Translation"],
    "lazy.exploring": ["Exploration"],
    "outputs.design": ["Design"],
    "inference.entropy": ["DerivationEntropies"],
    "grammar.parses": ["Parse"],
    "authoring.analysis": ["Analysis", "analyse"],
    "grammar.induction": ["induce"],
    "memory.after": ["predict_after"],
    "memory.curve": ["memory_curve"],
    "memory.reader": ["Reader"],
    "plain.trees": ["Tree"],
    "plumbing.result_table": ["ResultTable"],
    "scoring.closest": ["closest_memory"],
    "scoring.generated": ["Judgement", "judge"],
    "scoring.measures": ["Scores"],
    "scoring.scorer": ["score"],
    "experiments.pairs": ["minimal_pairs"],
    "experiments.preparing": ["prepare"],
    "experiments.tuning": ["tune"],
    "corpora.sentences": ["Unfinished", "read_sentences"],
    "experiments.sample_files": ["write_sample"],
    "corpora.predictions": ["Predictions", "load_predictions"],
    "grammar.grammar": ["Grammar"],
    "grammar.surprisals": ["SurprisalStream", "Surprisals"],
    "grammar.loading": ["load", "loads"],
    "grammar.protocol": ["Language", "LanguageState"],
    "language.bundled": ["bundled_grammars"],
    "grammar.plots": ["plot_next_word", "plot_statistics"],
    "grammar.state": ["Distribution", "State"],
    "inference.summary": ["Statistics"],
}


def load_ipython_extension(shell: Any) -> None:
    """`%load_ext scfgkit` calls this."""
    from scfgkit.authoring.magic import register

    register(shell)


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:  # a type checker that saw this would accept any misspelt name

    def __getattr__(name: str) -> Any:
        for module, names in _MODULES.items():
            if name in names:
                return getattr(import_module(f"scfgkit.{module}"), name)
        raise AttributeError(f"module 'scfgkit' has no attribute {name!r}")
