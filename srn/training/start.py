"""The learner with which training starts: a new one, or an earlier one, which may have to change its words."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

import scfgkit
from scfgkit import ScfgError
from scfgkit.plumbing.errors import choice, listing
from srn.models import registry
from srn.models.history import history_of
from srn.models.protocol import Learner

EMBEDDINGS = ("shared", "fresh")


def grammar_of(language: scfgkit.Language) -> scfgkit.Grammar:
    return language if isinstance(language, scfgkit.Grammar) else scfgkit.load(language)


def started(
    learner: str | Learner, vocabulary: Sequence[str], seed: int, settings: Mapping[str, object], device: str | None
) -> tuple[Any, dict[str, Any]]:
    """The learner, made if it is only named, and those of the settings that are for `fit`."""
    if isinstance(learner, str):
        made = registry.find(learner)
        for_fit = {name for name in settings if registry.takes(made.fit, name) and not registry.takes(made, name)}
        lasting = {name: value for name, value in settings.items() if name not in for_fit}
        learner = registry.create(made, vocabulary, seed, lasting | ({"device": device} if device else {}))
    elif not isinstance(learner, Learner):
        raise ScfgError(f"{learner!r:.60} cannot be trained; expected a learner, or the name of a kind of one")
    elif device:
        raise ScfgError("a learner stays on its device; give `device` when it is made or loaded")
    else:
        own = {name for name in settings if name in learner.settings or registry.takes(type(learner), name)}
        for_fit = {name for name in settings if name not in own or registry.takes(learner.fit, name)}
        if fixed := [name for name in settings if name not in for_fit and settings[name] != learner.settings.get(name)]:
            raise ScfgError(f"{listing(fixed)} cannot change once a model is made")
    registry.check_fit(type(learner), sorted(for_fit))
    return learner, {name: settings[name] for name in for_fit}


def knows(learner: Learner, vocabulary: Sequence[str]) -> bool:
    return learner.vocabulary[-1] == vocabulary[-1] and set(vocabulary) <= set(learner.vocabulary)


def with_vocabulary(learner: Learner, vocabulary: Sequence[str], embeddings: str = "shared") -> Learner:
    """A learner of the `vocabulary`, with all that `learner` has learnt but what belongs to single words.

    With `embeddings="shared"`, the words in both vocabularies keep their input and output weights, and so does the end
    marker, however it is spelt. With "fresh", no word does. The optimiser starts afresh, and a note says what was kept.

    >>> import srn
    >>> srn.with_vocabulary(srn.SRN(["a", "b", "."]), ["b", "c", "</s>"]).vocabulary
    ('b', 'c', '</s>')
    """
    changed = change_words(learner, vocabulary, embeddings)
    logging.getLogger("scfgkit").info(what_was_kept(learner.vocabulary, changed.vocabulary, embeddings))
    return changed


def change_words(learner: Any, vocabulary: Sequence[str], embeddings: str) -> Any:
    """As `with_vocabulary`, with no note."""
    choice("embeddings", embeddings, EMBEDDINGS)
    if not hasattr(learner, "inherit"):
        raise ScfgError(
            f"the learner `{registry.name_of(type(learner))}` cannot change its vocabulary, since it lacks the method "
            "`inherit`; make it from a grammar that has all the words"
        )
    placed = (
        {"device": learner.device} if registry.takes(type(learner), "device") and hasattr(learner, "device") else {}
    )
    changed = registry.create(type(learner), vocabulary, getattr(learner, "seed", 0), learner.settings | placed)
    kept = _kept(learner.vocabulary, changed.vocabulary, embeddings)
    changed.inherit(learner.state(), np.array(list(kept), np.int64), np.array(list(kept.values()), np.int64))
    if history := history_of(learner):
        changed.training_history = history
    return changed


def _kept(old: Sequence[str], new: Sequence[str], embeddings: str) -> dict[int, int]:
    """For each new word that keeps its weights, the old word that had them."""
    if embeddings == "fresh":
        return {}
    numbers = {word: number for number, word in enumerate(old[:-1])}
    return {at: numbers[word] for at, word in enumerate(new[:-1]) if word in numbers} | {len(new) - 1: len(old) - 1}


def what_was_kept(old: Sequence[str], new: Sequence[str], embeddings: str) -> str:
    kept = _kept(old, new, embeddings)
    shared = [new[at] for at in kept][:-1]
    words = f"of the end marker and of the shared words ({len(shared):,}: {listing(shared)})" if shared else ""
    return (
        f"Kept the inner weights, and the embeddings {words or ('of the end marker alone' if kept else 'of no word')}. "
        f"New embeddings: {len(new) - len(kept):,}. Dropped: {len(old) - len(kept):,}."
    )
