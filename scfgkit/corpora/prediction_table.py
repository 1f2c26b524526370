"""Predictions as a table: a row for each token, and a column `p(word)` for each word."""

import csv
import json
import zipfile
from collections.abc import Iterable, Iterator
from itertools import chain, groupby, islice
from typing import NamedTuple

import numpy as np

from scfgkit.corpora.records import Record, TextFile
from scfgkit.corpora.sentences import Words, read_sentences, sentences_to_number
from scfgkit.corpora.vocabulary import Vocabulary
from scfgkit.plumbing.errors import ScfgError, prefixing
from scfgkit.plumbing.files import FilePath, atomic_write, extension
from scfgkit.plumbing.text import spreadsheet_cell

FORMAT_VERSION = 1
EXTENSIONS = ("tsv", "csv", "jsonl")


class SentenceRows(NamedTuple):
    probabilities: np.ndarray  # tokens x vocabulary
    tokens: np.ndarray | None
    normalised: bool
    masked: bool


def corpus_for(output: FilePath, corpus: FilePath, encoding: str) -> Iterator[Words]:
    """The sentences to predict. Only a table numbers them."""
    return (sentences_to_number if extension(output) in EXTENSIONS else read_sentences)(corpus, encoding)


def is_table(path: FilePath) -> bool:
    """An archive is one under any name."""
    return extension(path) in EXTENSIONS and not zipfile.is_zipfile(path)


def write_table(path: FilePath, vocabulary: tuple[str, ...], sentences: Iterable[SentenceRows]) -> None:
    form = extension(path)
    columns = ["sentence_id", "token_id", "token", *(f"p({word})" for word in vocabulary)]
    sentences = iter(sentences)
    first = list(islice(sentences, 1))
    marks = [True for each in first if each.masked]
    columns += ["normalised", "format_version", *["masked"] * len(marks)]
    words = list(map(spreadsheet_cell, vocabulary)) if form == "csv" else vocabulary
    rows = (
        [number, at + 1, "" if tokens is None else words[tokens[at]], *row, normalised, FORMAT_VERSION, *marks]
        for number, (probabilities, tokens, normalised, _) in enumerate(chain(first, sentences), 1)
        for at, row in enumerate(probabilities.astype(np.float64, copy=False).tolist())
    )
    with atomic_write(path) as file:
        if form == "jsonl":
            file.writelines(json.dumps(dict(zip(columns, row, strict=True)), ensure_ascii=False) + "\n" for row in rows)
        else:
            file.write("\ufeff" if form == "csv" else "")
            csv.writer(file, delimiter="," if form == "csv" else "\t", lineterminator="\n").writerows(
                chain([columns], rows)
            )


def read_table(path: FilePath) -> tuple[tuple[str, ...], Iterator[SentenceRows]]:
    """The vocabulary, and the sentences as they are needed."""
    file = TextFile(path)
    columns = [name for name in file.columns if name.startswith("p(") and name.endswith(")")]
    if not columns or not file.has_column("sentence_id"):
        raise ScfgError(
            f"{path} is not a prediction file: a table needs the column `sentence_id`, and `p(word)` for each word"
        )
    with prefixing(path):
        vocabulary = Vocabulary([name[2:-1] for name in columns])
    groups = groupby(file.records(), lambda record: record.get("sentence_id"))
    return vocabulary.words, (_sentence(list(records), columns, vocabulary) for _, records in groups)


def _sentence(records: list[Record], columns: list[str], vocabulary: Vocabulary) -> SentenceRows:
    for number, record in enumerate(records, 1):
        if (version := record.get("format_version")) and _number(record, "format_version") > FORMAT_VERSION:
            raise ScfgError(
                f"{record.where}: this is a prediction table of format {version}, and this release reads up to "
                f"{FORMAT_VERSION}; upgrade scfgkit"
            )
        if record.get("token_id") is not None and _number(record, "token_id") != number:
            raise ScfgError(f"{record.where}: `token_id` should be {number}; keep the rows in the corpus's order")
        if record.get("token") and record.text("token") not in vocabulary:
            raise ScfgError(f"{record.where}: the token `{record.text('token')}` has no column")
    words = [record.get("token") for record in records]
    return SentenceRows(
        np.array([[_number(record, column) for column in columns] for record in records]),
        np.array(list(map(vocabulary.number, words))) if all(words) else None,
        not any(str(record.get("normalised")).lower() == "false" for record in records),
        str(records[0].get("masked")).lower() == "true",
    )


def _number(record: Record, column: str) -> float:
    value = record.get(column)
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        hint = "; write a decimal point, not a comma" if "," in str(value) else ""
        raise ScfgError(f"{record.where}: `{column}` must be a number, not {value!r:.40}{hint}") from None
