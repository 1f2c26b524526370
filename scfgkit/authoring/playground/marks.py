"""What the page shows in and around the text: colours, problems, the controls and the includes."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from scfgkit.authoring.analysis import Analysis
from scfgkit.authoring.playground.wording import for_the_page
from scfgkit.authoring.positions import utf16_span
from scfgkit.language.bundled import bundled_grammars
from scfgkit.plumbing.errors import Diagnostic

_PROBLEMS = 100
_HIGHLIGHTS = 50_000


def marks(analysis: Analysis, text: str, blamed: Mapping[Diagnostic, list[str]]) -> dict[str, Any]:
    """`blamed` has the errors that are not the text's own, each with the controls that cause it."""
    lines = text.split("\n")

    def span(line: int, column: int, width: int) -> list[int]:
        line = min(line, len(lines))
        return [line, *utf16_span(lines[line - 1], column, width)]

    def problem(diagnostic: Diagnostic) -> dict[str, Any]:
        place, here = diagnostic.place, analysis.place_here(diagnostic)
        # A hint is about the text, which is not at fault if a control is.
        hint, fixes = ("", ()) if diagnostic in blamed else (diagnostic.hint, diagnostic.replacements)
        return {
            "where": f"{'line' if place.file == analysis.file else Path(place.file).name} {place.line}",
            "span": span(here.line, here.column, here.width),
            "severity": diagnostic.severity,
            "text": for_the_page("; ".join(filter(None, [diagnostic.message, hint]))),
            "fixes": [
                {"span": span(at.line, at.column, at.width), "text": new}
                for at, new in fixes
                if at.file == analysis.file
            ],
            "controls": blamed.get(diagnostic, []),
        }

    # One wrong value may fail at each of its uses.
    first_errors = {tuple(names): error for error, names in reversed(list(blamed.items()))}
    shown = [each for each in analysis.diagnostics if each not in blamed or each in first_errors.values()]
    controls = [_control(name, value) for name, value in analysis.params.items()]
    controls += [{"name": name, "kind": "constraint"} for name in analysis.constraints]
    return {
        "tokens": [[*span(*where), kind] for *where, kind in analysis.highlights[:_HIGHLIGHTS]],
        "problems": list(map(problem, shown[:_PROBLEMS])) if text.strip() else [],
        "controls": controls,
        "includes": _includes(analysis),
    }


def _control(name: str, value: object) -> dict[str, str]:
    is_share = isinstance(value, float) and 0 <= value <= 1
    kind = "truth" if isinstance(value, bool) else "share" if is_share else "text"
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
    return {"name": name, "kind": kind, "value": text}


def _includes(analysis: Analysis) -> list[dict[str, Any]]:
    """Those that the page can open: the ones beside the text, and bundled ones."""
    paths = [Path(file) for file in analysis.files if file.endswith(".grammar")]
    folder = Path(analysis.file).parent
    bundled = {path: name for name, path in bundled_grammars().items()} if paths else {}
    return [
        {"name": path.name if path.parent == folder else bundled[path], "isBundled": path.parent != folder}
        for path in paths
        if path.parent == folder or path in bundled
    ]
