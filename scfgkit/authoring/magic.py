"""`%%grammar NAME` compiles the cell, and keeps the grammar under that name."""

import keyword
import sys
from typing import Any

from scfgkit.grammar.grammar import Grammar
from scfgkit.grammar.loading import loads
from scfgkit.plumbing.errors import ScfgError


def register(shell: Any) -> None:
    from IPython.core.error import UsageError

    def grammar(line: str, cell: str) -> Grammar:
        """%%grammar NAME: compile the cell as a .grammar file, and call it NAME."""
        name = line.strip()
        if not name.isidentifier() or keyword.iskeyword(name):
            raise UsageError("name the grammar, as in `%%grammar pets`")
        try:
            # The first line is the magic's, so that line numbers are the cell's.
            compiled = loads(f"\n{cell}", path=name, warn=False)
        except ScfgError as error:
            # Later cells must not go on with an earlier grammar, as if it were this one.
            if isinstance(shell.user_ns.get(name), Grammar):
                del shell.user_ns[name]
            raise UsageError(f"`{name}` does not load\n{error}") from None
        for warning in compiled.warnings:
            print(warning, file=sys.stderr)
        shell.user_ns[name] = compiled
        return compiled

    shell.register_magic_function(grammar, "cell", "grammar")
