"""A study's folder. A run is finished exactly when its file is there, since each file appears whole or not at all."""

import csv
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

from scfgkit import ResultTable, ScfgError
from scfgkit.plumbing.errors import listing
from scfgkit.plumbing.files import atomic_write, written_together
from scfgkit.plumbing.ledger import will_write
from scfgkit.plumbing.text import NUMBER, spreadsheet_cell
from srn.study.identity import IDENTITY_VERSION, digest
from srn.study.plan import Run, StimulusPlan, Study
from srn.study.running import Outcome, Record
from srn.study.stimulus_sets import StimulusSet

FORMAT_VERSION = 2
STUDY_FILE = "study.toml"
TABLES = ("results", "curves", "positions", "lengths", "blame", "twins", "stimuli", "formulas")

_RECORD = "record.json"
_RUN_KEYS = {*Run._fields, "seed", "curve", "tests", "shown"}


def file_name(*parts: object) -> str:
    """A name that any file system takes, and that differs for different parts even where case is ignored."""
    return (
        "_".join(re.sub(r"[^A-Za-z0-9]+", "-", str(part)).strip("-")[:30] for part in parts) + f"_{digest(parts)[:8]}"
    )


def _read_json(path: Path, remedy: str) -> dict[str, Any]:
    try:
        value = json.loads(path.read_bytes())
    except ValueError:
        value = None
    if not isinstance(value, dict):
        raise ScfgError(f"{path} is damaged; {remedy}")
    return value


def _differences(old: Any, new: Any, trail: str = "") -> list[str]:
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return [] if old == new else [trail]
    return [
        found
        for key in old | new
        for found in _differences(old.get(key), new.get(key), f"{trail}.{key}" if trail else key)
    ]


def _deciding(study: dict[str, Any]) -> dict[str, Any]:
    """Without `save_models`, which a record holds, but which changes no result."""
    conditions = study.get("conditions") or {}
    return study | {"conditions": {name: plan | {"save_models": None} for name, plan in conditions.items()}}


def _unstamped(rules: bytes) -> list[bytes]:
    return [line for line in rules.splitlines() if not line.startswith(b"#")]


def _cell(value: object) -> object:
    """A negative number that the stimuli carry as text is no formula, and a regression needs it as it is."""
    return spreadsheet_cell(value) if type(value) is str and not NUMBER.fullmatch(value) else value


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def write(self, name: str, content: str | bytes) -> None:
        self._write(self.path / name, content)

    def _write(self, path: Path, content: str | bytes) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(path, binary=isinstance(content, bytes)) as file:
            file.write(content)

    def write_table(self, name: str, pieces: Iterable[ResultTable]) -> None:
        """With every digit of each number. The pieces have the same columns."""
        with atomic_write(self.path / name) as file:
            writer = csv.writer(file, lineterminator="\n")
            for number, piece in enumerate(pieces):
                rows = chain(([list(piece)] if number == 0 else []), zip(*piece.values(), strict=True))
                writer.writerows(map(_cell, row) for row in rows)

    def guard_inputs(self) -> None:
        """Refuse a study that reads a file which its report would replace."""
        for name in ("report.md", *(f"{table}.csv" for table in TABLES)):
            will_write(self.path / name)

    def _record(self, remedy: str) -> dict[str, Any]:
        """The folder's record, as the present format would have it."""
        path = self.path / _RECORD
        record = _read_json(path, remedy)
        for key, latest in {"format": FORMAT_VERSION, "identity": IDENTITY_VERSION}.items():
            if type(record.get(key)) is int and record[key] > latest:
                raise ScfgError(
                    f"{self.path} is a study folder of {key} {record[key]}, and this release reads up to {latest}; "
                    "upgrade scfgkit"
                )
        if not isinstance(record.get("study"), dict):
            raise ScfgError(f"{path} is not the record of a study; {remedy}")
        if record.get("format") == 1:
            # It had no title and no files of sentences, and counted the release as part of the study.
            record["study"].pop("scfgkit", None)
            record["study"]["test_sets"] = {}
        return {"title": self.path.absolute().name} | record

    def title(self) -> str:
        """Of the study that the folder must hold."""
        if not (self.path / _RECORD).is_file():
            raise ScfgError(f"{self.path} is not the folder of a study: it has no {_RECORD}")
        return str(self._record("run the study again in another folder")["title"])

    def check_design(self, design: dict[str, Any]) -> None:
        """Make sure that the folder's own study file has changed in nothing that decides the results."""
        held = self._record("run the study again in another folder")["study"]
        if changed := _differences(_deciding({key: held.get(key) for key in design}), _deciding(design)):
            raise ScfgError(
                f"{self.path / STUDY_FILE} no longer describes the folder's runs: it differs in {listing(changed, 3)}"
            )

    def check(self, identity: dict[str, Any], copies: Mapping[str, str]) -> None:
        """Make sure that the folder is new, or holds the study that `identity` describes and `copies` belong to."""
        elsewhere = "choose another folder with -o"
        if not (self.path / _RECORD).exists():
            # A hidden file may be a file manager's, or the draft of a first attempt that was killed.
            if self.path.exists() and any(not entry.name.startswith(".") for entry in self.path.iterdir()):
                raise ScfgError(f"{self.path} is not empty and holds no study; {elsewhere}")
            return
        held = self._record(elsewhere)["study"]
        # Another release may put another stamp on the same rules.
        for name, grammar in identity["grammars"].items():
            old, new = held.get("grammars", {}).get(name, {}), grammar["rules"]
            can_compare = (
                new.endswith(".grammar") and old.get("rules", new) != new and (self.path / old["rules"]).is_file()
            )
            if can_compare and _unstamped((self.path / old["rules"]).read_bytes()) == _unstamped(copies[new].encode()):
                old["rules"] = new
        if changed := _differences(_deciding(held), _deciding(identity)):
            raise ScfgError(f"{self.path} holds a different study: it differs in {listing(changed, 3)}; {elsewhere}")

    def claim(self, study: Study, identity: dict[str, Any], versions: dict[str, str], copies: dict[str, str]) -> None:
        """Mark the folder as that study's, and put its text and the `copies` of its sources in it."""
        self.check(identity, copies)
        # The record goes first, since a folder with other files and no record is refused.
        if not (self.path / _RECORD).exists():
            stamps = {"format": FORMAT_VERSION, "identity": IDENTITY_VERSION}
            contents = stamps | {"title": study.title, "versions": versions, "study": identity}
            self.write(_RECORD, json.dumps(contents, ensure_ascii=False, indent=1) + "\n")
        for name, text in copies.items():
            self.write(name, text)
        own = self.path / STUDY_FILE
        if not (own.exists() and own.samefile(study.path)):
            self.write(STUDY_FILE, study.text)

    def model_path(self, run: Run, epoch: int | None = None) -> Path:
        """Of the finished model, or of that after an earlier epoch."""
        return self.path / "models" / (file_name(*run) + (".npz" if epoch is None else f"/{epoch}.npz"))

    def scores_path(self, run: Run, record: Record, key: str) -> Path:
        """The name holds the run's results too, so that a run which is done again cannot keep another's scores."""
        results = [test["divergence"] for test in record["tests"].values()]
        return self.path / f"stimuli/scores/{file_name(*run)}_{digest([key, results])[:16]}.npz"

    def reported_epochs(self) -> Callable[[Run, str], set[int]]:
        """Those that stimuli.csv has now, for a run and the name of some stimuli."""
        epochs: dict[tuple[str, ...], set[int]] = defaultdict(set)
        if (path := self.path / "stimuli.csv").is_file():
            with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
                for row in csv.DictReader(file):
                    if (row.get("epoch") or "").isdecimal():
                        epochs[tuple(row.get(key, "") for key in (*Run._fields, "stimuli"))].add(int(row["epoch"]))
        return lambda run, name: epochs[tuple(str(_cell(cell)) for cell in (*run, name))]

    def store_scores(self, run: Run, record: Record, scores: Mapping[str, bytes]) -> None:
        for key, content in scores.items():
            self._write(self.scores_path(run, record, key), content)

    def store_run(self, outcome: Outcome) -> None:
        run, last = outcome.run, max(outcome.models, default=None)
        # These may be too many to hold open together.
        for epoch in outcome.models.keys() - {last}:
            self._write(self.model_path(run, epoch), outcome.models[epoch])
        with written_together():
            if last is not None:
                self._write(self.model_path(run), outcome.models[last])
            self.store_scores(run, outcome.record, outcome.scores)
            self.write(f"runs/{file_name(*run)}.json", json.dumps(outcome.record) + "\n")

    def _stimuli_path(self, plan: StimulusPlan) -> Path:
        return self.path / f"stimuli/{digest([plan.condition, plan.source])[:16]}.json"

    def store_stimuli(self, plan: StimulusPlan, stimuli: StimulusSet) -> None:
        self._write(self._stimuli_path(plan), stimuli.to_json())

    def stimuli(self, plan: StimulusPlan) -> StimulusSet:
        if not (path := self._stimuli_path(plan)).is_file():
            raise ScfgError(f"{self.path} has not yet got the stimuli `{plan.name}`; `srn study` reads and scores them")
        return StimulusSet.from_json(path.read_bytes(), path)

    def finished(self) -> dict[Run, Record]:
        runs, remedy = {}, "delete it to repeat that run"
        for path in sorted(self.path.glob("runs/[!.]*.json")):
            record = _read_json(path, remedy)
            if not record.keys() >= _RUN_KEYS:
                raise ScfgError(f"{path} is damaged; {remedy}")
            runs[Run(*(record[field] for field in Run._fields))] = record
        return runs
