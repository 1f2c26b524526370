"""Whether the files in a split's folder are those that the split wrote."""

import hashlib
import json
import logging
import os
from contextlib import suppress
from pathlib import Path

from scfgkit.plumbing.errors import ScfgError, listing
from scfgkit.plumbing.files import FilePath

FORMAT = "scfgkit split"
FORMAT_VERSION = 1
MANIFEST, CARD = "manifest.json", "README.md"
# Stands only while files are renamed, with the names and digests of the old ones and the new.
UNFINISHED = ".unfinished-split.json"


def check_split(path: FilePath) -> None:
    """For a file that is about to be read. Parts of different splits may share sentences."""
    folder, name = Path(path).parent, Path(path).name
    try:
        written = dict(digests_written(folder))
    except (ScfgError, OSError):  # another program's manifest
        if os.path.exists(folder / UNFINISHED):
            raise
        return
    if name not in written:
        return
    if (folder / UNFINISHED).exists():
        raise ScfgError(f"the split in {folder} was stopped half-way, so its parts may overlap; run `scfg split` again")
    parts = [folder / part for part in written if part != CARD and Path(part).name == part]
    if changed := [part.name for part in parts if part.is_file() and digest_of(part) != written[part.name]]:
        logging.getLogger("scfgkit").warning(
            f"warning: {folder / MANIFEST} does not describe {listing(changed)}, which may have been edited or be "
            "from another split; the parts may now overlap"
        )


def digests_written(folder: Path) -> list[tuple[str, str]]:
    """The names and digests of the files that splits, finished or not, have put in the folder."""
    written = []
    with suppress(OSError, ValueError, TypeError, KeyError, RecursionError):
        journal = json.loads((folder / UNFINISHED).read_bytes())
        if journal["format_version"] > FORMAT_VERSION:
            raise ScfgError(f"{folder / UNFINISHED} is from a newer scfgkit, whose split was stopped half-way; upgrade")
        written = [(str(name), digest) for name, digest in journal["sha256"]]
    if not (path := folder / MANIFEST).exists():
        return written
    try:
        earlier = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError):
        earlier = None
    if not (isinstance(earlier, dict) and earlier.get("format") == FORMAT):
        raise ScfgError(f"{path} is not the manifest of a split, and would be lost; choose another folder")
    if earlier.get("format_version") != FORMAT_VERSION or not isinstance(earlier.get("sha256"), dict):
        raise ScfgError(f"{path} is from a newer scfgkit, or was changed; upgrade, or choose another folder")
    return [*written, *earlier["sha256"].items()]


def digest_of(path: Path) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
