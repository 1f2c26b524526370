"""Writing a split to a folder."""

import hashlib
import json
import logging
import os
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from scfgkit.corpora.split_files import CARD, FORMAT_VERSION, MANIFEST, UNFINISHED, digest_of, digests_written
from scfgkit.experiments.drawing import warn_of_unmarked_cuts
from scfgkit.experiments.edits import KINDS, Editing
from scfgkit.experiments.split_design import (
    EXTENSIONS,
    PARTS,
    HeldOut,
    SplitDesign,
    in_order,
    read_held_out,
    read_shares,
)
from scfgkit.experiments.split_manifest import card, command_line, file_name, manifest
from scfgkit.experiments.split_parts import Splitter
from scfgkit.grammar.build import Build
from scfgkit.grammar.grammar import build_of
from scfgkit.grammar.protocol import Language
from scfgkit.plumbing.drafts import clear_dead_drafts
from scfgkit.plumbing.errors import ScfgError, check_type, choices_hint, whole_number
from scfgkit.plumbing.files import FilePath, atomic_write, written_together
from scfgkit.plumbing.ledger import will_write

_as_json = json.JSONEncoder(ensure_ascii=False).encode


def split(
    grammar: Language,
    folder: FilePath,
    n: int = 10_000,
    seed: int = 0,
    *,
    shares: Iterable[float] = (80, 10, 10),
    hold_out: HeldOut | None = None,
    held_out_size: int | None = None,
    unique: bool = False,
    negatives: bool = False,
    edits: int = 1,
    kinds: Iterable[str] = KINDS,
    format: str = "jsonl",
) -> dict[str, object]:
    """Write `n` sentences of the `grammar` to a `folder`, as train, validation and test files that share none.

    It returns the manifest. The `seed` settles the draws and the parts, whose relative sizes are the `shares`; `unique`
    draws no sentence twice; and the `format` is "jsonl" or "text". `hold_out` maps the name of each further file, of
    `held_out_size` sentences, to keywords of `given`, such as {"deep": {"depth": "RC=3.."}}. They take the place of the
    grammar's own conditions, and nothing that meets them goes into the three parts. `negatives` adds a near miss for
    each sentence, as `negative_examples` makes them with `edits` and `kinds`.

    >>> list(scfgkit.split(scfgkit.load("oz"), "corpus", 20, unique=True)["parts"])
    ['train', 'validation', 'test']
    """
    editing = Editing.checked(edits, kinds) if negatives else None
    design = designed(n, seed, shares, hold_out, held_out_size, unique, editing, format)
    return write_split(build_of(grammar), design, folder)


def designed(
    n: int,
    seed: int,
    shares: Iterable[float],
    hold_out: HeldOut | None,
    held_out_size: int | None,
    unique: bool,
    negatives: Editing | None,
    form: str,
) -> SplitDesign:
    if form not in tuple(EXTENSIONS):
        raise ScfgError(f"a split has no format `{form}`; {choices_hint(str(form), EXTENSIONS, 'formats')}")
    if negatives and form == "text":
        raise ScfgError("plain text has no place for the labels of negative examples; use the format jsonl")
    return SplitDesign(
        whole_number("n", n, 1),
        whole_number("seed", seed, most=float("inf")),
        read_shares(shares),
        read_held_out(hold_out),
        None if held_out_size is None else whole_number("held_out_size", held_out_size, 1),
        bool(unique),
        negatives,
        form,
    )


def write_split(
    build: Build,
    design: SplitDesign,
    folder: FilePath,
    encoding: str = "utf-8",
    advance: Callable[[int], None] = lambda _: None,
) -> dict[str, Any]:
    """No file is put in place until all are complete. `encoding` is that of the grammar, for the manifest."""
    check_type("folder", folder, str | os.PathLike, "a path")
    path, names = Path(folder), {name: file_name(design, name) for name in design.sizes}
    earlier = digests_written(path)
    outdated = _make_way(path, [*names.values(), CARD], earlier)
    if build.conditions != in_order(build.conditions):
        build = build.unconditioned().under(in_order(build.conditions))
    splitter = Splitter(build, design)
    digests = {file: hashlib.sha256() for file in [*names.values(), CARD]}
    words: Counter[str] = Counter()
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise ScfgError(f"cannot make the folder {path}: {error.strerror}") from None
    with written_together(), ExitStack() as stack:
        files = {file: stack.enter_context(atomic_write(path / file, binary=True)) for file in [MANIFEST, *digests]}

        def write(file: str, text: str) -> None:
            files[file].write(data := text.encode())
            digests[file].update(data)

        write(CARD, card(design, splitter.columns, bool(build.any_engine.cut)))
        for name, sentence, records in splitter.records():
            for record in records:
                write(names[name], f"{record['sentence'] if design.form == 'text' else _as_json(record)}\n")
            words[name] += len(build.any_engine.printed(sentence))
            advance(1)
        figures = {name: {"sentences": size, "mean_length": words[name] / size} for name, size in design.sizes.items()}
        hexes = {file: digest.hexdigest() for file, digest in digests.items()}
        written = manifest(build, design, command_line(build, design, encoding), figures, hexes)
        files[MANIFEST].write(f"{json.dumps(written, indent=2)}\n".encode())
        # Complete first, and so renamed first: it tells a rerun which files are ours if we are killed among the rest.
        with atomic_write(path / UNFINISHED) as journal:
            json.dump({"format_version": FORMAT_VERSION, "sha256": [*earlier, *hexes.items()]}, journal)
    for file in [*outdated, path / UNFINISHED]:
        file.unlink()
    for draft in path.glob(".*.part"):  # of a killed split with other parts
        clear_dead_drafts(path / draft.name[1:].rsplit(".", 2)[0])
    if design.form == "text":
        warn_of_unmarked_cuts(build)
    if unevenness := splitter.unevenness():
        means = ", ".join(f"{figures[part]['mean_length']:.3g} in `{part}`" for part in PARTS if part in figures)
        logging.getLogger("scfgkit").warning(f"warning: {unevenness}. The mean length is {means}")
    return written


def _make_way(folder: Path, names: list[str], earlier: list[tuple[str, str]]) -> list[Path]:
    """The files of an earlier split that this one does not replace. Only what is as that one left it may be lost."""
    if folder.exists() and not folder.is_dir():
        raise ScfgError(f"{folder} is a file, but a split is a folder of files; choose another name")
    for name in [*names, MANIFEST]:
        will_write(folder / name)
    outdated = [file for file in folder.glob("*") if file.name in dict(earlier) and file.name not in names]
    for file in outdated:
        will_write(file)
    for file in [*outdated, *(folder / name for name in names)]:
        if file.exists() and not (file.is_file() and (file.name, digest_of(file)) in earlier):
            is_known = file.name in dict(earlier)
            what = "has changed since the split was made" if is_known else "is no part of an earlier split"
            raise ScfgError(f"{file} {what}, and would be lost; move it, or choose another folder")
    return outdated
