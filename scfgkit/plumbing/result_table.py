"""The one table in which results come back to Python."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import IO, TYPE_CHECKING, Any

from scfgkit.plumbing.display import TABLE_FORMS, as_table, record_lines
from scfgkit.plumbing.errors import did_you_mean
from scfgkit.plumbing.files import FilePath, atomic_write, extension, warn_of_other_format
from scfgkit.plumbing.notebook import ROWS_SHOWN, data_frame, html_table
from scfgkit.plumbing.parquet import write_parquet

if TYPE_CHECKING:
    import pandas

Cell = str | int | float | bool | None


class ResultTable(dict[str, list[Any]]):
    """A dict of columns, each a list of the same length, so `pandas.DataFrame(table)` takes it. None is a missing cell.

    >>> table = ResultTable.from_rows([{"word": "cats", "bits": 1.5}, {"word": "run", "bits": 2.0}])
    >>> table["bits"]
    [1.5, 2.0]
    >>> next(table.rows())
    {'word': 'cats', 'bits': 1.5}
    >>> table
    word  bits
    cats  1.5
    run   2
    """

    @classmethod
    def from_rows(cls, rows: Iterable[Mapping[str, Cell]], columns: Sequence[str] | None = None) -> "ResultTable":
        """A table of these `rows`. Unless `columns` names them, the columns are the rows' keys, as they first occur."""
        rows = list(rows)
        names = dict.fromkeys(name for row in rows for name in row) if columns is None else columns
        return cls({name: [row.get(name) for row in rows] for name in names})

    def rows(self) -> Iterator[dict[str, Cell]]:
        """A dict for each row."""
        return (dict(zip(self, cells, strict=True)) for cells in self._cells())

    def to_frame(self) -> "pandas.DataFrame":
        """The same, as a pandas frame."""
        return data_frame(self)

    def write(self, path: FilePath) -> None:
        """Save it to `path`, as TSV unless the name ends in .csv, .jsonl, .json or .parquet."""
        form = extension(path) if extension(path) in TABLE_FORMS else TABLE_FORMS[0]
        warn_of_other_format(path, form, TABLE_FORMS)
        with atomic_write(path) as file:
            self.write_to(file, form)

    def write_to(self, file: IO[str], form: str) -> None:
        """Write it to an open `file`, in a `form` of `lines`, or as "parquet"."""
        if form == "parquet":
            write_parquet(file, list(self), [list(self.values())])
        else:
            file.writelines(self.lines(form))

    def lines(self, form: str = "tsv") -> Iterator[str]:
        """Its text in this `form`: "tsv", "csv", "jsonl" or "json"."""
        rows = self.rows()
        if form in ("tsv", "csv"):
            rows = ({name: cell for name, cell in row.items() if cell is not None} for row in rows)
        return record_lines(form, list(self), rows)

    def text(self, most: int | None = None) -> str:
        """In aligned columns, for people: all the rows, or the first `most`."""
        return as_table([list(self), *islice(self._shown(), most)])

    def _cells(self) -> Iterator[tuple[Any, ...]]:
        return zip(*self.values(), strict=True)

    def _shown(self) -> Iterator[list[Any]]:
        return (["" if cell is None else cell for cell in cells] for cells in self._cells())

    def __missing__(self, name: str) -> list[Any]:
        raise KeyError(f"there is no column `{name}`; {did_you_mean(str(name), self) or f'there are {list(self)}'}")

    def __repr__(self) -> str:
        rest = len(next(iter(self.values()), ())) - ROWS_SHOWN
        return self.text(ROWS_SHOWN).rstrip("\n") + (f"\n… and {rest:,} more rows" if rest > 0 else "")

    def _repr_html_(self) -> str:
        return html_table(list(self), self._shown())
