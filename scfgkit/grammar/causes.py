"""Why one word is illegal: the smallest set of constraints whose relaxation would allow it."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from scfgkit.corpora.sentences import Words
from scfgkit.grammar.build import Build
from scfgkit.inference.failure import failure
from scfgkit.plumbing import limits
from scfgkit.plumbing.errors import LimitError, ScfgError, SentenceError

STRUCTURE = "structure"


def sets_by_size(build: Build) -> list[Iterator[tuple[str, ...]]]:
    """Every set of the constraints in force: those of one, then those of two, and so on."""
    constraints = build.compiled.constraints
    if len(constraints) > limits.BLAMED_CONSTRAINTS:
        raise LimitError(
            f"blame tries every set of constraints, so it is limited to {limits.BLAMED_CONSTRAINTS}, "
            f"and this grammar has {len(constraints)}"
        )
    return [combinations(constraints, size) for size in range(1, len(constraints) + 1)]


def explain_failure(build: Build, words: Words, position: int) -> SentenceError:
    """The error for a sentence whose first impossible word is at this index."""
    prefix = words[: position + 1]
    if build.conditions and is_possible(build.unconditioned(), prefix):
        why = f"the condition {' and '.join(map(str, build.conditions))}"
    else:
        try:
            cause = cause_of(build, prefix)
            why = "its structure, which no constraint decides" if cause == STRUCTURE else f"`{cause}`"
            why = "its spelling" if cause == STRUCTURE and prefix[-1] not in build.vocabulary else why
        except ScfgError as error:
            why = f"a cause that cannot be found ({error})"
    return failure(build.reader, words, position, f"the sentence fails at word {position + 1} on {why}\n")


def cause_of(build: Build, words: Words) -> str:
    """For the last of these words. It reads "a + b" if both must be relaxed, and "a or b" if either would do."""
    by_size = sets_by_size(build)
    if by_size and is_possible(build.relaxed(build.compiled.constraints), words):
        for sets in by_size:
            if enough := [" + ".join(each) for each in sets if is_possible(build.relaxed(each), words)]:
                return " or ".join(enough)
    return STRUCTURE


def is_possible(build: Build, prefix: Words) -> bool:
    return bool(np.isfinite(build.reader.read([prefix])[0].log_probabilities).all())
