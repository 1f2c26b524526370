"""Compiling the learners' kernels ahead of time."""

from pathlib import Path

import scfgkit
from srn.learners.simple_recurrent import SRN


def prepare() -> Path:
    """As `scfgkit.prepare`, and the SRN's machine code too. Gives the folder.

    >>> import srn
    >>> srn.prepare()  # doctest: +SKIP
    """
    return scfgkit.prepare(rehearse)


def rehearse() -> None:
    for update in ("word", "sentence"):
        SRN(["a", "."], hidden=1, update=update).fit([["a"]]).predict_corpus([["a"]])
