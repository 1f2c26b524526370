"""Learning in context: a pretrained model's score after so many examples."""

import logging
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from scfgkit import Grammar, Language, ResultTable, ScfgError, Unfinished, load
from scfgkit.corpora.sentences import Sentence, Words
from scfgkit.corpora.vocabulary import Vocabulary
from scfgkit.plumbing.drafts import written_with
from scfgkit.plumbing.errors import choices_hint, whole_number
from scfgkit.plumbing.files import FilePath
from scfgkit.scoring.generated import translations_offered
from srn.evaluation.opening import opened
from srn.models.protocol import TextModel
from srn.models.storage import is_pretrained

if TYPE_CHECKING:
    from srn.evaluation.shot_tasks import Shown, Task

SENTENCE = "sentence"

_MOST_SHOTS = 10_000


class _Trial(NamedTuple):
    """The tests that share their examples."""

    prompt: int
    examples: "tuple[Shown, ...]"
    tests: list[Words]


def evaluate_shots(
    model: TextModel | str,
    grammar: Language,
    shots: int | Sequence[int] = (0, 1, 4, 16),
    *,
    sentences: int | Iterable[Sentence] = 100,
    prompts: int = 10,
    seed: int = 0,
    ask: str | None = None,
    instruction: str = "",
    template: str | None = None,
    chat: bool = False,
    plot: FilePath | None = None,
    answers: FilePath | None = None,
) -> ResultTable:
    """How well a pretrained `model`, or "hf:NAME", does after each number of `shots`: examples from the `grammar`.

    The test `sentences`, or so many drawn with the `seed`, are dealt among so many `prompts`, each with examples of its
    own. A sentence is never among its own examples. `standard_error` is over the prompts.

    `ask` is "sentence", for the `divergence` of the next-word rows; or an output, for the `accuracy` of translations
    into it, each of which is written to the file `answers`. By default it is the first output, if there is one.

    The `instruction` comes first. The `template` writes an example, as in "{sentence} means {output}". With `chat`, the
    examples are turns in the model's chat template. `plot` is a file to draw the curve in.

    >>> srn.evaluate_shots("hf:openai-community/gpt2", scfgkit.load("oz"), [0, 4])["divergence"]  # doctest: +SKIP
    """
    grammar = grammar if isinstance(grammar, Grammar) else load(grammar)
    seed = whole_number("seed", seed, most=math.inf)
    listed = shots if isinstance(shots, Iterable) else [shots]
    if not (counts := sorted({whole_number("shots", each, 0, _MOST_SHOTS) for each in listed})):
        raise ScfgError("`shots` needs at least one number, as in [0, 1, 4]")
    asks = [*translations_offered(grammar), SENTENCE]
    if (ask := asks[0] if ask is None else ask) not in asks:
        raise ScfgError(f"the grammar has no output `{ask}` to ask for; {choices_hint(str(ask), asks, 'choices')}")
    if answers and ask == SENTENCE:
        raise ScfgError("there are answers to write only when an output is asked for")
    if not (is_pretrained(model) or isinstance(model, TextModel)):
        raise ScfgError("examples need a pretrained model, as hf:NAME; the learners are not trained to use any")
    from srn.evaluation.shot_tasks import Predicting, Translating
    from srn.pretrained.prompts import PromptTemplate

    form = PromptTemplate(template, instruction, ask != SENTENCE, chat)
    tests = _tests(grammar, sentences, seed)
    trials = _trials(grammar, tests, counts, min(whole_number("prompts", prompts, 1), len(tests)), seed, ask)
    loaded = opened(model, grammar.vocabulary)
    task = Predicting(loaded, grammar, form) if ask == SENTENCE else Translating(loaded, grammar, form, ask, tests)
    for trial in (trial for count in reversed(counts) for trial in trials[count]):
        task.check_fits(trial.examples, trial.tests)
    shown = trials[next(filter(None, counts), 0)][0]
    logging.getLogger("scfgkit").info(f"One prompt is {task.prompt(shown.examples, shown.tests[0])!r:.600}")
    table = ResultTable.from_rows(
        {"shots": count, "sentences": len(tests)} | _row(task, trials[count]) for count in counts
    )
    with written_with(plot or answers or ""):
        if answers and isinstance(task, Translating):
            ResultTable.from_rows(task.answers).write(answers)
        if plot:
            from srn.evaluation.curves import plot_curves

            plot_curves(plot, table, "shots", {task.measure: task.label})
    return table


def _tests(grammar: Grammar, sentences: int | Iterable[Sentence], seed: int) -> list[Words]:
    given = grammar.sample(whole_number("sentences", sentences, 1), seed) if isinstance(sentences, int) else sentences
    # The examples take the place of what came before a sentence in its line.
    if not (tests := [(Unfinished if type(words) is Unfinished else tuple)(words) for words in grammar.closed(given)]):
        raise ScfgError("there are no sentences to score")
    return tests


def _trials(
    grammar: Grammar, tests: list[Words], counts: list[int], prompts: int, seed: int, ask: str
) -> dict[int, list[_Trial]]:
    """Fewer shots are the first of more. A test that is among its prompt's examples is given the next in its place."""
    closed = Vocabulary(grammar.vocabulary).closed

    def drawn(seed: int, exclude: list[Words]) -> "tuple[Shown, ...]":
        if ask == SENTENCE:
            return tuple((words, ()) for words in grammar.closed(grammar.sample(counts[-1], seed, exclude=exclude)))
        trees = grammar.sample_trees(counts[-1], seed, exclude=exclude)
        return tuple((next(closed([tree.words])), tree.outputs[ask]) for tree in trees)

    trials: dict[int, list[_Trial]] = defaultdict(list)
    for prompt in range(prompts):
        own_seed = int(np.random.SeedSequence(seed, spawn_key=(prompt,)).generate_state(1)[0])
        shared, own = drawn(own_seed, []), tests[prompt::prompts]
        repeated = {words for words, _ in shared}
        examples = {words: drawn(own_seed, [words]) if words in repeated else shared for words in dict.fromkeys(own)}
        for count in counts:
            alike = defaultdict(list)
            for words in own:
                alike[examples[words][:count]].append(words)
            trials[count] += [_Trial(prompt, *each) for each in alike.items()]
    return trials


def _row(task: "Task", trials: list[_Trial]) -> dict[str, float | None]:
    totals = [task.totals(trial.examples, trial.tests) for trial in trials]
    prompts = [trial.prompt for trial in trials]
    by_prompt = {name: np.bincount(prompts, [each[name] for each in totals]) for name in totals[0]}
    sizes, sums = by_prompt.pop("size"), by_prompt[task.measure]
    means = {name: float(each.sum() / sizes.sum()) for name, each in by_prompt.items()}
    error = None
    if len(sizes) > 1 and math.isfinite(mean := means[task.measure]):
        error = math.sqrt(np.square(sums - mean * sizes).sum() * len(sizes) / (len(sizes) - 1)) / float(sizes.sum())
    return {task.measure: means.pop(task.measure), "standard_error": error} | means
