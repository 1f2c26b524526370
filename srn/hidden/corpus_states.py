"""`HiddenStates` and `probe`: a model's states over a corpus, beside what the grammar knows of each word."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from scfgkit import Grammar, ResultTable, ScfgError, Tree
from scfgkit.corpora.sentences import Sentence
from scfgkit.corpora.vocabulary import Vocabulary
from scfgkit.plumbing.display import Delimited
from scfgkit.plumbing.errors import prefixing
from scfgkit.plumbing.files import FilePath
from scfgkit.plumbing.progress import counted, progress
from srn.hidden.labels import Token, label_names, names_a_variable, tokens_of
from srn.hidden.probe import probe_label
from srn.hidden.states import states_after
from srn.models.protocol import Learner, TextModel
from srn.models.storage import opened

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Layer = str | int | None
Item = TypeVar("Item")

_PATHS = 3
_ROUNDING = 1e-9


class HiddenStates:
    """What a model holds after each word of a corpus.

    `model` is a learner, a pretrained model, a model file or "hf:NAME". `sentences` are of the `grammar`; a number
    stands for a sample of so many, drawn with the `seed`. A label is as `srn hidden --help` describes. A layer is a
    name for the SRN, and else a number from 0; by default it is the SRN's hidden layer, or the top one.

    >>> import scfgkit, srn
    >>> oz = scfgkit.load("oz")
    >>> table = srn.HiddenStates(srn.SRN(oz.vocabulary, hidden=2), oz, ["dog that walks lives"]).table(["depth.RC"])
    >>> table["depth.RC"], len(table["h2"])
    ([0, 0, 1, 0, 0], 5)
    """

    def __init__(
        self,
        model: Learner | TextModel | FilePath,
        grammar: Grammar,
        sentences: int | Iterable[Sentence] = 1000,
        seed: int = 0,
    ) -> None:
        self._model, self._grammar, self._seed = opened(model, grammar.vocabulary), grammar, seed
        self._is_sample = isinstance(sentences, int)
        self._closed = Vocabulary(grammar.vocabulary).finished
        self.sentences = list(
            self._closed(grammar.sample(sentences, seed) if isinstance(sentences, int) else sentences)
        )
        if not self.sentences:
            raise ScfgError("there are no sentences to read")
        self._states: dict[Layer, np.ndarray] = {}

    def states(self, layer: Layer = None) -> np.ndarray:
        """Tokens x units, end markers included: the `layer` after each token."""
        if layer not in self._states:
            self._states[layer] = states_after(self._model, self.sentences, layer)
        return self._states[layer]

    def table(self, labels: Sequence[str] = (), layers: Sequence[Layer] = ()) -> ResultTable:
        """A row for each token: `sentence_id`, the usual labels and the further `labels`, and the units `h1`, `h2`...

        With several `layers`, a unit's name starts with its layer's, as in `2.h1`.
        """
        names, (units, states) = self._label_names(labels), self._units(layers)
        numbers = [number for number, tokens in enumerate(self._tokens, 1) for _ in tokens]
        cells = {name: [token.label(name) or None for tokens in self._tokens for token in tokens] for name in names}
        counts = {name: [int(cell or 0) for cell in cells[name]] for name in names if _is_a_count(name)}
        return ResultTable({"sentence_id": numbers} | cells | counts | dict(zip(units, states.T.tolist(), strict=True)))

    def lines(self, labels: Sequence[str] = (), layers: Sequence[Layer] = (), form: str = "tsv") -> Iterator[str]:
        """The `table` of these `labels` and `layers` as text, in the `form` "tsv" or "csv", a line at a time."""
        names, (units, states) = self._label_names(labels), self._units(layers)
        table, rows = Delimited(form), iter(states)
        numbers = table.delimiter.join(["%.6g"] * len(units))
        yield table.header(["sentence_id", *names, *units])
        for number, tokens in enumerate(self._tokens, 1):
            for token in tokens:
                cells = table.row([number, *map(token.label, names)]).removesuffix("\n")
                yield f"{cells}{table.delimiter}{numbers % tuple(next(rows).tolist())}\n"

    def probe(self, labels: Sequence[str], layers: Sequence[Layer] = ()) -> ResultTable:
        """What `srn.probe` gives for these `labels` and `layers`."""
        self._label_names(labels := _listed(labels))
        tokens = [token for tokens in self._tokens for token in tokens]
        return ResultTable.from_rows(
            {"label": name, "layer": layer}
            | vars(probe_label(name, tokens, self.sentences, self.states(layer), self._seed))
            for name in labels
            for layer in _listed(layers) or [None]
        )

    def figure(
        self, sentences: Iterable[Sentence] = (), layer: Layer = None, components: tuple[int, int] = (1, 2)
    ) -> "Figure":
        """The `sentences`, or three of the corpus, as paths through two principal `components` of the `layer`."""
        return self._drawn(sentences, layer, components)[0]

    def plot(
        self,
        path: FilePath,
        sentences: Iterable[Sentence] = (),
        layer: Layer = None,
        components: tuple[int, int] = (1, 2),
    ) -> None:
        """Save the `figure` of these `sentences`, `layer` and `components` to `path`, with its numbers beside it."""
        from scfgkit.plumbing.figures import save_figure

        figure, numbers = self._drawn(sentences, layer, components)
        save_figure(figure, path, numbers)

    def _drawn(
        self, sentences: Iterable[Sentence], layer: Layer, components: tuple[int, int]
    ) -> "tuple[Figure, ResultTable]":
        from srn.hidden.picture import hidden_figure

        drawn = list(self._closed(sentences)) or list(dict.fromkeys(self.sentences))[:_PATHS]
        paths = {sentence: states_after(self._model, [sentence], layer) for sentence in drawn}
        return hidden_figure(self.sentences, self.states(layer), paths, self._grammar.categories, components)

    def _units(self, layers: Sequence[Layer]) -> tuple[list[str], np.ndarray]:
        states = {layer: self.states(layer) for layer in _listed(layers) or [None]}
        prefixes = {layer: (f"{layer}." if len(states) > 1 else "") for layer in states}
        names = [f"{prefixes[layer]}h{unit + 1}" for layer, each in states.items() for unit in range(each.shape[1])]
        return names, np.hstack(list(states.values()))

    def _label_names(self, labels: Sequence[str]) -> list[str]:
        names = label_names(self._trees, labels := _listed(labels))
        if not self._is_sample and any(map(names_a_variable, labels)) and (doubt := self._doubt()):
            logging.getLogger("scfgkit").warning(
                f"warning: {doubt}, so a variable has its likeliest value in the best parse, which may be a guess; "
                "in a sample it has the value that was drawn"
            )
        return names

    def _doubt(self) -> str:
        """Derivations that differ only in what they drew may be one parse, so the parses' shares would not tell."""
        try:
            each = self._grammar.derivation_entropies(self.sentences)
        except ScfgError:
            return "the derivations of a lazy grammar's sentences cannot be counted"
        count = sum(entropies.derivation_entropy[-1] > _ROUNDING for entropies in each)
        return f"{count:,} of the {len(self.sentences):,} sentences can be derived in several ways" if count else ""

    @cached_property
    def _trees(self) -> list[Tree]:
        if self._is_sample:
            return list(self._grammar.sample_trees(len(self.sentences), self._seed, arguments=True))
        trees = []
        with progress("Parsing", len(self.sentences)) as advance:
            for number, sentence in enumerate(counted(self.sentences, advance), 1):
                with prefixing(f"sentence {number:,} has no labels, since it cannot be parsed"):
                    trees.append(self._grammar.parse(sentence, arguments=True).tree)
        return trees

    @cached_property
    def _tokens(self) -> list[list[Token]]:
        return [list(tokens_of(tree, self._grammar.vocabulary[-1])) for tree in self._trees]


def _is_a_count(label: str) -> bool:
    return label == "token_id" or label.partition(".")[0] == "depth"


def _listed(given: Sequence[Item]) -> list[Item]:
    """One name stands for a list of it."""
    return list(dict.fromkeys(given)) if isinstance(given, Iterable) and not isinstance(given, str) else [given]  # type: ignore[list-item]


def probe(
    model: Learner | TextModel | FilePath,
    grammar: Grammar,
    labels: Sequence[str],
    *,
    sentences: int | Iterable[Sentence] = 1000,
    layers: Sequence[Layer] = (),
    seed: int = 0,
) -> ResultTable:
    """How well each of the `labels` can be read, linearly, from each of the `layers` of the `model`.

    The `grammar`, the `sentences` and the `seed` are as for `HiddenStates`. A row has the `label`, the `layer`, the
    numbers of `tokens` and of `values`, and the held-out `accuracy`, beside that with the labels `shuffled`, and that
    of guessing `by_word`.

    >>> import scfgkit, srn
    >>> oz = scfgkit.load("oz")
    >>> found = srn.probe(srn.SRN(oz.vocabulary), oz, ["category"], sentences=40, layers=["embedding", "hidden"])
    >>> found["layer"], found["accuracy"] > found["shuffled"]
    (['embedding', 'hidden'], True)
    """
    return HiddenStates(model, grammar, sentences, seed).probe(labels, layers)
