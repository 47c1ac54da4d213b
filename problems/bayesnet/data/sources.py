"""Files, data frames, dicts of columns and arrays, as sources of cells."""

import os
from collections.abc import Iterable, Mapping, Sequence, Sized
from typing import Any, NamedTuple, Protocol, runtime_checkable

import attrs
import numpy as np
from numpy.typing import NDArray

from problems.bayesnet.data.column import Declared
from problems.bayesnet.data.options import TableOptions, as_text
from problems.sheets import Sheet, check_names, read_sheet

_SOURCE = "the table"
FEW_NUMBERS = 100  # so few are quick as text


@runtime_checkable
class _PandasFrame(Protocol):
    iloc: Any
    columns: Any

    def items(self) -> Iterable[tuple[Any, Any]]: ...


@runtime_checkable
class _PolarsFrame(Protocol):
    columns: Any

    def iter_columns(self) -> Iterable[Any]: ...


@runtime_checkable
class _Typed(Protocol):
    dtype: Any


@runtime_checkable
class _Series(Protocol):
    def to_list(self) -> list[Any]: ...


@runtime_checkable
class _CategoricalType(Protocol):
    categories: Any


@runtime_checkable
class _MaybeOrdered(Protocol):
    ordered: bool | None


class Source(NamedTuple):
    """A sheet of text cells, and what a frame's types add to it, by the place of the column."""

    sheet: Sheet
    declared: Mapping[int, Declared] = {}
    numbers: Mapping[int, NDArray[Any]] = {}
    """Columns of many numbers, which would be slow as text. Their cells in the sheet are empty."""


def file_source(path: str | os.PathLike[str], settings: TableOptions) -> Source:
    sheet = read_sheet(path, **settings.for_files())
    if settings.names and len(settings.names) != len(sheet.header):
        raise ValueError(
            f"names has {len(settings.names)} entries, for {len(sheet.header)} columns"
        )
    return Source(attrs.evolve(sheet, header=settings.names) if settings.names else sheet)


def frame_source(source: Any, names: Sequence[str] = (), decimal: str | None = None) -> Source:
    own_names, columns = _columns(source)
    header = tuple(name or f"column {place}" for place, name in enumerate(names or own_names, 1))
    if len(header) != len(columns):
        raise ValueError(f"names has {len(header)} entries, for {len(columns)} columns")
    check_names(header, _SOURCE)
    rows = len(columns[0]) if columns else 0
    texts, numbers = [""], {}
    cells = np.zeros((rows, len(columns)), np.int32, order="F")
    for index, (name, column) in enumerate(zip(header, columns, strict=True)):
        if len(column) != rows:
            raise ValueError(
                f"column {name!r} has {len(column)} rows, but {header[0]!r} has {rows}"
            )
        if rows > FEW_NUMBERS and (many := _many_numbers(column)) is not None:
            numbers[index] = many
            continue
        try:
            values, positions = _distinct(column)
        except TypeError:
            raise TypeError(f"column {name!r} must hold one plain value in each row") from None
        places: dict[str, int] = {}
        merged = [places.setdefault(as_text(value), len(places)) for value in values]
        cells[:, index] = np.array(merged, np.int32)[positions] + len(texts)
        texts += places
    if not rows:
        raise ValueError(f"{_SOURCE} has no {'rows' if columns else 'columns'}")
    sheet = Sheet(
        source=_SOURCE,
        header=header,
        texts=texts,
        cells=cells,
        lines=np.arange(1, rows + 1),
        line_word="row",
        decimal=decimal,
    )
    typed = {
        index: _declared(column) for index, column in enumerate(columns) if _categories(column)
    }
    return Source(sheet, typed, numbers)


def _columns(source: Any) -> tuple[list[str], list[Any]]:
    if isinstance(source, np.ndarray) and source.dtype.names:
        source = {name: source[name] for name in source.dtype.names}
    if isinstance(source, Mapping):
        for name, column in source.items():
            if isinstance(column, str) or not isinstance(column, Sized):
                raise TypeError(f"column {name!r} must be a list of values, not {column!r}")
        return list(map(as_text, source)), list(source.values())
    if isinstance(source, _PandasFrame):
        return list(map(as_text, source.columns)), [column for _, column in source.items()]
    if isinstance(source, _PolarsFrame):
        return list(map(as_text, source.columns)), list(source.iter_columns())
    if isinstance(source, list | tuple):
        return _columns_of_rows(source)
    if not isinstance(source, np.ndarray):
        raise TypeError(
            "a table is a path, a pandas or polars DataFrame, a dict of columns or a 2-D array, "
            f"not {type(source).__name__}"
        )
    if source.ndim != 2:
        raise ValueError(f"a table must be 2-D, rows by columns, not of shape {source.shape}")
    return [f"X{index}" for index in range(source.shape[1])], list(source.T)


def _columns_of_rows(rows: Sequence[Any]) -> tuple[list[str], list[Any]]:
    if rows and all(isinstance(row, Mapping) for row in rows):
        keys = dict.fromkeys(key for row in rows for key in row)
        return _columns({key: [row.get(key) for row in rows] for key in keys})
    for place, row in enumerate(rows, 1):
        if isinstance(row, str) or not isinstance(row, Sized):
            raise TypeError(f"{_SOURCE}, row {place}: a row must be a list of values, not {row!r}")
        if len(row) != len(rows[0]):
            raise ValueError(
                f"{_SOURCE}, row {place}: {len(row)} cells where the first row has {len(rows[0])}"
            )
    columns = list(zip(*rows, strict=True))
    return [f"X{index}" for index in range(len(columns))], columns


def _type(column: Any) -> Any:
    return column.dtype if isinstance(column, _Typed) else None


def _categories(column: Any) -> list[Any]:
    """The categories of a pandas categorical or a polars enum, in their order."""
    kind = _type(column)
    has_list = isinstance(kind, _CategoricalType) and isinstance(kind.categories, _Series)
    return list(kind.categories.to_list()) if has_list else []


def _declared(column: Any) -> Declared:
    """A polars enum is always ordered."""
    is_unordered = isinstance(column.dtype, _MaybeOrdered) and not column.dtype.ordered
    return Declared.CATEGORIES if is_unordered else Declared.ORDERED


def _many_numbers(column: Any) -> NDArray[Any] | None:
    """The column as an array with NaN for a blank, if it is typed as numbers and has many."""
    is_numeric = str(_type(column)).lower().startswith(("float", "double", "int", "uint"))
    if not is_numeric or np.ma.isMaskedArray(column):
        return None
    numbers = np.asarray(column)
    if numbers.ndim != 1 or numbers.dtype.kind not in "fiu":
        return None
    distinct = np.unique(numbers)
    is_exact = numbers.dtype.kind == "f" or max(-int(distinct[0]), int(distinct[-1])) <= 2**53
    return numbers if len(distinct) > FEW_NUMBERS and is_exact else None


class _Positions(dict[Any, int]):
    def __missing__(self, value: Any) -> int:
        self[value] = len(self)
        return len(self) - 1


def _distinct(column: Any) -> tuple[Iterable[Any], NDArray[np.integer[Any]]]:
    """The column's distinct values, and for each row the position of its value among them."""
    if isinstance(column, np.ndarray) and column.ndim != 1:
        raise TypeError
    kind = _type(column)
    if np.ma.isMaskedArray(column):
        column = column.tolist()
    elif str(kind).lower() == "float32" or (isinstance(kind, np.dtype) and kind.kind in "biufM"):
        numbers = np.ascontiguousarray(column)
        values, positions = np.unique(numbers, return_inverse=True)
        values = values.astype("M8[us]") if values.dtype.kind == "M" else values
        # As a Python float, a short float would show false digits.
        return values if values.dtype in (np.float16, np.float32) else values.tolist(), positions
    places = _Positions((value, place) for place, value in enumerate(_categories(column)))
    cells = column.to_list() if isinstance(column, _Series) else column
    return places, np.fromiter(map(places.__getitem__, cells), np.int32, len(cells))
