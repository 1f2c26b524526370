"""Where a figure is to go, and how large. Unlike `figures`, this does not import Matplotlib."""

import os
import re
from dataclasses import dataclass

from scfgkit.plumbing.errors import ScfgError
from scfgkit.plumbing.files import FilePath

_NUMBER = r"\s*(\d+\.?\d*)\s*"
_PER_INCH = {"in": 1, "cm": 2.54, "mm": 25.4}
_LEAST_INCHES, _MOST_INCHES = 1, 60


@dataclass(frozen=True)
class PlotFile:
    """A path, which carries the size that was asked for to `save_figure`."""

    path: FilePath
    inches: tuple[float, float] | None = None

    def __fspath__(self) -> str:
        return os.fspath(self.path)

    def __str__(self) -> str:
        return os.fspath(self)


def inches_of(size: str) -> tuple[float, float]:
    """A width and a height, from "6x4" or "12x8cm"."""
    if not (match := re.fullmatch(rf"{_NUMBER}[x×]{_NUMBER}(in|cm|mm)?\s*", str(size).lower())):
        raise ScfgError(f"a figure's size is WIDTHxHEIGHT, as in 6x4 (inches), 12x8cm or 85x60mm, not {size!r:.40}")
    width, height = (float(side) / _PER_INCH[match[3] or "in"] for side in match.groups()[:2])
    if not _LEAST_INCHES <= min(width, height) <= max(width, height) <= _MOST_INCHES:
        raise ScfgError(f"a figure's sides are {_LEAST_INCHES} to {_MOST_INCHES} inches, not {width:g} by {height:g}")
    return width, height


def numbers_path(plot: FilePath) -> str:
    """Not the plain .csv, which is likely to be the stimuli or the table of results."""
    return f"{os.path.splitext(plot)[0]}.plotted.csv"
