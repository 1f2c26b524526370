"""The folder that the page may read and write, and the grammars that it can start from."""

import hashlib
import re
from pathlib import Path
from typing import Any

from scfgkit.language.bundled import FOLDER, bundled_grammars, find_bundled
from scfgkit.plumbing.errors import ScfgError
from scfgkit.plumbing.files import atomic_write, read_text

_NAME = re.compile(r"[^/\\\x00-\x1f\ud800-\udfff]{1,200}\.grammar")


class ChangedOnDisk(ScfgError):
    """Saving would replace text that the page has not seen."""


def _starter(path: Path) -> dict[str, str]:
    """A bundled grammar, with its includes renamed so that they are found from any folder."""

    def by_name(include: re.Match[str]) -> str:
        included = (path.parent / include[1]).relative_to(FOLDER)
        return f'include "{included.with_suffix("").as_posix()}"'

    return {
        "name": path.name,
        "text": re.sub(r'^include "(.*\.grammar)"', by_name, read_text(path), flags=re.MULTILINE),
    }


def _digest(path: Path) -> str | None:
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.exists() else None


class GrammarFolder:
    """`opened` is a .grammar file, which need not exist yet, or the name of a bundled grammar, or None."""

    def __init__(self, opened: str | None) -> None:
        self._opened = opened
        self._bundled = find_bundled(opened) if opened and not Path(opened).is_file() else None
        path = Path(self._bundled.name if self._bundled else opened or "untitled.grammar").resolve()
        if path.suffix != ".grammar":
            raise ScfgError(
                f"{opened} is neither a .grammar file nor a bundled grammar; "
                "`scfg list` names those, and `scfg compile -o NEW.grammar` converts other formats"
            )
        if not path.parent.is_dir():
            raise ScfgError(f"there is no folder {path.parent}")
        self.folder, self._name = path.parent, path.name
        self.opening()

    def path(self, name: str) -> Path:
        if not _NAME.fullmatch(name):
            raise ScfgError("the name must end in .grammar, and have no folder in it")
        if not (self.folder / name).resolve().is_relative_to(self.folder):
            raise ScfgError(f"{name} is a link to a file outside {self.folder}")
        return self.folder / name

    def opening(self) -> dict[str, Any]:
        """What the page starts with. `digest` stands for the file's bytes, and is None if the text is not from it."""
        file: dict[str, Any] = {"name": self._name, "text": "", "digest": None}
        if self._bundled:
            file |= _starter(self._bundled)
        elif self._opened:
            file = self.read(self._name)
        starters = {name: _starter(path) for name, path in bundled_grammars().items()}
        is_named = bool(self._opened)
        return {
            "file": file,
            "folder": str(self.folder),
            "isNamed": is_named,
            "starters": starters,
            "names": self.names(),
        }

    def names(self) -> list[str]:
        paths = (path for path in self.folder.glob("*.grammar") if path.is_file())
        return sorted(path.name for path in paths if _NAME.fullmatch(path.name))

    def read(self, name: str) -> dict[str, Any]:
        path = self.path(name)
        # The digest comes first, so that a change between the two reads counts as unseen.
        digest = _digest(path)
        return {"name": name, "digest": digest, "text": read_text(path) if digest else ""}

    def save(self, name: str, text: str, digest: str | None, overwrite: bool) -> dict[str, Any]:
        path = self.path(name)
        if not overwrite and _digest(path) not in (None, digest):
            raise ChangedOnDisk(
                f"{name} has changed on disk since you opened it." if digest else f"{name} already exists."
            )
        if path.exists() and b"\r\n" in path.read_bytes():
            text = text.replace("\n", "\r\n")
        with atomic_write(path) as file:
            file.write(text)
        return {"digest": hashlib.sha256(text.encode()).hexdigest()}
