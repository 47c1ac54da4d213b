"""Data frames, dicts of columns and arrays, as sheets of text cells."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from problems.bayesnet.data.options import as_text
from problems.sheets import Sheet, check_names

_SOURCE = "the table"


def frame_sheet(source: Any, names: Sequence[str] = ()) -> tuple[Sheet, set[int]]:
    """The sheet, and which of its columns are categorical: their texts are in category order."""
    own_names, columns = _columns(source)
    header = tuple(name or f"column {place}" for place, name in enumerate(names or own_names, 1))
    if len(header) != len(columns):
        raise ValueError(f"names has {len(header)} entries, for {len(columns)} columns")
    check_names(header, _SOURCE)
    rows = len(columns[0]) if columns else 0
    texts: list[str] = []
    cells = np.empty((rows, len(columns)), np.int32, order="F")
    for index, (name, column) in enumerate(zip(header, columns, strict=True)):
        if len(column) != rows:
            raise ValueError(
                f"column {name!r} has {len(column)} rows, but {header[0]!r} has {rows}"
            )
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
    )
    return sheet, {index for index, column in enumerate(columns) if _categories(column)}


def _columns(source: Any) -> tuple[list[str], list[Any]]:
    if isinstance(source, np.ndarray) and source.dtype.names:
        source = {name: source[name] for name in source.dtype.names}
    if isinstance(source, Mapping):
        for name, column in source.items():
            if isinstance(column, str) or not hasattr(column, "__len__"):
                raise TypeError(f"column {name!r} must be a list of values, not {column!r}")
        return list(map(as_text, source)), list(source.values())
    if hasattr(source, "shape") and hasattr(source, "columns"):
        if hasattr(source, "iloc"):
            return list(map(as_text, source.columns)), [column for _, column in source.items()]
        if hasattr(source, "iter_columns"):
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
        if isinstance(row, str) or not hasattr(row, "__len__"):
            raise TypeError(f"{_SOURCE}, row {place}: a row must be a list of values, not {row!r}")
        if len(row) != len(rows[0]):
            raise ValueError(
                f"{_SOURCE}, row {place}: {len(row)} cells where the first row has {len(rows[0])}"
            )
    columns = list(zip(*rows, strict=True))
    return [f"X{index}" for index in range(len(columns))], columns


def _categories(column: Any) -> list[Any]:
    """The categories of a pandas categorical or a polars enum, in their order."""
    categories: Any = getattr(getattr(column, "dtype", None), "categories", None)
    return list(categories.to_list()) if hasattr(categories, "to_list") else []


class _Positions(dict[Any, int]):
    def __missing__(self, value: Any) -> int:
        self[value] = len(self)
        return len(self) - 1


def _distinct(column: Any) -> tuple[Iterable[Any], NDArray[np.integer[Any]]]:
    """The column's distinct values, and for each row the position of its value among them."""
    if isinstance(column, np.ndarray) and column.ndim != 1:
        raise TypeError
    kind = getattr(column, "dtype", None)
    if np.ma.isMaskedArray(column):
        column = column.tolist()
    elif str(kind).lower() == "float32" or (isinstance(kind, np.dtype) and kind.kind in "biufM"):
        numbers = np.ascontiguousarray(column)
        values, positions = np.unique(numbers, return_inverse=True)
        values = values.astype("M8[us]") if values.dtype.kind == "M" else values
        # As a Python float, a short float would show false digits.
        return values if values.dtype in (np.float16, np.float32) else values.tolist(), positions
    places = _Positions((value, place) for place, value in enumerate(_categories(column)))
    cells = column.to_list() if hasattr(column, "to_list") else column
    return places, np.fromiter(map(places.__getitem__, cells), np.int32, len(cells))
