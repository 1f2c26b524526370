"""Finding a learner by its name, and calling it with settings that a user typed."""

import inspect
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from importlib.metadata import entry_points
from typing import Any

from scfgkit import ScfgError
from scfgkit.plumbing.errors import choices_hint, listing
from scfgkit.plumbing.importing import imported

ENTRY_POINT_GROUP = "srn.learners"
PRETRAINED = "hf:"

_BUILT_IN = {
    "srn": "srn.learners.simple_recurrent:SRN",
    "ngram": "srn.learners.counting:NGram",
    "prefix": "srn.learners.counting:PrefixModel",
    "lstm": "srn.learners.torch_learners:LSTM",
    "gru": "srn.learners.torch_learners:GRU",
    "transformer": "srn.learners.torch_learners:Transformer",
}
_METHODS = ("fit", "predict_corpus", "state", "restore")


def installed() -> dict[str, str]:
    """The names of the built-in learners and of those that other packages offer, with where each is defined."""
    return {entry.name: entry.value for entry in entry_points(group=ENTRY_POINT_GROUP)} | _BUILT_IN


def find(name: str) -> Any:
    """The class of an installed learner, or the one that `package.module:Class` names."""
    known = installed()
    if name.startswith(PRETRAINED):
        raise ScfgError(f"`{name}` is a pretrained model, which can be tested but not trained; give it as MODEL")
    if name not in known and ":" not in name:
        hint = choices_hint(name, known, "learners")
        raise ScfgError(f"unknown learner `{name}`; {hint} (one of your own is written package.module:Class)")
    if not inspect.isclass(found := imported(name, "learner", known.get(name))):
        raise ScfgError(f"`{name}` is not a class")
    if missing := [method for method in _METHODS if not callable(getattr(found, method, None))]:
        raise ScfgError(f"`{name}` is not a learner: it lacks {listing(missing)}")
    return found


def name_of(learner_class: type) -> str:
    """The name by which `find` gives this class."""
    place = f"{learner_class.__module__}:{learner_class.__qualname__}"
    for name, defined in _BUILT_IN.items():
        if defined == place:
            return name
    # A package may offer its class from another module than the one that defines it.
    for entry in entry_points(group=ENTRY_POINT_GROUP):
        if getattr(sys.modules.get(entry.module), entry.attr or "", None) is learner_class:
            return entry.name
    return place


def takes(function: Callable[..., Any], keyword: str) -> bool:
    return keyword in inspect.signature(function).parameters


def check_keywords(function: Callable[..., Any], given: Iterable[str], taken: int, owner: str) -> None:
    """Refuse keywords that `function` does not take after its first `taken` parameters."""
    parameters = list(inspect.signature(function).parameters.values())
    reserved = {"seed", "epochs", *(parameter.name for parameter in parameters[:taken])}
    known = [parameter.name for parameter in parameters if parameter.name not in reserved]
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters)
    for keyword in given:
        if keyword in reserved or not (takes_any or keyword in known):
            raise ScfgError(f"{owner} has no setting `{keyword}`; {choices_hint(keyword, known, 'settings')}")


def check_fit(learner_class: Any, keywords: Iterable[str]) -> None:
    """Refuse training settings that the learner does not have."""
    try:
        inspect.signature(learner_class.fit).bind_partial(None, [], epochs=1)
    except TypeError:
        raise ScfgError(f"the learner `{name_of(learner_class)}` must have fit(self, sentences, epochs=1)") from None
    check_keywords(learner_class.fit, keywords, 2, f"`fit` of the learner `{name_of(learner_class)}`")


def create(learner_class: Any, vocabulary: Sequence[str], seed: int, settings: Mapping[str, Any]) -> Any:
    name = name_of(learner_class)
    check_keywords(learner_class, settings, 1, f"the learner `{name}`")
    try:
        inspect.signature(learner_class).bind(vocabulary, seed=seed, **settings)
    except TypeError as error:
        raise ScfgError(f"cannot make the learner `{name}` as Class(vocabulary, seed=seed, ...): {error}") from None
    learner = learner_class(tuple(vocabulary), seed=seed, **settings)
    if missing := [attribute for attribute in ("vocabulary", "settings") if not hasattr(learner, attribute)]:
        raise ScfgError(f"`{name}` is not a learner: it lacks {listing(missing)}")
    return learner
