"""Data frames, dicts of columns, lists of rows and arrays, as sheets."""

from collections.abc import Mapping, Sequence, Sized
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from problems.sheets.cells import as_text
from problems.sheets.columns import (
    Cells,
    Declared,
    LabelCells,
    NumberCells,
    Numbering,
    typed_labels,
)
from problems.sheets.numbers import size
from problems.sheets.sheet import Sheet, check_names

FEW_NUMBERS = 100  # so few are quick as text
_SAMPLE_ROWS = 2000
_EXACT = 2**53


def frame_sheet(data: Any, names: Sequence[str] = (), source: str = "the table") -> Sheet:
    """A sheet stays as it is, so that a file that was read once can serve several tables."""
    if isinstance(data, Sheet) and not names:
        return data
    own_names, columns = _columns(data, source)
    header = tuple(
        as_text(name) or f"column {place}" for place, name in enumerate(names or own_names, 1)
    )
    if len(header) != len(columns):
        raise ValueError(f"names has {len(header)} entries, for {len(columns)} columns")
    check_names(header, source)
    rows = len(columns[0]) if columns else 0
    if not rows and not any(map(len, columns)):
        raise ValueError(f"{source} has no {'rows' if columns else 'columns'}")
    cells = []
    for name, column in zip(header, columns, strict=True):
        if len(column) != rows:
            raise ValueError(
                f"column {name!r} has {len(column)} rows, but {header[0]!r} has {rows}"
            )
        try:
            cells.append(_cells(column))
        except TypeError:
            raise TypeError(f"column {name!r} must hold one plain value in each row") from None
    lines = np.arange(1, rows + 1)
    return Sheet(source=source, header=header, columns=cells, lines=lines, line_word="row")


def _columns(data: Any, source: str) -> tuple[list[Any], list[Any]]:
    if isinstance(data, np.ndarray) and data.dtype.names:
        data = {name: data[name] for name in data.dtype.names}
    if isinstance(data, Mapping):
        for name, column in data.items():
            if isinstance(column, str) or not isinstance(column, Sized):
                raise TypeError(f"column {name!r} must be a list of values, not {column!r}")
        return list(data), list(data.values())
    if isinstance(data, list | tuple):
        return _columns_of_rows(data, source)
    if isinstance(data, np.ndarray):
        if data.ndim != 2:
            raise ValueError(f"a table must be 2-D, rows by columns, not of shape {data.shape}")
        return [f"X{index}" for index in range(data.shape[1])], list(data.T)
    try:
        frame = nw.from_native(data)
    except nw.exceptions.DuplicateError:
        check_names(list(map(as_text, data.columns)), source)
        raise
    except TypeError:
        raise TypeError(
            "a table is a path, a data frame, a dict of columns or a 2-D array, "
            f"not {type(data).__name__}"
        ) from None
    frame = frame.collect() if isinstance(frame, nw.LazyFrame) else frame
    return frame.columns, list(frame.iter_columns())


def _columns_of_rows(rows: Sequence[Any], source: str) -> tuple[list[Any], list[Any]]:
    if rows and all(isinstance(row, Mapping) for row in rows):
        keys = dict.fromkeys(key for row in rows for key in row)
        return list(keys), [[row.get(key) for row in rows] for key in keys]
    for place, row in enumerate(rows, 1):
        if isinstance(row, str) or not isinstance(row, Sized):
            raise TypeError(f"{source}, row {place}: a row must be a list of values, not {row!r}")
        if len(row) != len(rows[0]):
            raise ValueError(
                f"{source}, row {place}: {len(row)} cells where the first row has {len(rows[0])}"
            )
    columns = list(zip(*rows, strict=True))
    return [f"X{index}" for index in range(len(columns))], columns


def _cells(column: Any) -> Cells:
    if isinstance(column, LabelCells | NumberCells):
        return column
    if np.ma.isMaskedArray(column):
        return _listed(column.tolist())
    if isinstance(column, np.ndarray):
        if column.ndim != 1:
            raise TypeError
        if column.dtype.kind in "mM":  # in nanoseconds, they would be listed as whole numbers
            column = column.astype(f"{column.dtype.kind}8[us]")
        return _numeric(column) if column.dtype.kind in "biuf" else _listed(column.tolist())
    series = nw.from_native(column, series_only=True, pass_through=True)
    if not isinstance(series, nw.Series):
        return _listed(column)
    if series.dtype.is_nested():
        return _nested(len(series))
    if series.implementation.is_pyarrow() and series.dtype.is_temporal():
        return _listed(_in_microseconds(series.to_native()).to_pylist())
    if series.dtype in (nw.Categorical, nw.Enum):
        is_ordered = series.dtype == nw.Enum or nw.is_ordered_categorical(series)
        return _categorical(series, Declared.ORDERED if is_ordered else Declared.CATEGORIES)
    if series.dtype.is_float() or series.dtype.is_integer():
        numbers = series.to_numpy()
        # Whole numbers with a null among them come as floats, which may not hold them.
        if numbers.dtype.kind in "iuf" and (series.dtype.is_float() or _is_exact(numbers)):
            cells = _numeric(numbers)
            if series.dtype.is_float() or isinstance(cells, NumberCells) or not series.null_count():
                return cells
    try:
        return _listed(series.to_list())
    except TypeError:  # pandas holds lists as objects
        return _nested(len(series))


def _nested(rows: int) -> Cells:
    return LabelCells([""], np.zeros(rows, np.int32), Declared.NESTED)


def _in_microseconds(times: Any) -> Any:
    """Python's own times are no finer, so Arrow needs pandas for nanoseconds."""
    import pyarrow as pa

    if pa.types.is_timestamp(times.type):
        return times.cast(pa.timestamp("us", times.type.tz), safe=False)
    if pa.types.is_duration(times.type):
        return times.cast(pa.duration("us"), safe=False)
    return times.cast(pa.time64("us"), safe=False) if pa.types.is_time64(times.type) else times


def _categorical(series: nw.Series[Any], declared: Declared) -> Cells:
    values = series.to_list()
    if series.dtype == nw.Categorical and series.implementation.is_polars():
        # Polars shares one pool of categories among all columns, so their order means nothing.
        categories = sorted(
            set(values) - {None}, key=lambda text: (np.fmin(size(text), np.inf), text)
        )
    else:
        categories = series.cat.get_categories().to_list()
    numbering = Numbering((value, place) for place, value in enumerate(categories))
    positions = numbering.of(values)
    return typed_labels(numbering, positions, declared).take(slice(None))


def _listed(values: Sequence[Any]) -> Cells:
    numbering = Numbering()
    positions = numbering.of(values)
    return typed_labels(numbering, positions)


def _numeric(numbers: NDArray[Any]) -> Cells:
    sample = numbers[:: len(numbers) // _SAMPLE_ROWS + 1]
    is_many = len(np.unique(sample)) > FEW_NUMBERS
    if is_many and (numbers.dtype.kind == "f" or _is_exact(numbers)):
        return NumberCells(numbers)
    return NumberCells(numbers).labelled()


def _is_exact(whole: NDArray[Any]) -> bool:
    return not ((whole >= _EXACT) | (whole <= -_EXACT)).any()
