"""Tables in Parquet, by way of the extra that brings pyarrow."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import IO, Any

from scfgkit.plumbing.errors import ScfgError
from scfgkit.plumbing.files import PARQUET_MARK, FilePath, extension

FORMAT_VERSION = 1
_STAMP = b"scfgkit_format"


def arrow() -> Any:
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        raise ScfgError('Parquet needs the extra `parquet`; in the clone, run: pip install ".[parquet]"') from None
    return pyarrow


def write_parquet(file: IO[str], names: Sequence[str], pieces: Iterable[Sequence[Any]]) -> None:
    """Each piece has a list, an array or `CodedTexts` for each of the names. The first settles the types."""
    pa = arrow()
    if file.isatty() or not hasattr(file, "buffer"):
        raise ScfgError("Parquet is not text; name a file for it, as with -o table.parquet")
    tables = (pa.Table.from_arrays(list(map(_array, piece)), list(names)) for piece in pieces)
    first = list(islice(tables, 1))
    schema = first[0].schema if first else pa.schema([(name, pa.string()) for name in names])
    with pa.parquet.ParquetWriter(file.buffer, schema.with_metadata({_STAMP: str(FORMAT_VERSION)})) as writer:
        for table in chain(first, tables):
            writer.write_table(table)


def _array(cells: Any) -> Any:
    """Among numbers, an empty text is a missing one. Any other mixture is text."""
    pa = arrow()
    if hasattr(cells, "codes"):
        return pa.array(cells.texts).take(cells.codes)
    with suppress(pa.ArrowException, OverflowError):
        return pa.array(cells)
    with suppress(pa.ArrowException, OverflowError):
        return pa.array([None if cell == "" else cell for cell in cells])
    return pa.array([None if cell is None else str(cell) for cell in cells])


def is_parquet(path: FilePath) -> bool:
    """The name alone will not do, as earlier releases wrote text under it."""
    if extension(path) == "parquet" and os.path.isfile(path):
        with suppress(OSError), open(path, "rb") as file:
            return file.read(len(PARQUET_MARK)) == PARQUET_MARK
    return False


def parquet_rows(path: FilePath) -> Iterator[Sequence[object]]:
    """The names of the columns, and then each row. A missing cell is empty text."""
    pa = arrow()
    try:
        with open(path, "rb") as stream, pa.parquet.ParquetFile(stream) as file:
            # Other programs' tables have no stamp.
            if (version := int((file.schema_arrow.metadata or {}).get(_STAMP, 1))) > FORMAT_VERSION:
                raise ScfgError(
                    f"{path} is a table of format {version}, and this release reads up to {FORMAT_VERSION}; "
                    "upgrade scfgkit"
                )
            for field in file.schema_arrow:
                kind = field.type.value_type if pa.types.is_dictionary(field.type) else field.type
                if pa.types.is_nested(kind) or "binary" in str(kind):
                    raise ScfgError(f"{path}: the column `{field.name}` holds {kind}, and not text or numbers")
            yield file.schema_arrow.names
            for batch in file.iter_batches():
                columns = (["" if cell is None else cell for cell in column.to_pylist()] for column in batch.columns)
                yield from zip(*columns, strict=True)
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise ScfgError(f"cannot read {path} as Parquet: {error}") from None
