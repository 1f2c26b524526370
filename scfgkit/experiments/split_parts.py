"""Drawing the sentences of a split: each goes to the part that its hash names, unless a held-out set claims it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from scfgkit.corpora.sentences import UNFINISHED, Unfinished, Words
from scfgkit.experiments.drawing import examples, in_batches, probe, text_of
from scfgkit.experiments.negatives import LABEL_COLUMNS, Editor, NearMiss, labelled
from scfgkit.experiments.split_design import PARTS, SplitDesign, hashed
from scfgkit.grammar.build import Build
from scfgkit.inference.capabilities import Weighs, need
from scfgkit.inference.redrawing import Redrawn
from scfgkit.plain.condition import Condition, word_bounds
from scfgkit.plain.scfg import Array
from scfgkit.plumbing.errors import LimitError, ScfgError

# A file is given up after so many times the number of draws that it should wait for a sentence.
_PATIENCE = 2000
# A part as varied as so many equally likely sentences has the language's figures to within a few per cent.
_VARIED_ENOUGH = 1000


class _HeldOutSet:
    def __init__(self, whole: Build, name: str, conditions: tuple[Condition, ...]) -> None:
        lengths = tuple(condition for condition in conditions if condition.is_of_length)
        self._bounds = [word_bounds(whole.any_engine.prints_end, length) for length in lengths]
        try:
            any_length = whole.under(tuple(condition for condition in conditions if not condition.is_of_length))
            self.build = any_length.under(lengths)
        except ScfgError as error:
            kind = LimitError if isinstance(error, LimitError) else ScfgError
            raise kind(f"the set `{name}`: {error}") from None
        self._engine = any_length.any_engine if any_length.conditions else None
        if isinstance(self._engine, Redrawn):  # a bound on length may have made it plain
            self._engine = self.build.any_engine

    def holds(self, sentences: Sequence[Words]) -> Array:
        """Whether any derivation of each meets the conditions. Words are counted, which spares parsing for length."""
        lengths, held = np.array(list(map(len, sentences))), np.ones(len(sentences), dtype=bool)
        for low, high in self._bounds:
            held &= (lengths >= low) & (lengths <= (np.inf if high is None else high))
        if isinstance(self._engine, Redrawn):
            held &= np.array(list(map(self._engine.meets, sentences)), dtype=bool)
        elif self._engine and held.any():
            closed = [(*sentences[at], self._engine.vocabulary.end) for at in np.flatnonzero(held).tolist()]
            held[held] = need(self._engine, Weighs).log_probabilities(closed) > -np.inf
        return held


def _held_by(sets: Sequence[_HeldOutSet], sentences: Sequence[Words]) -> set[Words]:
    distinct = list(dict.fromkeys(sentences))
    return {distinct[at] for each in sets for at in np.flatnonzero(each.holds(distinct))}


class Splitter:
    def __init__(self, build: Build, design: SplitDesign) -> None:
        self._build, self._design = build, design
        if design.held_out and build.any_engine.cut:
            raise build.any_engine.refusal("holding a set out", "whole sentences")
        self._probe = probe(build, design.seed)
        whole = build.unconditioned()
        self._sets = {name: _HeldOutSet(whole, name, conditions) for name, conditions in design.held_out.items()}
        self._owners: dict[Words, str] = {}  # of the near misses
        labels = LABEL_COLUMNS if design.negatives else (UNFINISHED,) if build.any_engine.cut else ()
        self.columns = ("sentence", *(build.shown_outputs if design.form != "text" else ()), *labels)
        for name in sorted(set(self.columns[: -len(LABEL_COLUMNS)]).intersection(labels))[:1]:
            raise ScfgError(f"negative examples need the column `{name}`, which is also an output; rename the output")

    def records(self) -> Iterator[tuple[str, Words, list[dict[str, Any]]]]:
        """For each sentence: its file, its words, and its record with that of any near miss."""
        design, sets = self._design, list(self._sets.values())
        parts = {part: design.share(part) for part in PARTS if part in design.sizes}
        yield from self._filled(self._build, design.seed, parts, sets)
        for at, (name, each) in enumerate(self._sets.items()):
            yield from self._filled(each.build, hashed(design.seed, name), {name: 1}, sets[:at])

    def _filled(
        self,
        build: Build,
        seed: int,
        shares: dict[str, float],
        barred: list[_HeldOutSet],
    ) -> Iterator[tuple[str, Words, list[dict[str, Any]]]]:
        """Draws until each file is full: the three parts, or one held-out set. The `barred` sets keep theirs."""
        design, sizes = self._design, self._design.sizes
        editor = Editor(build, seed, design.negatives) if design.negatives else None
        # `last` has the files that are not yet full, each with the draw at which it last got a sentence.
        made, last, drawn = dict.fromkeys(shares, 0), dict.fromkeys(shares, 0), 0
        for batch in in_batches(examples(build, seed, design.unique, outputs=design.form != "text")):
            drawn += len(batch)
            texts = [text_of(build, example.words) for example in batch]
            names = map(design.part_of, texts) if shares.keys() <= set(PARTS) else [*shares] * len(batch)
            wanted = [each for each in zip(batch, texts, names, strict=True) if each[2] in last]
            held = _held_by(barred, [example.words for example, _, _ in wanted])
            wanted = [each for each in wanted if each[0].words not in held]
            misses = self._near_misses(editor, [(example.words, name) for example, _, name in wanted])
            for (example, text, name), miss in zip(wanted, misses, strict=True):
                if name in last and (not editor or editor.tally(miss)):
                    made[name], last[name] = made[name] + 1, drawn
                    record: dict[str, Any] = {"sentence": text}
                    record |= {key: " ".join(words) for key, words in example.outputs.items()}
                    if build.any_engine.cut:
                        record[UNFINISHED] = int(type(example.words) is Unfinished)
                    yield name, example.words, labelled(build, record, miss, made[name]) if miss else [record]
                    if made[name] == sizes[name]:
                        del last[name]
            if not last:
                if editor:
                    editor.warn_of_gaps()
                return
            for name in last:
                if drawn - last[name] > _PATIENCE / shares[name]:
                    raise self._starved(name, drawn - last[name], bool(barred))
        counts = " and ".join(f"{made[name]:,} of the {sizes[name]:,} wanted for `{name}`" for name in last)
        raise ScfgError(f"the language has {drawn:,} different sentences here, which give only {counts}")

    def _near_misses(self, editor: Editor | None, sentences: list[tuple[Words, str]]) -> Sequence[NearMiss | None]:
        """No near miss goes to two files or, in a split without repeats, twice to one."""

        def claim(at: int, words: Words) -> bool:
            name = sentences[at][1]
            return not (self._design.unique and words in self._owners) and self._owners.setdefault(words, name) == name

        return editor.near_misses([words for words, _ in sentences], claim) if editor else [None] * len(sentences)

    def _starved(self, name: str, draws: int, is_barred: bool) -> ScfgError:
        if name not in PARTS:
            cause = "the sets named before it take nearly all that meets its conditions; name the narrower set first"
        else:
            cause = "the language has too few likely sentences to split; select longer ones, as with --length 6.."
            if is_barred:
                cause += ", or the held-out sets take nearly all of them; then give the rest its own conditions"
        return ScfgError(f"{draws:,} draws in a row gave `{name}` no sentence: {cause}")

    def unevenness(self) -> str:
        """Why the parts cannot keep the language's distribution, or nothing if they can.

        A part with the share s, of a language whose sentences have the probabilities p, is as varied as s / Σp²
        equally likely sentences. Σp² is estimated from the pairs of equal sentences in a sample.
        """
        design = self._design
        parts = [part for part in PARTS if part in design.sizes]
        if design.unique or len(parts) < 2:
            return ""
        held = _held_by(list(self._sets.values()), self._probe)
        counts, smallest = Counter(words for words in self._probe if words not in held), min(parts, key=design.share)
        total, collisions = counts.total(), sum(count * (count - 1) for count in counts.values())
        needed = min(_VARIED_ENOUGH, design.sizes[smallest])  # a small file is noisy whatever the hash does
        if collisions * needed <= design.share(smallest) * total * (total - 1):
            return ""
        ((words, count),) = counts.most_common(1)
        commonest = text_of(self._build, words)
        return (
            "a few frequent sentences keep the parts from having the language's distribution: "
            f"`{commonest:.80}` alone is about {100 * count / total:.2g}% of all draws, "
            f"and all its copies belong to `{design.part_of(commonest)}`. "
            "Select longer sentences with --length, add words, or drop repeats with --unique"
        )
