"""Minimal pairs in each of the forms in which they are kept, as records with BLiMP's fields."""

from collections.abc import Iterator
from itertools import zip_longest

from scfgkit.corpora.records import Record, TextFile
from scfgkit.corpora.sentences import numbered_lines, truth_of
from scfgkit.plumbing.errors import ScfgError

MEMBERS = ("good", "bad")
_LABELS = {1: "good", 0: "bad"}


def holds_a_grammar_s_pairs(file: TextFile) -> bool:
    """`scfg pairs` writes BLiMP's fields and one more, and `scfg negatives` has a field of its own."""
    return (file.has_column("position") and file.has_column("simple_LM_method")) or file.has_column("fails_at")


def pair_records(file: TextFile, first: str | None = None) -> Iterator[Record]:
    """`first` says that the file has a sentence a line, and which member of each pair comes first."""
    if first is not None:
        return _alternating(file, first)
    if not file.has_column("sentence_good") and all(map(file.has_column, ("sentence", "label", "pair"))):
        return _labelled(file)
    if not file.is_json and not file.has_column("sentence_good"):
        for number in (number for number, line in enumerate(file.lines, 1) if line.strip()):
            raise ScfgError(
                f"{file.name}:{number}: expected one JSON object a line, or the header of a table, with "
                "`sentence_good` and `sentence_bad`; for pairs on alternating lines, add --first good or --first bad"
            )
    return file.records()


def _alternating(file: TextFile, first: str) -> Iterator[Record]:
    if first not in MEMBERS:
        raise ScfgError(f"`first` must be `good` or `bad`, not {first!r:.40}")
    if file.is_parquet or any(map(file.has_column, ("sentence", "sentence_good", "item"))):
        raise ScfgError(f"{file.name} is a table, but --first is for pairs on alternating lines of text")
    names = [f"sentence_{member}" for member in (MEMBERS if first == "good" else MEMBERS[::-1])]
    lines = numbered_lines(file)
    is_close_set = False
    for (line, one), second in zip_longest(lines, lines):
        # A blank line within a pair, where other pairs have none, means that all the rest are out of step.
        is_parted = second is not None and second[0] > line + 1
        if second is None or (is_parted and is_close_set):
            raise ScfgError(f"{file.name}:{line}: this sentence has no partner; a pair is two lines, one after another")
        is_close_set |= not is_parted
        yield Record(f"{file.name}:{line}", dict(zip(names, map(" ".join, (one, second[1])), strict=True)))


def _labelled(file: TextFile) -> Iterator[Record]:
    """As `scfg negatives` writes them: the rows with one value of `pair`, wherever they stand."""
    pairs: dict[str, Record] = {}
    for record in file.records():
        label, number = truth_of(record.cell("label")), record.cell("pair")
        if label is None or not number:
            raise ScfgError(f"{record.where}: each row needs a `pair`, and a `label` of 1 (good) or 0 (bad)")
        pair = pairs.setdefault(number, Record(record.where, {"UID": record.get("UID")}))
        if (name := f"sentence_{_LABELS[label]}") in pair.fields:
            raise ScfgError(f"{record.where}: pair {number} has a row labelled {label:d} already, near {pair.where}")
        pair.fields[name] = record.text("sentence")
    for number, pair in pairs.items():
        for lacking in (label for label, member in _LABELS.items() if f"sentence_{member}" not in pair.fields):
            raise ScfgError(f"{pair.where}: pair {number} has no sentence labelled {lacking}")
    yield from pairs.values()
