"""Figures for the words of some stimuli, from whatever source, as a table and as a picture."""

import json
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, groupby, islice
from typing import Any, TypeVar

import numpy as np

from scfgkit.plumbing.columns import Column, listed
from scfgkit.plumbing.errors import ScfgError
from scfgkit.plumbing.result_table import ResultTable
from scfgkit.plumbing.text import NUMBER
from scfgkit.plumbing.threads import map_ahead
from scfgkit.scoring.region_tables import Measured, SurprisalTable
from scfgkit.scoring.stimuli import Stimuli
from scfgkit.scoring.table_request import TableRequest

_ROWS_IN_A_PIECE = 1 << 16

Piece = TypeVar("Piece")


@dataclass(frozen=True)
class Measurements:
    """The batches are worked out as they are read, and so only once."""

    stimuli: Stimuli
    batches: Iterable[Measured]
    figures: Sequence[str]
    names_models: bool = False
    warnings: Callable[[], list[str]] = list  # known once the batches are read

    def pieces(
        self, request: TableRequest, shaped: Callable[[list[Column]], Piece], threads: int = 1
    ) -> tuple[SurprisalTable, Iterator[Piece]]:
        """The table's columns, a piece at a time, `shaped` in so many threads. The picture is saved after the last."""
        table, picture = SurprisalTable(self.stimuli, self.figures, self.names_models, request), None
        if request.plot:
            from scfgkit.scoring.surprisal_plots import SurprisalPlot

            picture = SurprisalPlot(self.stimuli, self.figures, request.measure, request.panels, request.mean)
        elif (request.measure, request.panels) != (TableRequest.measure, TableRequest.panels):
            raise ScfgError("--measure and --panels are for the picture; add --plot FILE")

        def cut() -> Iterator[list[Column]]:
            batches = picture.gathering(self.batches) if picture else self.batches
            for columns in map(table.columns, _whole(batches) if self.stimuli.rows else batches):
                for start in range(0, len(columns[0]), _ROWS_IN_A_PIECE):
                    yield [column[start : start + _ROWS_IN_A_PIECE] for column in columns]

        def each() -> Iterator[Piece]:
            pieces = cut()
            # The first rows wait for no others.
            yield from map(shaped, islice(pieces, 1))
            yield from map_ahead(shaped, pieces, threads)
            for warning in (*self.warnings(), *table.warnings()):
                logging.getLogger("scfgkit").warning(warning)
            if picture and request.plot:
                picture.save(request.plot)

        return table, each()

    def table(self, request: TableRequest) -> ResultTable:
        laid_out, pieces = self.pieces(request, list)
        table = ResultTable({name: [] for name in laid_out.header})
        for columns in pieces:
            for whole, column in zip(table.values(), columns, strict=True):
                whole += listed(column)
        texts = {"word", "text", "region", *map(str.casefold, self.stimuli.across)}
        table.update({name: _typed(table[name]) for name in laid_out.carried if name.casefold() not in texts})
        return table


def _whole(batches: Iterable[Measured]) -> Iterator[Measured]:
    """One for each model, since the input's rows may come in any order."""
    for _, group in groupby(batches, lambda batch: batch.model):
        parts = list(group)
        figures = {name: np.concatenate([part.figures[name] for part in parts]) for name in parts[0].figures}
        yield parts[0]._replace(stimuli=list(chain.from_iterable(part.stimuli for part in parts)), figures=figures)


def _typed(cells: list[str]) -> list[Any]:
    """A column of reading times is numbers. One with `007` or `NA` in it stays text."""
    distinct = set(cells) - {""}
    if not distinct or not all(map(NUMBER.fullmatch, distinct)):
        return cells
    return list(map({text: json.loads(text) for text in distinct}.get, cells))
