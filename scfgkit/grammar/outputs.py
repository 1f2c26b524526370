"""What `Grammar` and the commands do with outputs: list them, translate into them, and make items of them."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from scfgkit.corpora.sentences import Sentence, Words
from scfgkit.grammar.build import Build
from scfgkit.language.values import Row
from scfgkit.plumbing import limits
from scfgkit.plumbing.errors import LimitError, ScfgError, check_type, choices_hint, whole_number
from scfgkit.plumbing.text import normalise

if TYPE_CHECKING:
    from scfgkit.outputs.design import Design
    from scfgkit.outputs.translation import Translation

_DERIVATIONS_SUMMED = 1_000


def declared(build: Build, job: str) -> tuple[str, ...]:
    if not build.compiled.outputs:
        raise ScfgError(f"{build.source.file} declares no outputs {job}; name them in a line such as `outputs a, b`")
    return build.compiled.outputs


def most_rules(build: Build) -> int:
    return limits.CONDITIONED_RULES_PER_RULE * build.settings.max_rules


def enumerated_outputs(build: Build, n: int | None) -> Iterator[tuple[Words, dict[str, Words], float]]:
    """Each distinct combination of a sentence, as `sample` prints it, and its outputs, with its log probability."""
    from scfgkit.outputs.combinations import combinations

    if build.settings.output:
        raise ScfgError(f"the output `{build.settings.output}` is the language here, so it has none beside it to list")
    outputs = declared(build, "to list")
    found: Iterator[tuple[tuple[Words, ...], float]]
    if (lazy := build.lazy_engine) and lazy is build.any_engine:
        found = (each for words, log in lazy.listed() for each in _combinations_of(build, words, log))
    else:
        found = combinations(build.writer, build.unmerged.engine.scfg, outputs, most_rules(build))
    return (
        (build.any_engine.printed(sentence), dict(zip(outputs, texts, strict=True)), log_probability)
        for (sentence, *texts), log_probability in islice(found, None if n is None else whole_number("n", n))
    )


def _combinations_of(build: Build, words: Words, log_probability: float) -> Iterator[tuple[tuple[Words, ...], float]]:
    """For one sentence of a lazy grammar."""
    (derivations,) = translated(build, [(*words, build.vocabulary.end)], _DERIVATIONS_SUMMED + 1)
    if len(derivations) > _DERIVATIONS_SUMMED:
        raise LimitError(
            f"`{' '.join(words):.60}` has more than {_DERIVATIONS_SUMMED:,} derivations, too many to list the outputs "
            "of a lazy grammar; give --length an upper bound, so that it is compiled"
        )
    shares: defaultdict[tuple[Words, ...], float] = defaultdict(lambda: -math.inf)
    for each in derivations:
        texts = words, *each.outputs.values()
        shares[texts] = float(np.logaddexp(shares[texts], each.log_share))
    return ((texts, log_probability + share) for texts, share in shares.items())


def translated(build: Build, closed: Iterable[Words], top: int) -> Iterator[list["Translation"]]:
    from scfgkit.outputs.translation import translations

    outputs, top = declared(build, "to translate into"), whole_number("top", top, 1, limits.DERIVATIONS)
    if build.lazy_engine is not build.any_engine:
        return translations(build.writer, build.unmerged.engine, outputs, closed, top)
    own = ((build.around(words), words) for words in closed)
    return (next(translations(each.writer, each.unmerged.engine, outputs, [words], top)) for each, words in own)


def translated_sentence(build: Build, sentence: Sentence, top: int) -> list["Translation"]:
    vocabulary = build.vocabulary
    words, *others = vocabulary.finished([sentence])
    if others:
        raise ScfgError(f"there are words after the end marker `{vocabulary.end}`; translate one sentence at a time")
    return next(translated(build, [words], top))


def designed(build: Build, n: int, seed: int, no_repeat: Iterable[str], uniform: bool) -> "Design":
    from scfgkit.outputs.design import design_of
    from scfgkit.outputs.distinct_derivations import distinct_derivations

    conditions = declared(build, "to be the conditions of items")
    n, seed = whole_number("n", n, most=limits.DERIVATIONS), whole_number("seed", seed, most=float("inf"))
    check_type("no_repeat", no_repeat, Iterable, "a list of the names of tables")
    tables = list(
        dict.fromkeys(normalise(str(each)) for each in ([no_repeat] if isinstance(no_repeat, str) else no_repeat))
    )
    engine, choices = build.unmerged.engine, build.provenance.choices
    drawn = sorted({row.table.name for each in choices for row in each.bindings.values() if isinstance(row, Row)})
    for name in tables:
        if name not in drawn:
            raise ScfgError(f"no rule draws from a table `{name}`; {choices_hint(name, drawn, 'tables drawn from')}")
    scfg = (engine.uniform if uniform else engine).scfg
    return design_of(build.writer, distinct_derivations(scfg, choices, n, seed, tables, most_rules(build)), conditions)
