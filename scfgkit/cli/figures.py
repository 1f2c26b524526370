"""The style of every picture, and saving one. Importing this module imports Matplotlib."""

import warnings
from pathlib import Path

from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure

from scfgkit.plumbing.errors import ScfgError
from scfgkit.plumbing.files import atomic_write
from scfgkit.plumbing.progress import note

# Words are text: a pair of dollar signs in one is not mathematics.
STYLE = {"text.parse_math": False, "text.usetex": False, "axes.spines.top": False, "axes.spines.right": False}
COLOUR = "#3b6ea5"


def save_figure(figure: Figure, path: str) -> None:
    kind = Path(path).suffix.lower().lstrip(".")
    if kind == "pgf" or kind not in FigureCanvasBase.get_supported_filetypes():
        raise ScfgError(f"cannot tell what kind of picture {path} should be; end its name in .png, .svg or .pdf")
    with warnings.catch_warnings(record=True) as caught, atomic_write(path, binary=True) as file:
        figure.savefig(file, format=kind, dpi=120)
    if any("missing from" in str(warning.message) for warning in caught):
        note("warning: the font lacks some of these characters; set font.family in matplotlibrc to one that has them")
