"""A study's folder. A run is finished exactly when its file is there, since each file appears whole or not at all."""

import json
import re
from pathlib import Path
from typing import Any

from scfgkit.plumbing.errors import ScfgError, listing
from scfgkit.plumbing.files import atomic_write
from srn.study.plan import Run, digest
from srn.study.running import Outcome, Record

FORMAT_VERSION = 1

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


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def write(self, name: str, content: str | bytes) -> None:
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(self.path / name, binary=isinstance(content, bytes)) as file:
            file.write(content)

    def check(self, identity: dict[str, Any]) -> None:
        """Make sure that the folder is new, or holds the study that `identity` describes."""
        record, elsewhere = self.path / _RECORD, "choose another folder with -o"
        if not record.exists():
            # A hidden file may be a file manager's, or the draft of a first attempt that was killed.
            if self.path.exists() and any(not entry.name.startswith(".") for entry in self.path.iterdir()):
                raise ScfgError(f"{self.path} is not empty and holds no study; {elsewhere}")
            return
        held = _read_json(record, elsewhere)
        if type(held.get("format")) is int and held["format"] > FORMAT_VERSION:
            raise ScfgError(
                f"{self.path} is a study folder of format {held['format']}, and this release reads up to "
                f"{FORMAT_VERSION}; upgrade scfgkit"
            )
        if not isinstance(held.get("study"), dict):
            raise ScfgError(f"{record} is not the record of a study; {elsewhere}")
        if changed := _differences(held["study"], json.loads(json.dumps(identity))):
            raise ScfgError(f"{self.path} holds a different study: it differs in {listing(changed, 3)}; {elsewhere}")

    def claim(self, identity: dict[str, Any], versions: dict[str, str], files: dict[str, str]) -> None:
        """Mark the folder as that study's, and put `files` in it."""
        self.check(identity)
        if not (self.path / _RECORD).exists():
            contents = {"format": FORMAT_VERSION, "versions": versions, "study": identity}
            self.write(_RECORD, json.dumps(contents, ensure_ascii=False, indent=1) + "\n")
        for name, text in files.items():
            self.write(name, text)

    def keep(self, outcome: Outcome) -> None:
        name = file_name(*outcome.run)
        if outcome.model is not None:
            self.write(f"models/{name}.npz", outcome.model)
        self.write(f"runs/{name}.json", json.dumps(outcome.record) + "\n")

    def finished(self) -> dict[Run, Record]:
        runs, remedy = {}, "delete it to repeat that run"
        for path in sorted(self.path.glob("runs/[!.]*.json")):
            record = _read_json(path, remedy)
            if not record.keys() >= _RUN_KEYS:
                raise ScfgError(f"{path} is damaged; {remedy}")
            runs[Run(*(record[field] for field in Run._fields))] = record
        return runs
