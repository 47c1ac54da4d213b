"""Putting fillings into a copy of a frame, a dict, a list of rows or an array."""

import copy
import os
from collections.abc import Mapping
from numbers import Real
from typing import Any

import attrs
import narwhals.stable.v2 as nw
import numpy as np

from problems.bayesnet.data.table import Table
from problems.bayesnet.inference.asking import Asker
from problems.bayesnet.inference.evidence import is_one_row, read_partly
from problems.bayesnet.inference.imputation.fillings import Filling, filled_tables, fillings
from problems.sheets import as_text, frame_sheet


def impute(asker: Asker, data: Any, options: Mapping[str, Any], times: int | None) -> list[Any]:
    """A copy for each imputation."""
    network = asker.network
    if isinstance(data, Table | str | os.PathLike):
        source = data.source if isinstance(data, Table) else os.fspath(data)
        table = read_partly(network, data, options, network.names)
        return list(filled_tables(asker, attrs.evolve(table, source=source), times))
    if is_one_row(data):
        return [
            row
            for (row,) in impute(asker, [{**dict.fromkeys(network.names), **data}], options, times)
        ]
    frame = nw.from_native(data, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        copies = impute(asker, frame.collect().to_native(), options, times)
        return [nw.from_native(each).lazy().to_native() for each in copies]
    sheet = frame_sheet(data, options.get("names", ()))
    columns = dict(zip(sheet.header, sheet.columns, strict=True))
    table = read_partly(network, columns, {"nearest": True, **options}, network.names)
    return [_copy(data, frame, filled) for filled in fillings(asker, table, sheet, times)]


def _copy(data: Any, frame: Any, filled: Mapping[int, Filling]) -> Any:
    if isinstance(frame, nw.DataFrame):
        series = [_series(frame.get_column(frame.columns[at]), own) for at, own in filled.items()]
        return frame.clone().with_columns(series).to_native()
    if isinstance(data, Mapping):
        return {
            name: _column(column, filled[at]) if at in filled else copy.copy(column)
            for at, (name, column) in enumerate(data.items())
        }
    return _array(data, filled) if isinstance(data, np.ndarray) else _rows(data, filled)


def _series(series: nw.Series[Any], filling: Filling) -> nw.Series[Any]:
    """Its type changes only if it cannot hold what is put in."""
    kind, backend = series.dtype, series.implementation
    values: Any = filling.values
    if not values:
        return series
    if kind.is_numeric() and all(isinstance(value, Real) for value in values):
        numbers = np.array(values, np.float32 if kind == nw.Float32 else None)
        values = numbers.round().astype(np.int64) if kind.is_integer() else numbers
        values = nw.new_series("", values, kind, backend=backend)
    elif kind in (nw.Categorical, nw.Enum):
        categories = series.cat.get_categories().to_list()
        new = list(dict.fromkeys(value for value in values if value not in categories))
        if backend.is_pandas_like():
            series = nw.from_native(series.to_native().cat.add_categories(new), series_only=True)
        elif kind == nw.Enum and new:
            series = series.cast(nw.Enum([*categories, *new]))
    elif len(values) == len(series):
        return (
            series.scatter(filling.rows, values)
            if _is_text(series, values)
            else _anew(series, values)
        )
    elif kind.is_numeric():  # with a label that is no number
        cells = series.to_list()
        for row, value in zip(filling.rows, values, strict=True):
            cells[row] = value
        return _anew(series, list(map(as_text, cells)))
    elif kind == nw.String:  # a blank column, of which some rows do not apply
        values = list(map(as_text, values))
    return series.scatter(filling.rows, values)


def _is_text(series: nw.Series[Any], values: list[Any]) -> bool:
    return series.dtype == nw.String and isinstance(values[0], str)


def _anew(series: nw.Series[Any], values: list[Any]) -> nw.Series[Any]:
    new = nw.new_series(series.name, values, backend=series.implementation)
    index = nw.maybe_get_index(series)
    return (
        new if index is None else nw.from_native(new.to_native().set_axis(index), series_only=True)
    )


def _column(column: Any, filling: Filling) -> Any:
    series = nw.from_native(column, series_only=True, pass_through=True)
    if isinstance(series, nw.Series):
        return _series(series, filling).to_native()
    if isinstance(column, np.ndarray):
        return _array(column[:, None], {0: filling})[:, 0]
    return [row[0] for row in _rows([[cell] for cell in column], {0: filling})]


def _array(data: Any, filled: Mapping[int, Filling]) -> Any:
    if fields := data.dtype.names:
        columns = [
            _column(data[name], filled[at]) if at in filled else data[name]
            for at, name in enumerate(fields)
        ]
        return np.rec.fromarrays(columns, names=fields).view(type(data))
    values = [
        np.array(own.values, object if data.dtype.kind == "O" else None) for own in filled.values()
    ]
    has_text = any(own.dtype.kind in "UO" for own in values)
    kind = (
        np.result_type(data, *values)
        if data.dtype.kind == "U"
        else object
        if has_text
        else data.dtype
    )
    array = data.astype(kind)
    for (place, own), cells in zip(filled.items(), values, strict=True):
        array[own.rows, place] = cells.round() if array.dtype.kind in "iu" else cells
    return array


def _rows(data: Any, filled: Mapping[int, Filling]) -> list[Any]:
    rows: list[Any] = [dict(row) if isinstance(row, Mapping) else list(row) for row in data]
    keys = (
        range(len(rows[0]))
        if isinstance(rows[0], list)
        else list({key: 0 for row in rows for key in row})
    )
    for place, own in filled.items():
        for row, value in zip(own.rows, own.values, strict=True):
            rows[row][keys[place]] = value
    return rows
