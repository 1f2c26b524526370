"""Finding a user's own code by the name `package.module:Name`. Only a name that the user gave is ever imported."""

import os
import pkgutil
import re
import sys

from scfgkit.plumbing.errors import ScfgError
from scfgkit.plumbing.ledger import will_read


def names_code(name: object) -> bool:
    """Whether it has the form `package.module:Name`, and is no file."""
    return isinstance(name, str) and bool(re.fullmatch(r"\w[\w.]*:\w[\w.]*", name)) and not os.path.exists(name)


def search_also(folder: str | os.PathLike[str]) -> None:
    """It comes last, so that no file there can take the place of an installed module."""
    if (path := os.path.abspath(folder)) not in sys.path:
        sys.path.append(path)


def imported(name: str, kind: str, installed_at: str | None = None) -> object:
    """From an installed module or, unless it is `installed_at` some place, one in the working folder."""
    if not installed_at:
        search_also(os.curdir)
    module = (installed_at or name).partition(":")[0]
    try:
        found = pkgutil.resolve_name(installed_at or name)
    except (ImportError, AttributeError, ValueError) as error:
        if isinstance(error, ImportError) and error.name == "torch":
            raise ScfgError(f"the {kind} `{name}` needs PyTorch: install scfgkit with its extra `torch`") from None
        hint = "; name the module, without `.py`" if module.endswith(".py") else ""
        if os.path.exists(f"{module}.py") and module in sys.modules and not _is_here(module):
            hint = f"; Python has another module `{module}`, so rename {module}.py"
        raise ScfgError(f"cannot load the {kind} `{name}`: {error}{hint}") from None
    for each in (module, getattr(found, "__module__", "")):
        if file := getattr(sys.modules.get(each), "__file__", None):
            will_read(file)
    return found


def _is_here(module: str) -> bool:
    return os.path.realpath(getattr(sys.modules[module], "__file__", None) or "") == os.path.realpath(f"{module}.py")
