"""A process that reads a question on each line, and answers with a JSON line for each panel and then a blank one."""

import gc
import json
import logging
import sys
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from importlib import import_module
from pathlib import Path
from typing import Any

from scfgkit.authoring.analysis import Analysis, analyse
from scfgkit.authoring.playground import downloads, panels
from scfgkit.authoring.playground.marks import marks
from scfgkit.authoring.playground.panels import Answer, Subject
from scfgkit.language.syntax import read_setting
from scfgkit.plumbing.errors import ScfgError
from scfgkit.plumbing.jit import compile_behind

_PANELS: dict[str, Callable[..., Answer]] = {
    "samples": panels.samples,
    "sentence": panels.sentence,
    "download": downloads.choices,
    "file": downloads.file,
    "figures": panels.figures,
}
_REHEARSAL = {
    "path": "rehearsal.grammar",
    "text": 'constraint any(x) = true\nS -> "" | {x} S for x in ["a", "b"] where any(x)',
    "params": {},
    "relax": [],
    "revision": "",
    "panels": {"analysis": {}, "samples": {"seed": 0}, "sentence": {"words": "a"}, "figures": {}},
}


@lru_cache(maxsize=1)
def _read(grammar_in_json: str) -> Analysis:
    given = json.loads(grammar_in_json)
    path, params = Path(given["path"]), {name: read_setting(text) for name, text in given["params"].items()}
    read = partial(analyse, given["text"], path=path, folder=path.parent, compile=False)
    analysis = read(params=params, relax=given["relax"])
    # The page remembers settings for names that have been typed away, as they may come back.
    kept = {name: value for name, value in params.items() if name in analysis.params}
    relax = [name for name in given["relax"] if name in analysis.constraints]
    return analysis if (kept, relax) == (params, given["relax"]) else read(params=kept, relax=relax)


@lru_cache(maxsize=1)
def _compiled(grammar_in_json: str) -> Analysis:
    return _read(grammar_in_json).compiled()


def replies(question: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Quickest first. A grammar with an error gets no more than its analysis."""
    wanted = question["panels"]
    # The page's `revision` changes whenever a file on disk may have.
    grammar_in_json = json.dumps(question | {"panels": None})
    if "analysis" in wanted:
        yield {"panel": "analysis", "answer": marks(_read(grammar_in_json), question), "isPartial": True}
    analysis = _compiled(grammar_in_json)
    if "analysis" in wanted:
        yield {"panel": "analysis", "answer": marks(analysis, question)}
    if analysis.grammar is None:
        return
    options = [f"--set={name}={text}" for name, text in question["params"].items() if name in analysis.params]
    options += [f"--relax={name}" for name in question["relax"] if name in analysis.constraints]
    subject = Subject(analysis.grammar, Path(question["path"]).name, options)
    for name in filter(wanted.__contains__, _PANELS):
        try:
            answer, command = _PANELS[name](subject, **wanted[name])
            yield {"panel": name, "answer": answer, "command": command}
        except ScfgError as error:
            yield {"panel": name, "error": str(error)}


def main() -> None:
    logging.getLogger("scfgkit").disabled = True
    compile_behind()
    # All that questions need is loaded while the browser is still starting, and not at some later keystroke.
    import_module("scfgkit.plumbing.numba_bridge")
    list(replies(_REHEARSAL))
    gc.freeze()  # or each full collection walks all of numba
    for line in sys.stdin.buffer:
        for reply in replies(json.loads(line)):
            print(json.dumps(reply, allow_nan=False), flush=True)
        print(flush=True)


if __name__ == "__main__":
    main()
