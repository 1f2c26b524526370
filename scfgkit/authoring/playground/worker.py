"""A process that reads a question on each line, and answers with a JSON line for each panel and then a blank one."""

import gc
import json
import logging
import sys
from collections.abc import Callable, Collection
from functools import cache, lru_cache, partial
from importlib import import_module
from pathlib import Path
from typing import Any

from scfgkit.authoring.analysis import Analysis, analyse
from scfgkit.authoring.playground import downloads, panels
from scfgkit.authoring.playground.marks import marks
from scfgkit.authoring.playground.panels import Answer, OpenGrammar
from scfgkit.language.syntax import read_setting
from scfgkit.plumbing.errors import Diagnostic, Place, ScfgError
from scfgkit.plumbing.jit import compile_behind

_WARM_UP = {
    "path": "rehearsal.grammar",
    "text": 'constraint any(x) = true\nS -> "" | {x} S for x in ["a", "b"] where any(x)',
    "params": {},
    "relax": [],
    "revision": "",
    "panels": {"analysis": {}, "samples": {"seed": 0}, "sentence": {"words": "a"}, "figures": {}},
}


def _analysed(given: dict[str, Any], without: Collection[str] = ()) -> Analysis:
    """Under all the controls but those `without`."""
    path = Path(given["path"])
    params = {name: read_setting(text) for name, text in given["params"].items() if name not in without}
    relax = [name for name in given["relax"] if name not in without]
    read = partial(analyse, given["text"], path=path, folder=path.parent, compile=False)
    analysis = read(params=params, relax=relax)
    # The page remembers settings for names that have been typed away, as they may come back.
    kept = {name: value for name, value in params.items() if name in analysis.params}
    relaxed = [name for name in relax if name in analysis.constraints]
    return analysis if (kept, relaxed) == (params, relax) else read(params=kept, relax=relaxed)


@lru_cache(maxsize=1)
def _read(grammar_in_json: str) -> Analysis:
    return _analysed(json.loads(grammar_in_json))


@lru_cache(maxsize=1)
def _compiled(grammar_in_json: str) -> Analysis:
    return _read(grammar_in_json).compiled()


def _blamed_on_controls(analysis: Analysis, given: dict[str, Any]) -> dict[Diagnostic, list[str]]:
    """The errors that the text alone does not have, each with the controls that it goes away without."""
    changed = [name for name in given["params"] if name in analysis.params]
    changed += [name for name in given["relax"] if name in analysis.constraints]
    if not (changed and analysis.has_errors):
        return {}

    @cache
    def places(*without: str) -> set[Place]:
        found = _analysed(given, without).compiled().diagnostics
        return {each.place for each in found if each.severity == "error"}

    return {
        error: [name for name in changed if error.place not in places(name)] or changed
        for error in analysis.diagnostics
        if error.severity == "error" and error.place not in places(*changed)
    }


def answer(question: dict[str, Any], send: Callable[[dict[str, Any]], object]) -> None:
    """Quickest first. A grammar with an error gets no more than its analysis."""
    wanted = question["panels"]
    # The page's `revision` changes whenever a file on disk may have.
    grammar_in_json = json.dumps(question | {"panels": None})

    def send_marks(analysis: Analysis, is_partial: bool) -> None:
        found = marks(analysis, question["text"], _blamed_on_controls(analysis, question))
        send({"panel": "analysis", "answer": found, "isPartial": is_partial})

    def report(done: int, total: int) -> None:
        send({"panel": "file", "progress": {"done": done, "total": total}})

    if "analysis" in wanted and not _read(grammar_in_json).has_errors:
        send_marks(_read(grammar_in_json), is_partial=True)
    analysis = _compiled(grammar_in_json)
    if "analysis" in wanted:
        send_marks(analysis, is_partial=False)
    if analysis.grammar is None:
        return
    options = [f"--set={name}={text}" for name, text in question["params"].items() if name in analysis.params]
    options += [f"--relax={name}" for name in question["relax"] if name in analysis.constraints]
    opened = OpenGrammar(analysis.grammar, Path(question["path"]).name, options)
    answerers: dict[str, Callable[..., Answer]] = {
        "samples": panels.samples,
        "sentence": panels.sentence,
        "download": downloads.choices,
        "file": partial(downloads.file, report),
        "figures": panels.figures,
    }
    for name in filter(wanted.__contains__, answerers):
        try:
            shown, command = answerers[name](opened, **wanted[name])
            send({"panel": name, "answer": shown, "command": command})
        except ScfgError as error:
            send({"panel": name, "error": opened.worded(error)})


def main() -> None:
    logging.getLogger("scfgkit").disabled = True
    compile_behind()
    # All that questions need is loaded while the browser is still starting, and not at some later keystroke.
    import_module("scfgkit.plumbing.machine_code")
    answer(_WARM_UP, json.dumps)
    gc.freeze()  # or each full collection walks all that was imported
    for line in sys.stdin.buffer:
        answer(json.loads(line), lambda reply: print(json.dumps(reply, allow_nan=False), flush=True))
        print(flush=True)


if __name__ == "__main__":
    main()
