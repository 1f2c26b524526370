"""Figures for the words of some stimuli, from whatever source, as a table and as a picture."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from scfgkit.plumbing.files import FilePath
from scfgkit.plumbing.result_table import ResultTable
from scfgkit.scoring.region_tables import Column, Measured, SurprisalTable
from scfgkit.scoring.stimuli import Stimuli


@dataclass(frozen=True)
class Measurements:
    """The batches are worked out as they are read, and so only once."""

    stimuli: Stimuli
    batches: Iterable[Measured]
    figures: Sequence[str]
    names_models: bool = False

    def pieces(self, by: str, plot: FilePath | None = None) -> tuple[list[str], Iterator[list[Column]]]:
        """The table's header, and its columns a piece at a time. The picture is saved after the last."""
        table = SurprisalTable(self.stimuli, by, self.figures, self.names_models)
        if not plot:
            return table.header, map(table.columns, self.batches)
        from scfgkit.scoring.surprisal_plots import SurprisalPlot

        picture = SurprisalPlot(self.stimuli)

        def drawing() -> Iterator[list[Column]]:
            yield from map(table.columns, picture.gathering(self.batches))
            picture.save(plot)

        return table.header, drawing()

    def table(self, by: str, plot: FilePath | None = None) -> ResultTable:
        header, pieces = self.pieces(by, plot)
        table = ResultTable({name: [] for name in header})
        for columns in pieces:
            for whole, column in zip(table.values(), columns, strict=True):
                whole += column.tolist() if isinstance(column, np.ndarray) else column
        return table
