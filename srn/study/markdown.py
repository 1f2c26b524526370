"""Text, tables and estimates, as a report writes them."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from scfgkit.plumbing.text import printable
from srn.study.statistics import mean_and_error

CELL_HEADINGS = ("condition", "regimen", "learner", "test set")


def escaped(text: object) -> str:
    """Text that Markdown will show as it is."""
    return re.sub(r"[\\`*_\[\]<>|$&~#]", r"\\\g<0>", printable(str(text)).replace("\n", " "))


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Nothing, if there are no rows."""
    lines = [[*map(escaped, row)] for row in (headings, ["---"] * len(headings), *rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) if len(lines) > 2 else ""


def estimate(sample: Sequence[float] | np.ndarray) -> str:
    """The mean, and its standard error if the runs differ."""
    if not len(sample):
        return ""
    mean, error = mean_and_error(sample)
    return f"{mean:.4g}" + (f" ± {error:.2g}" if error > 1e-12 else "")
