"""What is asked after the examples: a sentence's words, or its translation. Importing this imports PyTorch."""

import math
from collections.abc import Sequence
from typing import Any

from scfgkit import Grammar, ScfgError, score
from scfgkit.corpora.sentences import Words, split
from scfgkit.corpora.vocabulary import Vocabulary
from srn.pretrained.causal import Pretrained, reader_of, reading_with
from srn.pretrained.prompts import PromptedReader, PromptTemplate, Shot, check_fits
from srn.pretrained.prose import END_OF_TEXT, Rendering, WordPlace
from srn.pretrained.writing import likeliest_answers

# A closed sentence, and the output that is asked for, if one is.
Shown = tuple[Words, Words]

_DERIVATIONS = 100
_SPARE_TOKENS = 8


def _causal(model: object) -> Pretrained:
    if not isinstance(model, Pretrained):
        raise ScfgError(f"examples need a model that predicts the next word, which {model!r:.80} does not")
    return model


class Predicting:
    measure, label = "divergence", "divergence (nats a token)"

    def __init__(self, model: object, grammar: Grammar, template: PromptTemplate) -> None:
        self._model, self._grammar, self._template = _causal(model), grammar, template
        if not self._model.vocabulary:
            raise ScfgError(f"next-word rows need the words to cover: make {self._model.name} with grammar.vocabulary")
        self._reader = reader = reader_of(self._model)
        self._longest_word = max(map(len, reader.spellings(self._model.vocabulary, WordPlace())))

    def prompt(self, examples: Sequence[Shown], test: Words = ()) -> str:
        reader, template = self._reader, self._template
        texts = (template.written(reader, reader.rendering.pieces(words)) for words, _ in examples)
        return template.text(reader, [Shot("", text) for text in texts], "")

    def check_fits(self, examples: Sequence[Shown], tests: Sequence[Words]) -> None:
        """At the last place of a sentence, every word is tried."""
        longest = max(sum(map(len, spelt)) for spelt in self._reader.encode([words[:-1] for words in tests]))
        prompt = self._template.tokens(self._reader, self.prompt(examples))
        check_fits(self._reader, len(prompt) + longest + self._longest_word, len(examples))

    def totals(self, examples: Sequence[Shown], tests: Sequence[Words]) -> dict[str, float]:
        self._grammar.predict_corpus(tests, jobs=1)  # an impossible sentence is refused before the model sees it
        reader = PromptedReader(self._reader, self._template, self.prompt(examples), self._model.vocabulary)
        scores = score(self._grammar, tests, reading_with(self._model, reader), jobs=1)
        means = {
            "divergence": scores.divergence,
            "illegal": scores.illegal,
            "outside_vocabulary": scores.outside_vocabulary or 0.0,
            "loss": math.log(scores.perplexity),
            "grammar_loss": math.log(scores.grammar_perplexity),
        }
        return {"size": scores.tokens} | {name: mean * scores.tokens for name, mean in means.items()}


class Translating:
    """An answer is right if its words are the output of any derivation of the sentence."""

    measure, label = "accuracy", "share of exact matches"

    def __init__(
        self, model: object, grammar: Grammar, template: PromptTemplate, output: str, tests: Sequence[Words]
    ) -> None:
        self._model, self._template = _causal(model), template
        self._reader = reader_of(self._model)
        self._rendering = Rendering(bool(self._model.settings["prose"]), grammar.vocabulary)
        self.answers: list[dict[str, Any]] = []
        self._right: dict[Words, list[Words]] = {}
        for words in Vocabulary(grammar.vocabulary).finished(dict.fromkeys(tests)):
            if not (found := grammar.translate(words, _DERIVATIONS)):
                grammar.parse(words)  # raises, and says why
            self._right[words] = [each.outputs[output] for each in found]
            for text in map(" ".join, self._right[words]):
                for stop in (stop for stop in template.stops if stop in text):
                    raise ScfgError(f"the template ends an answer at `{stop}`, but the output `{text:.80}` holds that")

    def _question(self, words: Words) -> str:
        return self._template.written(self._reader, list(filter(None, self._rendering.pieces(words))))

    def prompt(self, examples: Sequence[Shown], test: Words) -> str:
        reader, template = self._reader, self._template
        shown = [
            Shot(self._question(words), template.written(reader, ([" ".join(output)] if output else [])))
            for words, output in examples
        ]
        return template.text(reader, shown, self._question(test))

    def _needed(self, test: Words) -> int:
        """The tokens of the longest right answer, and of what ends it."""
        stop = max(self._template.stops, key=len)
        return max(len(self._reader.subwords.prompt_tokens(" ".join(("", *each, stop)))) for each in self._right[test])

    def check_fits(self, examples: Sequence[Shown], tests: Sequence[Words]) -> None:
        for test in dict.fromkeys(tests):
            prompt = self._template.tokens(self._reader, self.prompt(examples, test))
            check_fits(self._reader, len(prompt) + self._needed(test), len(examples))

    def totals(self, examples: Sequence[Shown], tests: Sequence[Words]) -> dict[str, float]:
        distinct = list(dict.fromkeys(tests))
        prompts = [self._template.tokens(self._reader, self.prompt(examples, test)) for test in distinct]
        most = [self._needed(test) + _SPARE_TOKENS for test in distinct]
        given = dict(zip(distinct, likeliest_answers(self._reader, prompts, self._template.stops, most), strict=True))
        rows = [
            {
                "shots": len(examples),
                "sentence": " ".join(test).removesuffix(END_OF_TEXT).rstrip(),
                "expected": " ".join(self._right[test][0]),
                "answer": " ".join(split(given[test])),
                "correct": int(split(given[test]) in self._right[test]),
            }
            for test in tests
        ]
        self.answers += rows
        self._model.advance(len(tests))
        return {"size": len(tests), "accuracy": sum(row["correct"] == 1 for row in rows)}


Task = Predicting | Translating
