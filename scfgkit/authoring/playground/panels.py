"""The answer that each panel shows, with the command that gives the same."""

import math
import shlex
from collections.abc import Iterable
from typing import Any, NamedTuple

from scfgkit.corpora.sentences import Words, split
from scfgkit.grammar.grammar import Grammar, build_of
from scfgkit.inference.summary import describe
from scfgkit.plumbing.display import probability_text
from scfgkit.plumbing.errors import ScfgError, SentenceError

Answer = tuple[dict[str, Any], str]

_SAMPLES = 8
_BARS = 200
_CELL_CHARACTERS = 2000


class Subject(NamedTuple):
    grammar: Grammar
    file: str
    options: list[str]

    def command(self, name: str, *arguments: object, words: str | None = None) -> str:
        """`words` come last, after `--` if they could be taken for an option."""
        last = [] if words is None else ["--"] * words.startswith("-") + [words]
        file = "./" * self.file.startswith("-") + self.file
        return shlex.join(["scfg", name, file, *self.options, *map(str, arguments), *last])


def _bars(rows: Iterable[tuple[object, float]]) -> dict[str, Any]:
    everything = [(str(name), value if math.isfinite(value) else "∞") for name, value in rows]
    return {"rows": everything[:_BARS], "more": max(0, len(everything) - _BARS)}


def sample_records(grammar: Grammar, number: int, seed: int) -> Iterable[dict[str, str]]:
    printed, end = build_of(grammar).engine.printed, grammar.vocabulary[-1]
    if not grammar.outputs:
        return ({"sentence": " ".join(words) or end} for words in grammar.stream(number, seed))
    return (
        {"sentence": " ".join(printed(tree.words)) or end}
        | {name: " ".join(tree.outputs[name]) for name in grammar.outputs}
        for tree in grammar.sample_trees(number, seed)
    )


def samples(subject: Subject, seed: int) -> Answer:
    rows = [
        [text if len(text) <= _CELL_CHARACTERS else f"{text[:_CELL_CHARACTERS]}…" for text in record.values()]
        for record in sample_records(subject.grammar, _SAMPLES, seed)
    ]
    form = ["--format", "tsv"] if subject.grammar.outputs else []
    command = subject.command("sample", "-n", _SAMPLES, "--seed", seed, *form)
    return {"columns": ["sentence", *subject.grammar.outputs], "rows": rows}, command


def sentence(subject: Subject, words: str) -> Answer:
    """The words so far: what may follow them, and their tree if they are a whole sentence, or else where they fail."""
    grammar, typed = subject.grammar, split(words)
    end = grammar.vocabulary[-1]
    if end in typed[:-1]:
        raise ScfgError(f"there are words after the end marker `{end}`; type one sentence at a time")
    surprisals = next(grammar.surprisals([typed], jobs=1)).surprisal[: len(typed)].tolist() if typed else []
    possible = typed[: surprisals.index(math.inf)] if math.inf in surprisals else typed
    is_closed = possible[-1:] == (end,)
    following = {} if is_closed else grammar.predict(possible)
    answer: dict[str, Any] = {
        "possible": possible,
        "next": _bars(following.items()),
        "surprisals": _bars(zip(typed[: len(possible) + 1], surprisals, strict=False)),
    }
    commands = [] if is_closed else [subject.command("predict", words=" ".join(possible))]
    if typed:
        commands.append(f"printf '%s\\n' {shlex.quote(' '.join(typed))} | {subject.command('surprisal', '-')}")
    if is_closed or end in following or possible != typed:
        answer |= _parsed(grammar, typed)
        commands.append(subject.command("parse", words=" ".join(typed)))
    return answer, "\n".join(commands)


def _parsed(grammar: Grammar, words: Words) -> dict[str, str]:
    try:
        parse = grammar.parse(words)
    except SentenceError as error:
        return {"failure": str(error)}
    return {"tree": parse.tree.svg(), "probability": probability_text(parse.log_probability)}


def figures(subject: Subject) -> Answer:
    build = build_of(subject.grammar)
    statistics = describe(build.engine, (), with_entropy=False)
    longer = [("longer", statistics.longer)] if statistics.longer else []
    answer = {
        "summary": f"{statistics.words:,} words, {statistics.rules:,} compiled rules, "
        f"mean length {statistics.mean_length:.4g}",
        "lengths": _bars([*statistics.lengths.items(), *longer]),
        "words": _bars(sorted(statistics.word_frequencies.items(), key=lambda pair: -round(pair[1], 10))),
    }
    return answer, subject.command("check")
