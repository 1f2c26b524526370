"""Learners for artificial languages: the simple recurrent network, its rivals, and a protocol for any other."""

import pkgutil
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from srn.evaluation.generating import sample
    from srn.evaluation.pairs import evaluate_pairs
    from srn.evaluation.revisions import revision_curve
    from srn.evaluation.shots import evaluate_shots
    from srn.evaluation.suites import evaluate_suite
    from srn.evaluation.surprisal_tables import surprisal_table
    from srn.hidden.corpus_states import HiddenStates, probe
    from srn.learners.counting import NGram, PrefixModel
    from srn.learners.preparing import prepare
    from srn.learners.simple_recurrent import SRN
    from srn.learners.torch_learners import GRU as GRU
    from srn.learners.torch_learners import LSTM as LSTM
    from srn.learners.torch_learners import Transformer as Transformer
    from srn.models.predicting import predict_file, predict_next
    from srn.models.protocol import Learner
    from srn.models.storage import load, save
    from srn.pretrained.causal import Pretrained as Pretrained
    from srn.pretrained.masked import MaskedModel as MaskedModel
    from srn.study.api import report_study, run_study
    from srn.training.epochs import train
    from srn.training.log import training_figure, training_log
    from srn.training.start import with_vocabulary
    from srn.training.steps import train_by_steps

# The PyTorch learners are public too, but `import *` must work without PyTorch.
__all__ = [
    "SRN",
    "HiddenStates",
    "Learner",
    "NGram",
    "PrefixModel",
    "evaluate_pairs",
    "evaluate_shots",
    "evaluate_suite",
    "load",
    "predict_file",
    "predict_next",
    "prepare",
    "probe",
    "report_study",
    "revision_curve",
    "run_study",
    "sample",
    "save",
    "surprisal_table",
    "train",
    "train_by_steps",
    "training_figure",
    "training_log",
    "with_vocabulary",
]

_LEARNERS = {
    "SRN": "srn",
    "NGram": "ngram",
    "PrefixModel": "prefix",
    "LSTM": "lstm",
    "GRU": "gru",
    "Transformer": "transformer",
}
_OTHERS = {
    "Learner": "srn.models.protocol",
    "evaluate_pairs": "srn.evaluation.pairs",
    "evaluate_suite": "srn.evaluation.suites",
    "evaluate_shots": "srn.evaluation.shots",
    "revision_curve": "srn.evaluation.revisions",
    "sample": "srn.evaluation.generating",
    "surprisal_table": "srn.evaluation.surprisal_tables",
    "prepare": "srn.learners.preparing",
    "load": "srn.models.storage",
    "save": "srn.models.storage",
    "Pretrained": "srn.pretrained.causal",
    "MaskedModel": "srn.pretrained.masked",
    "HiddenStates": "srn.hidden.corpus_states",
    "probe": "srn.hidden.corpus_states",
    "predict_file": "srn.models.predicting",
    "predict_next": "srn.models.predicting",
    "train": "srn.training.epochs",
    "with_vocabulary": "srn.training.start",
    "train_by_steps": "srn.training.steps",
    "training_figure": "srn.training.log",
    "training_log": "srn.training.log",
    "run_study": "srn.study.api",
    "report_study": "srn.study.api",
}


def __getattr__(name: str) -> Any:
    """Import on first use, since PyTorch takes seconds."""
    if name in _LEARNERS:
        from srn.models.registry import find

        return find(_LEARNERS[name])
    if name in _OTHERS:
        return pkgutil.resolve_name(f"{_OTHERS[name]}:{name}")
    raise AttributeError(f"module 'srn' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*_LEARNERS, *_OTHERS]
