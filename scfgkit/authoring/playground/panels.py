"""The answer that each panel shows, with the command that gives the same."""

import math
import re
import shlex
from collections import Counter
from collections.abc import Iterable
from itertools import chain
from typing import Any, NamedTuple

from scfgkit.authoring.playground.wording import for_the_page
from scfgkit.corpora.sentences import Unfinished, Words, split
from scfgkit.grammar.grammar import Grammar, build_of
from scfgkit.inference.summary import describe
from scfgkit.memory.reader import Reader
from scfgkit.plumbing.display import probability_text
from scfgkit.plumbing.errors import ScfgError, SentenceError
from scfgkit.plumbing.text_kernel import DECIMALS

Answer = tuple[dict[str, Any], str]

_SAMPLES = 8
_BARS = 200
_DRAWS = 256
_CELL_CHARACTERS = 50_000
_SENTENCES_COUNTED, _WORDS_COUNTED = 500, 200


class OpenGrammar(NamedTuple):
    grammar: Grammar
    file: str
    options: list[str]

    def command(self, name: str, *arguments: object, words: str | None = None) -> str:
        """`words` come last, after `--` if they could be taken for an option."""
        last = [] if words is None else (["--"] if words.startswith("-") else []) + [words]
        file = ("./" if self.file.startswith("-") else "") + self.file
        return shlex.join(["scfg", name, file, *self.options, *map(str, arguments), *last])

    def worded(self, error: ScfgError) -> str:
        """With the file named as the page names it."""
        return for_the_page(str(error).replace(build_of(self.grammar).source.file, self.file))


def _bars(rows: Iterable[tuple[object, float]], most: int) -> dict[str, Any]:
    everything = [(str(name), value if math.isfinite(value) else "∞") for name, value in rows]
    return {"rows": everything[:most], "more": max(0, len(everything) - most)}


def sample_records(grammar: Grammar, number: int, seed: int) -> Iterable[dict[str, str]]:
    printed, end = build_of(grammar).any_engine.printed, grammar.vocabulary[-1]
    if not grammar.outputs:
        return ({"sentence": " ".join(words) or end} for words in grammar.stream(number, seed))
    return (
        {"sentence": " ".join(printed(tree.words)) or end}
        | {name: " ".join(tree.outputs[name]) for name in grammar.outputs}
        for tree in grammar.sample_trees(number, seed)
    )


def _whole_words(text: str) -> str:
    """Enough of a very long text to go on from."""
    return text if len(text) <= _CELL_CHARACTERS else text[:_CELL_CHARACTERS].rpartition(" ")[0]


def samples(opened: OpenGrammar, seed: int) -> Answer:
    rows = [
        [_whole_words(text) for text in record.values()] for record in sample_records(opened.grammar, _SAMPLES, seed)
    ]
    form = ["--format", "tsv"] if opened.grammar.outputs else []
    command = opened.command("sample", "-n", _SAMPLES, "--seed", seed, *form)
    return {"columns": ["sentence", *opened.grammar.outputs], "rows": rows}, command


def sentence(opened: OpenGrammar, words: str, most: int = _BARS, memory: str = "") -> Answer:
    """The words so far: what may follow them, and their tree if they are a whole sentence, or else where they fail."""
    grammar, typed = opened.grammar, split(words)
    end = grammar.vocabulary[-1]
    if end in typed[:-1]:
        raise ScfgError(f"there are words after the end marker `{end}`; type one sentence at a time")
    surprisals = next(grammar.surprisals([typed], jobs=1)).surprisal[: len(typed)].tolist() if typed else []
    possible = typed[: surprisals.index(math.inf)] if math.inf in surprisals else typed
    is_closed = possible[-1:] == (end,)
    following = {} if is_closed else grammar.predict(possible)
    # Each list of bars has the words that stand before and after the one that is picked from it.
    around = {"before": possible, "after": typed[len(possible) + 1 :]}
    choices = [
        {
            "title": "Next word" if possible == typed else "What could stand there",
            **around,
            **_bars(following.items(), most),
        }
    ]
    # With no space after it, the last word may be the beginning of another.
    if typed and not words[-1].isspace() and len(possible) >= len(typed) - 1:
        begun, there = typed[-1], grammar.predict(typed[:-1]) if possible == typed else following
        if longer := [(word, p) for word, p in there.items() if word.startswith(begun) and word != begun]:
            narrowed = {
                "title": f"Words that begin with {begun}",
                "before": typed[:-1],
                "after": (),
                **_bars(longer, most),
            }
            choices = [*choices, narrowed] if possible == typed else [narrowed]
            typed = typed if begun in grammar.vocabulary else possible
    answer: dict[str, Any] = {
        "words": words,
        "choices": [each for each in choices if each["rows"]],
        "surprisals": _surprisal_bars(typed[: len(possible) + 1], surprisals, most),
    }
    commands = [] if is_closed else [opened.command("predict", words=" ".join(possible))]
    if typed:
        commands.append(f"printf '%s\\n' {shlex.quote(' '.join(typed))} | {opened.command('surprisal', '-')}")
    if memory:
        answer["forgetful"], command = _forgetful(opened, memory, None if is_closed else possible, typed, most)
        commands += command
    if is_closed or end in following or possible != typed:
        answer |= _parsed(grammar, typed)
        commands.append(opened.command("parse", words=" ".join(typed)))
    return answer, "\n".join(commands)


def _forgetful(
    opened: OpenGrammar, memory: str, before: Words | None, typed: Words, most: int
) -> tuple[dict[str, Any], list[str]]:
    """The next word after those `before`, and the surprisals, for a reader who forgets."""
    if not re.match("(window|erase|delete|decay)=", memory):  # a table could lie outside the folder
        raise ScfgError("a memory here is window=K, erase=E, delete=E or decay=D")
    try:
        reader = Reader(opened.grammar, memory, draws=_DRAWS)
        figures = reader.measure([typed])[0]
        row = {} if before is None else reader.predict(before)
        is_drawn = figures["standard_error"].any() or (before and any(reader.standard_errors(before).values()))
    except ScfgError as error:
        return {"failure": opened.worded(error)}, []
    surprisals = _surprisal_bars(typed, figures["surprisal"].tolist(), most)
    title = f"with {memory}" + (f", from {_DRAWS} draws" if is_drawn else "")
    shown = {"title": title, "next": _bars(row.items(), most), "surprisals": surprisals}
    options = ["--memory", memory, *(["--draws", _DRAWS] if is_drawn else [])]
    return shown, [] if before is None else [opened.command("predict", *options, words=" ".join(before))]


def _surprisal_bars(words: Words, surprisals: Iterable[float], most: int) -> dict[str, Any]:
    """Rounded as the command's are, so that a certain word costs 0."""
    pairs = zip(words, surprisals, strict=False)
    return _bars(((word, abs(round(bits, DECIMALS))) for word, bits in pairs if not math.isnan(bits)), most)


def _parsed(grammar: Grammar, words: Words) -> dict[str, str]:
    try:
        parse = grammar.parse(words)
    except SentenceError as error:
        return {"failure": for_the_page(str(error))}
    return {"tree": parse.tree.svg(), "probability": probability_text(parse.log_probability)}


def figures(opened: OpenGrammar, most: int = _BARS) -> Answer:
    build = build_of(opened.grammar)
    if not build.is_plain:
        return _estimated_figures(opened, most)
    statistics = describe(build.engine, (), with_entropy=False)
    longer = [("longer", statistics.longer)] if statistics.longer else []
    answer = {
        "summary": f"{statistics.words:,} words, {statistics.rules:,} compiled rules, "
        f"mean length {statistics.mean_length:.4g}",
        "lengths": _bars([*statistics.lengths.items(), *longer], most),
        "words": _bars(sorted(statistics.word_frequencies.items(), key=lambda pair: -round(pair[1], 10)), most),
    }
    return answer, opened.command("check")


def _estimated_figures(opened: OpenGrammar, most: int) -> Answer:
    texts = opened.grammar.given(cut=_WORDS_COUNTED).sample(_SENTENCES_COUNTED)
    lengths = Counter(len(words) for words in texts if not isinstance(words, Unfinished))
    longer = [(f"{_WORDS_COUNTED} or more", rest)] if (rest := len(texts) - lengths.total()) else []
    words = Counter(chain.from_iterable(opened.grammar.closed(texts)))
    answer = {
        "summary": f"{len(opened.grammar.vocabulary):,} words. The grammar is lazy, so these are estimates, "
        f"from up to {_WORDS_COUNTED} words of each of {len(texts)} sentences",
        "lengths": _bars(((name, count / len(texts)) for name, count in [*sorted(lengths.items()), *longer]), most),
        "words": _bars(((word, count / len(texts)) for word, count in words.most_common()), most),
    }
    return answer, opened.command("sample", "-n", len(texts), "--cut", _WORDS_COUNTED)
