"""`Grammar`: the front of the library."""

import math
from collections.abc import Generator, Iterable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from scfgkit.compiler.settings import Settings
from scfgkit.corpora.open_vocabulary import unknown_words
from scfgkit.corpora.predictions import Predictions
from scfgkit.corpora.sentences import Sentence, split
from scfgkit.grammar.build import Build
from scfgkit.grammar.outputs import designed, enumerated_outputs, translated_sentence
from scfgkit.grammar.parses import Parse, partial_parses, ranked_parses
from scfgkit.grammar.protocol import Language
from scfgkit.grammar.python_language import PythonSource
from scfgkit.grammar.state import Distribution, State, distribution
from scfgkit.grammar.surprisals import Surprisals, SurprisalStream
from scfgkit.inference.capabilities import Derives, Evens, Traces, Weighs, need
from scfgkit.inference.reading import prediction_batches, predictions, surprisal_batches
from scfgkit.inference.summary import Statistics, describe
from scfgkit.language.values import to_python
from scfgkit.plain.condition import Counts, Range, read_conditions
from scfgkit.plain.trees import Tree, word_categories
from scfgkit.plumbing import limits
from scfgkit.plumbing.errors import ScfgError, check_type, whole_number
from scfgkit.plumbing.files import FilePath
from scfgkit.plumbing.notebook import html_table

if TYPE_CHECKING:
    from scfgkit.inference.entropy import DerivationEntropies
    from scfgkit.lazy.exploring import Exploration
    from scfgkit.outputs.design import Design
    from scfgkit.outputs.translation import Translation

_LONGEST_SHOWN = 200


class Grammar:
    """A language, with all that can be asked of it. It never changes, and it pickles. `load` and `loads` make one.

    A sentence is a string of words between spaces, or a sequence of words; its end marker is optional. Log
    probabilities are natural, and `jobs` is the number of cores to use, or None for all. A language with no plain SCFG
    refuses what it cannot do, and says why.

    >>> g = scfgkit.loads('S -> "a" S [0.25] | "b"')
    >>> g.vocabulary, round(g.mean_length, 3)
    (('a', 'b', '</s>'), 1.333)
    """

    def __init__(self, build: Build) -> None:
        self._build = build

    def __repr__(self) -> str:
        given = "".join(f", given {condition}" for condition in self._build.conditions)
        if self._build.compiled.obstacle:
            return f"<Grammar {self._build.source.file}, as {self._build.settings.output}{given}>"
        return f"<Grammar {self._build.source.file}: {len(self.vocabulary):,} words{given}>"

    def _repr_html_(self) -> str:
        facts: list[tuple[str, object]] = [(f"param {name}", value) for name, value in self.params.items()]
        facts += [("constraint", name) for name in self.constraints]
        with suppress(ScfgError):
            facts.append(("mean length", self.mean_length))
            if self.mean_length < _LONGEST_SHOWN:
                facts += [("sample", " ".join(words)) for words in self.sample(5)]
        return html_table((), facts, repr(self)[1:-1])

    @property
    def vocabulary(self) -> tuple[str, ...]:
        """The words in code-point order, and then the end marker."""
        return self._build.vocabulary.words

    @property
    def categories(self) -> dict[str, str]:
        """For each word: its table, else the nonterminal that has it as a whole rule, else the word itself."""
        if lazy := self._build.lazy_engine:
            return lazy.categories
        is_plain = self._build.is_plain
        return word_categories(self._build.scfg) if is_plain else {word: word for word in self.vocabulary}

    @property
    def params(self) -> dict[str, object]:
        """The value of each param."""
        return {name: to_python(value) for name, value in self._build.compiled.params.items()}

    @property
    def constraints(self) -> tuple[str, ...]:
        """The names of the constraints that are not relaxed."""
        return self._build.compiled.constraints

    @property
    def outputs(self) -> tuple[str, ...]:
        """The names of the declared outputs."""
        return self._build.compiled.outputs

    @property
    def warnings(self) -> tuple[str, ...]:
        """What is allowed, but is probably a mistake, as text."""
        return tuple(map(str, self._build.compiled.warnings))

    @property
    def mean_length(self) -> float:
        """Exact; a declared end marker counts. It may be `math.inf`."""
        return self._build.engine.branching.mean_length

    def statistics(self) -> Statistics:
        """The figures of `scfg check`.

        >>> g = scfgkit.loads('S -> "a" S [0.25] | "b"')
        >>> g.statistics().lengths[1]
        0.75
        """
        return describe(self._build.engine, self._build.compiled.places)

    def explore(self, uses: int = limits.LAZY_USES_CHECKED) -> "Exploration":
        """Expand a lazy grammar until so many `uses` are met. A broken promise among them raises GrammarError.

        >>> import scfgkit
        >>> found = scfgkit.loads('lazy A\\nS -> A(0)\\nA(n) -> "a" A(n + 1) | "b" where n > 500').explore(100)
        >>> found.unproved, found.examples[0]
        (99, 'A(0)')
        """
        from scfgkit.lazy.exploring import explore

        if not (lazy := self._build.lazy_engine):
            raise ScfgError(f"{self._build.source.file} has no `lazy` statement, so there is nothing left to explore")
        return explore(lazy.program, lazy.max_rules, whole_number("uses", uses, 1))

    def given(
        self,
        length: Range | None = None,
        match: str | None = None,
        count: Counts | None = None,
        not_match: str | None = None,
        depth: Counts | None = None,
        even_lengths: Range | None = None,
        cut: int | None = None,
    ) -> "Grammar":
        """The grammar of the sentences that meet the conditions, with the same vocabulary.

        `length` is a range: a number, a pair with None for an open end, or text such as "..16". So is `even_lengths`,
        which also makes each length as likely as another. `match` and `not_match` are patterns, such as "_ that ...".
        `count` and `depth` map nonterminals to ranges, and "A@B" names the A below a B. `cut` stops each sentence after
        so many words.

        >>> g = scfgkit.loads('S -> "a" S [0.25] | "b"')
        >>> g.given(length=3).sample(1)
        [('a', 'a', 'b')]
        """
        conditions = read_conditions(length, match, count, not_match, depth, even_lengths, cut)
        return Grammar(self._build.under(conditions)) if conditions else self

    def sample(
        self, n: int, seed: int = 0, *, unique: bool = False, uniform: bool = False, exclude: Iterable[Sentence] = ()
    ) -> list[tuple[str, ...]]:
        """`n` sentences, each with the end marker if one is declared. With one `seed`, a larger `n` only adds to them.

        `unique` draws without replacement; `uniform` makes every derivation equally likely; and no sentence in
        `exclude` is drawn.

        >>> g = scfgkit.loads('S -> "a" S [0.25] | "b"')
        >>> g.given(length="..2").sample(1, exclude=["b"])
        [('a', 'b')]
        """
        return list(self.stream(n, seed, unique=unique, uniform=uniform, exclude=exclude))

    def stream(
        self,
        n: int | None = None,
        seed: int = 0,
        *,
        unique: bool = False,
        uniform: bool = False,
        exclude: Iterable[Sentence] = (),
    ) -> Iterator[tuple[str, ...]]:
        """The sentences of `sample`, one at a time, with its `seed`, `unique`, `uniform` and `exclude`.

        With no `n` they end only if none is left to draw.

        >>> g = scfgkit.loads('S -> "a" S [0.25] | "b"')
        >>> next(words for words in g.stream() if len(words) == 3)
        ('a', 'a', 'b')
        """
        engine, n = self._build.any_engine, None if n is None else whole_number("n", n)
        engine = need(engine, Evens, "drawing uniformly").uniform if uniform else engine
        if not unique and isinstance(exclude, tuple | list) and not exclude:
            return engine.sentences(n, seed)
        from scfgkit.outputs.distinct import distinct_sentences, exactly

        return exactly(engine, distinct_sentences(engine, seed, unique, exclude), n, unique)

    def sample_trees(
        self,
        n: int | None = None,
        seed: int = 0,
        *,
        unique: bool = False,
        uniform: bool = False,
        exclude: Iterable[Sentence] = (),
        arguments: bool = False,
    ) -> Iterator[Tree]:
        """The derivations behind the `n` sentences of `stream`, with its `seed`, `unique`, `uniform` and `exclude`.

        With `arguments`, each nonterminal shows its own.

        >>> g = scfgkit.loads('S -> "a" S [0.25] | "b"')
        >>> print(*g.given(length=2).sample_trees(1))
        (S a (S b))
        """
        from scfgkit.outputs.distinct import distinct_trees, exactly

        engine, n = self._build.any_engine, None if n is None else whole_number("n", n)
        if isinstance(engine, Traces) and not uniform:
            traced = filter(None, engine.traced(seed, arguments))
            return exactly(engine, distinct_trees(engine, traced, seed, unique, exclude), n, unique)
        engine = need(engine, Derives, "a tree")
        engine = engine.uniform if uniform else engine
        drawn = map(engine.trees.from_rules, engine.sampler.derivations(None, seed))
        trees = exactly(engine, distinct_trees(engine, drawn, seed, unique, exclude), n, unique)
        return self._build.described(trees, seed, arguments, "uniform" if uniform else "drawn")

    def enumerate(self, n: int | None = None) -> Iterator[tuple[tuple[str, ...], float]]:
        """Sentences with their probabilities, shortest first: `n` of them at most, or all.

        >>> g = scfgkit.loads('S -> "a" S [0.25] | "b"')
        >>> [(words, round(p, 4)) for words, p in g.enumerate(2)]
        [(('b',), 0.75), (('a', 'b'), 0.1875)]
        """
        from scfgkit.outputs.enumeration import enumerated

        sentences = enumerated(self._build.any_engine, n, self._build.settings.max_rules)
        return ((words, math.exp(log_probability)) for words, log_probability in sentences)

    def enumerate_outputs(
        self, n: int | None = None
    ) -> Iterator[tuple[tuple[str, ...], dict[str, tuple[str, ...]], float]]:
        """Each distinct combination of a sentence and its outputs, with its probability: `n` of them at most, or all.

        >>> g = scfgkit.loads('outputs back\\nS -> a:"x" b:"y" => back: b a')
        >>> list(g.enumerate_outputs())
        [(('x', 'y'), {'back': ('y', 'x')}, 1.0)]
        """
        return ((words, outputs, math.exp(log)) for words, outputs, log in enumerated_outputs(self._build, n))

    def translate(self, sentence: Sentence, top: int = 1) -> list["Translation"]:
        """The outputs of the `top` likeliest derivations of the `sentence`; none if it is outside the language.

        >>> g = scfgkit.loads('outputs back\\nS -> a:"x" b:"y" => back: b a')
        >>> g.translate("x y")[0].outputs
        {'back': ('y', 'x')}
        """
        return translated_sentence(self._build, sentence, top)

    def design(self, n: int, seed: int = 0, *, no_repeat: Iterable[str] = (), uniform: bool = False) -> "Design":
        """`n` distinct derivations as items, with the outputs as conditions. `seed` and `uniform` are as for `sample`.

        No row of the tables that `no_repeat` names is in two items.

        >>> g = scfgkit.loads('outputs back\\nS -> a:"x" b:"y" => back: b a')
        >>> g.design(1).conditions
        ('back',)
        """
        return designed(self._build, n, seed, no_repeat, uniform)

    def closed(self, sentences: Iterable[Sentence]) -> Iterator[tuple[str, ...]]:
        """The tokens that are predicted for each of the `sentences`: with the end marker, or stopped at the cut.

        >>> g = scfgkit.loads('S -> "a" S [0.25] | "b"')
        >>> list(g.closed(["a b"]))
        [('a', 'b', '</s>')]
        """
        return self._build.vocabulary.closed(sentences)

    def begin(self) -> State:
        """The state before the first word."""
        root = self._build.reader.start()
        return State(self._build.reader, root, root)

    def predict(self, prefix: Sentence = (), *, then: Sentence | None = None) -> Distribution:
        """The words that can follow the `prefix`, likeliest first; looking up any other gives 0.

        With `then`, which finishes the sentence, they are the words that can stand between the two.

        >>> g = scfgkit.loads('S -> "a" S [0.25] | "b"')
        >>> g.predict("a"), g.predict("a", then="b")
        ({'b': 0.75, 'a': 0.25}, {'a': 1.0})
        """
        if then is None:
            return self.begin().feed(prefix).predict()
        from scfgkit.inference.masked import word_between

        return distribution(self.vocabulary, word_between(self._build.engine, prefix, then))

    def predict_corpus(
        self, sentences: Iterable[Sentence], jobs: int | None = None, *, masked: bool = False
    ) -> Predictions:
        """The distribution of each token of the `sentences`, given those before it or, if `masked`, all the others.

        The work is shared among so many `jobs`.

        >>> g = scfgkit.loads('S -> "a" S [0.25] | "b"')
        >>> g.predict_corpus(["b"]).probabilities.tolist()
        [[0.25, 0.75, 0.0], [0.0, 0.0, 1.0]]
        """
        if not masked:
            return predictions(self._build.reader, sentences, jobs)
        from scfgkit.inference.masked import masked_predictions

        return masked_predictions(self._build.engine, sentences, jobs)

    def predict_batches(
        self, sentences: Iterable[Sentence], jobs: int | None = None, *, masked: bool = False
    ) -> Iterator[Predictions]:
        """`predict_corpus`, with its `jobs` and `masked`, in pieces of whole `sentences`, to spare memory.

        >>> g = scfgkit.loads('S -> "a" S [0.25] | "b"')
        >>> sum(len(batch.offsets) - 1 for batch in g.predict_batches(g.stream(100)))
        100
        """
        if not masked:
            return prediction_batches(self._build.reader, sentences, jobs)
        from scfgkit.inference.masked import masked_batches

        return masked_batches(self._build.engine, sentences, jobs)

    def surprisals(self, sentences: Iterable[Sentence], jobs: int | None = None) -> SurprisalStream:
        """The figures of each of the `sentences`, read by so many `jobs`.

        An impossible or unknown word has the surprisal inf, and the rest of its sentence nan.

        >>> g = scfgkit.loads('S -> "a" S [0.25] | "b"')
        >>> next(g.surprisals(["a b"])).surprisal.round(3).tolist()
        [2.0, 0.415, 0.0]
        """
        return SurprisalStream(self._surprisals(sentences, jobs))

    def _surprisals(self, sentences: Iterable[Sentence], jobs: int | None) -> Generator[Surprisals, None, None]:
        for batch, offsets, surprisal, entropy in surprisal_batches(self._build.reader, sentences, jobs):
            for words, start, stop in zip(batch, offsets[:-1].tolist(), offsets[1:].tolist(), strict=True):
                yield Surprisals(words, surprisal[start:stop], entropy[start:stop])

    def log_probability(self, sentence: Sentence) -> float:
        """The natural log of the probability of the `sentence`; -inf outside the language.

        >>> g = scfgkit.loads('S -> "a" S [0.25] | "b"')
        >>> round(g.log_probability("b"), 3), g.log_probability("a")
        (-0.288, -inf)
        """
        engine = need(self._build.any_engine, Weighs)
        return float(engine.log_probabilities(list(engine.vocabulary.closed([sentence]))).sum())

    def derivation_entropies(
        self, sentences: Iterable[Sentence], jobs: int | None = None
    ) -> Iterator["DerivationEntropies"]:
        """After each word of the `sentences`, the entropy over whole derivations, and its fall.

        Both are nan from an impossible word on. The work is shared among so many `jobs`.

        >>> g = scfgkit.loads('S -> A [0.75] | "a"\\nA -> "a"')
        >>> next(g.derivation_entropies(["a"])).derivation_entropy.round(3).tolist()
        [0.811, 0.811]
        """
        from scfgkit.inference.entropy import entropies_by_sentence

        return entropies_by_sentence(self._build.unmerged.engine, sentences, jobs)

    def parse(self, sentence: Sentence, *, arguments: bool = False) -> Parse:
        """The likeliest parse of the `sentence`. With `arguments`, each nonterminal shows its own.

        For a sentence outside the language, SentenceError says which word fails, and on which constraint.

        >>> g = scfgkit.loads('S -> "a" S [0.25] | "b"')
        >>> print(g.parse("a b").tree)
        (S a (S b))
        """
        return ranked_parses(self._build, sentence, 1, arguments)[0]

    def parses(self, sentence: Sentence, top: int = 10, *, arguments: bool = False) -> list[Parse]:
        """The `top` likeliest parses of the `sentence`, or all if there are fewer. `arguments` is as for `parse`.

        >>> g = scfgkit.loads('S -> A [0.75] | "a"\\nA -> "a"')
        >>> [(str(each.tree), round(each.share, 2)) for each in g.parses("a")]
        [('(S (A a))', 0.75), ('(S a)', 0.25)]
        """
        return ranked_parses(self._build, sentence, top, arguments)

    def partial_parses(self, prefix: Sentence, top: int = 3, *, arguments: bool = False) -> list[list[Parse]]:
        """For each word of the `prefix`, the `top` likeliest analyses up to it. `arguments` is as for `parse`.

        >>> g = scfgkit.loads('S -> A [0.75] | "a"\\nA -> "a"')
        >>> [len(ranked) for ranked in g.partial_parses("a")]
        [2]
        """
        return partial_parses(self._build, prefix, top, arguments)

    def unknown_words(self, sentence: Sentence) -> dict[int, str]:
        """The index of each word of the `sentence` that is read as a class of spelling, with that class.

        >>> list(scfgkit.induce(["(S (N cats) (V run))", "(S (N dogs) (V run))"]).unknown_words("rats run"))
        [0]
        """
        return unknown_words(self._build.vocabulary, split(sentence))

    def export(self, to: str = "grammar") -> str:
        """The plain SCFG as text. The format `to` is "grammar", "nltk" or "gr".

        >>> g = scfgkit.loads('S -> "a" S [0.25] | "b"')
        >>> scfgkit.loads(g.export()).predict()
        {'b': 0.75, 'a': 0.25}
        """
        from scfgkit.interchange.export import export_lines

        return "".join(f"{line}\n" for line in export_lines(self._build.engine.scfg, to))

    def save_tokenizer(self, folder: FilePath) -> None:
        """Write to a `folder` a word-level tokenizer for Hugging Face's `AutoTokenizer`. Its ids follow `vocabulary`.

        >>> scfgkit.load("oz").save_tokenizer("oz-tokenizer")
        """
        from scfgkit.interchange.tokenizer import save_tokenizer

        save_tokenizer(self._build.any_engine.printed(self.vocabulary[:-1]), folder)


def as_grammar(language: Language) -> Grammar:
    """The door through which a public function takes any language. Behind it there are only Grammars."""
    if isinstance(language, Grammar):
        return language
    if not (hasattr(language, "sample") or hasattr(language, "vocabulary")):
        check_type("grammar", language, Grammar, "a Grammar, as `load` gives, or a Language")
    return Grammar(Build.of_source(PythonSource.of(language), Settings()))


def build_of(grammar: Language) -> Build:
    """The one way behind a Grammar, for the layers above it. It is not public."""
    return as_grammar(grammar)._build
