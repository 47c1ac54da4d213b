"""Making a table from a file, a frame or another table."""

import os
from typing import Any

import attrs
import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from problems.bayesnet.data.column import MISSING
from problems.bayesnet.data.options import TableOptions
from problems.bayesnet.data.reader import Reader
from problems.bayesnet.data.table.lags import with_columns, with_lags
from problems.bayesnet.data.table.model import AnyTable, TableModel
from problems.bayesnet.data.table.skipping import marked, with_skips
from problems.sheets import (
    Cells,
    Decision,
    Declared,
    LabelCells,
    NumberCells,
    Sheet,
    as_text,
    frame_sheet,
    read_sheet,
)

_BLOCK_ROWS = 16_000


def read_table(kind: type[AnyTable], source: Any, settings: TableOptions) -> AnyTable:
    path = None
    if isinstance(source, TableModel) and source.timeline:
        raise ValueError("a table with lags cannot be read again: give its options with time")
    timeline = None if settings.like is None else settings.like.timeline
    hidden = settings.unknown
    if settings.like and timeline:  # a column that is hidden now is known in its lags
        clock, added = timeline.clock, settings.like.names[timeline.present :]
        settings = attrs.evolve(settings, time=clock.column or True, subject=clock.subject)
        settings = attrs.evolve(settings, unknown=added, optional=(*settings.optional, *hidden))
    if isinstance(source, str | os.PathLike):
        reader, path = Reader(_file_sheet(source, settings), settings), os.fspath(source)
    elif for_files := settings.for_files().keys() - {"decimal"}:
        raise ValueError(f"{min(for_files)} is an option for files only")
    elif isinstance(source, TableModel):
        reader, path = _reader_for(source, settings), source.source
    else:
        is_pandas = nw.dependencies.is_pandas_like_dataframe(source)
        index = source.index.names if is_pandas else ()  # where it keeps times
        if settings.time in index and settings.time not in (None, *source.columns):
            source = source.reset_index()
        sheet = frame_sheet(source, settings.names)
        reader = Reader(attrs.evolve(sheet, decimal=settings.decimal), settings)
    variables = reader.encode(timeline and timeline.clock)
    numbers = [each.numbers for each in variables if each.numbers is not None]
    earlier = source.decisions if isinstance(source, TableModel) else ()
    were_set = {}
    if isinstance(source, TableModel) and source.interventions is not None:
        were_set = dict(zip(map(as_text, source.names), source.interventions.T, strict=True))
    ordered = [place for place, each in enumerate(variables) if each.coding.is_ordered]
    table = kind(
        [each.name for each in variables],
        [each.coding.states for each in variables],
        _side_by_side([each.codes for each in variables]),
        reader.counts,
        dict.fromkeys([*earlier, *reader.decisions]),
        path,
        values=np.stack(numbers).T if numbers else None,
        ordered=settings.like.ordered if isinstance(settings.like, TableModel) else ordered,
        weights=reader.weights,
        subjects=reader.subjects,
        interventions=reader.interventions([each.name for each in variables], were_set),
        labels=settings.like.labels if settings.like else tuple(each.labels for each in variables),
        lines=reader.sheet.lines,
        identifiers=reader.identifiers(
            source.identifiers if isinstance(source, TableModel) else None
        ),
        skips=tuple(reader.skips) if settings.like else (),
    )
    if reader.skips:
        table = marked(table if settings.like else with_skips(table, reader.skips), reader.unread)
    if reader.timing and timeline:
        columns = timeline.extended(table.columns(), reader.timing)
        columns[np.isin(table.names, hidden)] = np.nan
        table = with_columns(table, columns, timeline=timeline, timing=reader.timing)
    elif reader.timing:
        table = with_lags(table, reader.timing, settings.lags)
    if settings.weights is not None and table.sample_size < table.rows / 2:
        text = f"is so uneven that the rows count as {table.sample_size:,.0f} in the search"
        remark = Decision("weights", text, settings.weights)
        table = attrs.evolve(table, decisions=[*table.decisions, remark])
    return table


def _reader_for(table: TableModel, settings: TableOptions) -> Reader:
    """Reads a table again. A column stays what it is, unless an option names it."""
    header, answers = tuple(map(as_text, table.names)), table.answers
    if settings.like is None:
        changed = {*settings.bins, *settings.merge_spelling, *settings.numeric}
        gone = {*settings.missing, *[MISSING] * settings.drop_missing}
        named = {name for names in settings.named_columns().values() for name in names}
        states = {  # those that no row has are kept too
            name: [state for state in states if state not in gone]
            for name, states in zip(header, answers.states, strict=True)
            if states and name not in changed
        }
        ordered = {header[place] for place in table.ordered} - {*settings.categorical, *changed}
        skipped = {header[skip.variable] for skip in table.skips}
        numeric = {header[place] for place in table.measured} - named
        ignored = settings.ignore_skips
        may_change = None in settings.bins or settings.keep_missing is True
        settings = attrs.evolve(
            settings,
            states=states | settings.states,
            ignore_skips=ignored is True or [*(ignored or ()), *set(header) - skipped],
            ordered=[*settings.ordered, *ordered],
            numeric=[*settings.numeric, *(() if may_change else numeric)],
        )
    columns = {name: _cells(answers, place) for place, name in enumerate(header)}
    sheet = frame_sheet(columns)
    return Reader(sheet, settings, table.counts, table.weights, table.subjects, table)


def _cells(table: TableModel, variable: int) -> Cells:
    if not table.sizes[variable]:
        return NumberCells(table.numbers(variable))
    texts = list(map(as_text, table.states[variable]))
    originals = dict(zip(texts, table.labels[variable], strict=True))
    cells = LabelCells(["", *texts], table.codes[:, variable] + 1, Declared.CATEGORIES, originals)
    return cells.take(slice(None))


def _file_sheet(path: str | os.PathLike[str], settings: TableOptions) -> Sheet:
    names, known = settings.names, settings.known_columns()
    sheet = read_sheet(path, totals=False, known=known, **settings.for_files())
    if not names:
        return sheet
    if len(names) != len(sheet.header):
        raise ValueError(f"names has {len(names)} entries, for {len(sheet.header)} columns")
    return attrs.evolve(
        sheet, header=names, has_row_names=False, weights=sheet.weights and names[-1]
    )


def _side_by_side(columns: list[NDArray[np.int16]]) -> NDArray[np.int16]:
    """A block at a time, which stays in the cache while it is transposed."""
    codes = np.empty((len(columns[0]), len(columns)), np.int16)
    for start in range(0, len(codes), _BLOCK_ROWS):
        rows = slice(start, start + _BLOCK_ROWS)
        codes[rows] = np.stack([column[rows] for column in columns]).T
    return codes
