"""What the page shows in and around the text: colours, problems, and the controls."""

import json
from pathlib import Path
from typing import Any

from scfgkit.authoring.analysis import Analysis
from scfgkit.authoring.positions import utf16_span
from scfgkit.plumbing.errors import Diagnostic

_PROBLEMS = 100
_HIGHLIGHTS = 50_000


def marks(analysis: Analysis, question: dict[str, Any]) -> dict[str, Any]:
    lines = question["text"].split("\n")

    def span(line: int, column: int, width: int) -> list[int]:
        line = min(line, len(lines))
        return [line, *utf16_span(lines[line - 1], column, width)]

    def problem(diagnostic: Diagnostic) -> dict[str, Any]:
        place, here = diagnostic.place, analysis.place_here(diagnostic)
        return {
            "where": f"{'line' if place.file == analysis.file else Path(place.file).name} {place.line}",
            "span": span(here.line, here.column, here.width),
            "severity": diagnostic.severity,
            "text": "; ".join(filter(None, [diagnostic.message, diagnostic.hint])),
            "mends": [
                {"span": span(at.line, at.column, at.width), "text": text}
                for at, text in diagnostic.replacements
                if at.file == analysis.file
            ],
        }

    controls = [_control(name, value) for name, value in analysis.params.items()]
    controls += [{"name": name, "kind": "constraint"} for name in analysis.constraints]
    return {
        "tokens": [[*span(*where), kind] for *where, kind in analysis.highlights[:_HIGHLIGHTS]],
        "problems": list(map(problem, analysis.diagnostics[:_PROBLEMS])) if question["text"].strip() else [],
        "controls": controls,
    }


def _control(name: str, value: object) -> dict[str, str]:
    is_share = isinstance(value, float) and 0 <= value <= 1
    kind = "truth" if isinstance(value, bool) else "share" if is_share else "text"
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
    return {"name": name, "kind": kind, "value": text}
