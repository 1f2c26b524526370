"""Finding the grammars that ship with the package."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel carries them inside the package; a checkout has them beside it.
FOLDER = _PACKAGE / "grammars" if (_PACKAGE / "grammars").is_dir() else _PACKAGE.parent / "grammars"


def bundled_grammars() -> dict[str, Path]:
    """The name of each, which `load` takes, with its file.

    >>> bundled_grammars()["rohde-plaut/e"].name
    'e.grammar'
    """
    paths = {path.relative_to(FOLDER).with_suffix("").as_posix(): path for path in FOLDER.rglob("*.grammar")}
    return dict(sorted(paths.items()))


def find_bundled(name: str) -> Path | None:
    return bundled_grammars().get(name.removesuffix(".grammar"))
