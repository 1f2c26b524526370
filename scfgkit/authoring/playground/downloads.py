"""Corpora, minimal pairs and items, as the commands write them."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from scfgkit.authoring.playground.panels import Answer, Subject, sample_records
from scfgkit.experiments.pairs import minimal_pairs
from scfgkit.grammar.grammar import Grammar
from scfgkit.outputs.design import TABLE_COLUMNS
from scfgkit.plumbing import limits
from scfgkit.plumbing.display import record_lines
from scfgkit.plumbing.errors import LimitError, whole_number


class _Offer(NamedTuple):
    title: str
    command: list[str]
    ending: str  # of the file's name
    lines: Callable[[Grammar, int, int], Iterable[str]]


def _corpus(grammar: Grammar, number: int, seed: int) -> Iterable[str]:
    records = sample_records(grammar, number, seed)
    if grammar.outputs:
        return record_lines("tsv", ["sentence", *grammar.outputs], records)
    return (f"{record['sentence']}\n" for record in records)


def _pairs(constraint: str, grammar: Grammar, number: int, seed: int) -> Iterable[str]:
    return record_lines("jsonl", (), minimal_pairs(grammar, constraint, number, seed))


def _items(grammar: Grammar, number: int, seed: int) -> Iterable[str]:
    return record_lines("tsv", TABLE_COLUMNS, grammar.design(number, seed).rows())


def _offers(grammar: Grammar) -> dict[str, _Offer]:
    offers = {"corpus": _Offer("sentences", ["sample"], ".tsv" if grammar.outputs else ".txt", _corpus)}
    for name in grammar.constraints:
        offers[f"pairs {name}"] = _Offer(
            f"pairs that break {name}", ["pairs", "--violate", name], f"-{name}.jsonl", partial(_pairs, name)
        )
    if grammar.outputs:
        offers["items"] = _Offer("items, with each output as a condition", ["items"], "-items.tsv", _items)
    return offers


def _name(subject: Subject, offer: _Offer) -> str:
    return Path(subject.file).stem.lstrip("-") + offer.ending


def choices(subject: Subject, kind: str, number: int, seed: int) -> Answer:
    offers = _offers(subject.grammar)
    kind = kind if kind in offers else "corpus"
    command = subject.command(*offers[kind].command, "-n", number, "--seed", seed, "-o", _name(subject, offers[kind]))
    return {"kinds": {key: offer.title for key, offer in offers.items()}, "kind": kind}, command


def file(subject: Subject, kind: str, number: int, seed: int) -> Answer:
    chosen, command = choices(subject, kind, number, seed)
    offer, lines, size = _offers(subject.grammar)[chosen["kind"]], [], 0
    for line in offer.lines(subject.grammar, whole_number("How many", number, 1), seed):
        lines.append(line)
        if (size := size + len(line)) > limits.DOWNLOAD_CHARACTERS:
            raise LimitError(f"a download may have {limits.DOWNLOAD_CHARACTERS:,} characters; run the command instead")
    return {"name": _name(subject, offer), "text": "".join(lines)}, command
