"""`train`: passes through one corpus."""

import logging
import math
from collections.abc import Iterable, Mapping
from itertools import chain, islice

from scfgkit import Grammar, Language, ScfgError, Unfinished
from scfgkit.corpora.sentences import Sentence, Words
from scfgkit.corpora.vocabulary import Vocabulary
from scfgkit.plumbing.errors import listing, whole_number
from scfgkit.plumbing.progress import progress
from srn.models.protocol import Learner
from srn.training.start import grammar_of, knows, started, with_vocabulary

_WORDS_TO_CHECK = 2048


def train(
    language: Language,
    learner: str | Learner = "srn",
    *,
    sentences: int | Iterable[Sentence] = 10_000,
    epochs: int = 25,
    seed: int | None = None,
    settings: Mapping[str, object] | None = None,
    embeddings: str | None = None,
    device: str | None = None,
) -> Learner:
    """The learner after so many `epochs` on the `sentences`, or on a sample of that many from the `language`.

    `learner` is the name of a kind, which is made on the `device` with these `settings`, or a learner that is to go on.
    The `seed`, by default 0 or the learner's, sets the sample and a new learner's weights. If the corpus has words that
    the learner lacks, or `embeddings` is given, a copy `with_vocabulary` of the language is trained in its place.

    >>> import scfgkit, srn
    >>> net = srn.train(scfgkit.load("oz"), sentences=20, epochs=1, settings={"hidden": 5})
    >>> net.settings["hidden"]
    5
    """
    seed = getattr(learner, "seed", 0) if seed is None else seed
    grammar = grammar_of(language)
    vocabulary = Vocabulary(grammar.vocabulary)
    model, for_fit = started(learner, vocabulary.words, seed, settings or {}, device)
    corpus = list(grammar.closed(grammar.sample(sentences, seed=seed) if isinstance(sentences, int) else sentences))
    if not corpus:
        raise ScfgError("there are no sentences to train on")
    if not isinstance(sentences, int) and (cut := _unmarked_cut(grammar, corpus)):
        logging.getLogger("scfgkit").warning(
            f"warning: the longest texts stop after {cut:,} words, where the grammar cannot end, and the learner is "
            f"taught that it can; if they were cut, give --cut {cut} (in Python, `given(cut={cut})`)"
        )
    used = set(chain.from_iterable(corpus))
    if embeddings or not knows(model, [*filter(used.__contains__, vocabulary.words), vocabulary.end]):
        model = with_vocabulary(model, vocabulary.words, embeddings or "shared")
    elif lacking := sorted(set(vocabulary.words) - set(model.vocabulary)):
        logging.getLogger("scfgkit").warning(
            f"warning: the model lacks {listing(lacking)}, but so does the corpus, so its vocabulary stays as it is; "
            "to change it, give --embeddings shared"
        )
    Vocabulary(model.vocabulary).encode_for_learner(corpus)
    with progress("Epochs", whole_number("epochs", epochs)) as advance:
        for _ in range(epochs):
            model.fit(corpus, epochs=1, **for_fit)
            advance(1)
    return model


def _unmarked_cut(grammar: Grammar, corpus: list[Words]) -> int | None:
    """Plain text cannot show a cut, but some of the longest texts are then impossible at their end alone."""
    longest, known = max(map(len, corpus)), set(grammar.vocabulary)
    texts = (each for each in corpus if len(each) == longest and type(each) is not Unfinished and known >= set(each))
    try:
        for text in islice(texts, min(20, _WORDS_TO_CHECK // longest)):
            if next(grammar.surprisals([text], jobs=1)).surprisal[-1] == math.inf:
                return longest - 1
    except ScfgError:  # a language that can only be sampled cannot tell
        pass
    return None
