"""Corpora, minimal pairs and items, as the commands write them."""

import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from scfgkit.authoring.playground.panels import Answer, OpenGrammar, sample_records
from scfgkit.experiments.pairs import generate_pairs
from scfgkit.grammar.grammar import Grammar
from scfgkit.outputs.design import TABLE_COLUMNS
from scfgkit.plumbing import limits
from scfgkit.plumbing.display import record_lines
from scfgkit.plumbing.errors import LimitError, ScfgError, whole_number

_SECONDS_BETWEEN_REPORTS = 0.2


class _Kind(NamedTuple):
    title: str
    command: list[str]
    ending: str  # of the file's name
    usual_number: int
    lines: Callable[[Grammar, int, int], Iterable[str]]


def _corpus(grammar: Grammar, number: int, seed: int) -> Iterable[str]:
    records = sample_records(grammar, number, seed)
    if grammar.outputs:
        return record_lines("tsv", ["sentence", *grammar.outputs], records)
    return (f"{record['sentence']}\n" for record in records)


def _pairs(constraint: str, grammar: Grammar, number: int, seed: int) -> Iterable[str]:
    return record_lines("jsonl", (), generate_pairs(grammar, constraint, number, seed, (), None))


def _items(grammar: Grammar, number: int, seed: int) -> Iterable[str]:
    return record_lines("tsv", TABLE_COLUMNS, grammar.design(number, seed).rows())


def _kinds(grammar: Grammar) -> dict[str, _Kind]:
    kinds = {"corpus": _Kind("sentences", ["sample"], ".tsv" if grammar.outputs else ".txt", 1000, _corpus)}
    for name in grammar.constraints:
        kinds[f"pairs {name}"] = _Kind(
            f"pairs that break {name}", ["pairs", "--violate", name], f"-{name}.jsonl", 100, partial(_pairs, name)
        )
    if grammar.outputs:
        kinds["items"] = _Kind("items, with each output as a condition", ["items"], "-items.tsv", 24, _items)
    return kinds


def _chosen(opened: OpenGrammar, kind: str, number: int | None, seed: int) -> tuple[_Kind, int, str, str]:
    """With how many to make, the file's name, and the command."""
    if not (chosen := _kinds(opened.grammar).get(kind)):
        lacking = "outputs" if kind == "items" else f"constraint `{kind.removeprefix('pairs ')}` that is switched on"
        raise ScfgError(f"the grammar now has no {lacking}; choose something else to download")
    number = whole_number("How many", chosen.usual_number if number is None else number, 1)
    name = Path(opened.file).stem.lstrip("-") + chosen.ending
    return chosen, number, name, opened.command(*chosen.command, "-n", number, "--seed", seed, "-o", name)


def choices(opened: OpenGrammar, kind: str, number: int | None, seed: int) -> Answer:
    kinds = _kinds(opened.grammar)
    answer = {
        "kinds": {key: each.title for key, each in kinds.items()},
        "usualNumber": kinds[kind].usual_number if kind in kinds else "",
    }
    try:
        return answer, _chosen(opened, kind, number, seed)[-1]
    except ScfgError as error:
        return answer | {"problem": str(error)}, ""


def file(report: Callable[[int, int], None], opened: OpenGrammar, kind: str, number: int | None, seed: int) -> Answer:
    """`report` is told now and then how many lines of how many are done."""
    chosen, number, name, command = _chosen(opened, kind, number, seed)
    lines, size, due = [], 0, time.monotonic() + _SECONDS_BETWEEN_REPORTS
    for line in chosen.lines(opened.grammar, number, seed):
        lines.append(line)
        if (size := size + len(line)) > limits.DOWNLOAD_CHARACTERS:
            raise LimitError(f"a download may have {limits.DOWNLOAD_CHARACTERS:,} characters; run the command instead")
        if time.monotonic() > due:
            report(min(len(lines), number), number)
            due = time.monotonic() + _SECONDS_BETWEEN_REPORTS
    return {"name": name, "text": "".join(lines)}, command
