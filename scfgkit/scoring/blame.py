"""The cause of every illegal word in the rows of a corpus."""

from collections.abc import Sequence

import numpy as np

from scfgkit.corpora.sentences import Words
from scfgkit.grammar.causes import STRUCTURE, sets_by_size
from scfgkit.grammar.grammar import Grammar, build_of
from scfgkit.plain.scfg import Array

CONDITION = "condition"

# The names of causes, and tokens x words of places among them, with -1 for a legal word.
Causes = tuple[list[str], Array]


def causes_of_illegality(grammar: Grammar, sentences: Sequence[Words], exact: Array) -> Causes:
    """`exact` has the grammar's rows. A cause is "a + b" if both must be relaxed, and "a or b" if either would do."""
    build = build_of(grammar)
    by_size = sets_by_size(build)

    def allowed(relaxed: tuple[str, ...]) -> Array:
        engine = build.relaxed(relaxed).reader
        columns = engine.vocabulary.encode_verbatim([grammar.vocabulary]).tokens
        return (engine.read(sentences, rows=True)[0].rows > 0)[:, columns] & (columns >= 0)

    names = [STRUCTURE]
    labels = np.where(exact > 0, -1, 0).astype(np.int32)
    if build.conditions:
        labels[(labels == 0) & allowed(())] = len(names)
        names.append(CONDITION)
    if not by_size:
        return names, labels
    unexplained = (labels == 0) & allowed(grammar.constraints)
    for sets in by_size:
        if not unexplained.any():
            break
        for constraints in sets:
            cells = unexplained & allowed(constraints)
            earlier, which = np.unique(labels[cells], return_inverse=True)
            labels[cells] = len(names) + which
            cause = " + ".join(constraints)
            names += [f"{names[label]} or {cause}" if label else cause for label in earlier.tolist()]
        unexplained &= labels == 0
    return names, labels
