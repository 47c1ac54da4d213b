"""From a file to a `Sheet`."""

import os
from array import array
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain, dropwhile, islice, takewhile
from typing import Any

import attrs
import numpy as np

from edakit.arrays import Integers
from problems.sheets.cells import Record, read_cell
from problems.sheets.columns import Cells, LabelCells, Numbering
from problems.sheets.decision import Decision, counted
from problems.sheets.decoding import decode, read_bytes
from problems.sheets.layout.footer import without_copied_headers, without_notes, without_totals
from problems.sheets.layout.header import OPENING_ROWS, Header, find_header
from problems.sheets.layout.naming import HEADER_ADVICE, named, with_boxes
from problems.sheets.layout.short_rows import damaged_rows
from problems.sheets.options import SheetOptions
from problems.sheets.sheet import Sheet
from problems.sheets.sources.delimited import delimited_records, detect_delimiter
from problems.sheets.sources.typed_files import MAX_CELLS, typed_format, typed_sheet
from problems.sheets.sources.workbook import SIGNATURES, workbook_records

BULK_BYTES = 2**20  # a smaller file is read sooner than Arrow is loaded
MAX_TEXTS = 20_000_000


def read_sheet(
    path: str | os.PathLike[str],
    *,
    totals: bool = True,
    has_header: bool = False,
    known: Mapping[str, Collection[str]] | None = None,
    **options: Any,
) -> Sheet:
    """Read a file of any kind that holds a table. See `SheetOptions` for the options.

    With `totals` false, closing rows that add up the others are left out. With `has_header`, the
    first row of the table is its header, however like the data it is. So it is with `known`, which
    gives the labels that named columns are known to hold.
    """
    settings, content, source = SheetOptions(**options), read_bytes(path), str(path)
    if kind := typed_format(content):
        for option in sorted(
            {name for name in options if options[name] is not None} - {"encoding"}
        ):
            raise ValueError(f"{source} is {kind.name} file, so it takes no {option}")
        return typed_sheet(content, kind, settings.encoding, source)
    sheet = _Reader(content, source, settings).read(has_header or bool(known), known or {})
    return sheet if totals else without_totals(sheet)


class _Reader:
    """Of a text file or a workbook: a grid of cells, with the table somewhere in it."""

    def __init__(self, content: bytes, source: str, options: SheetOptions) -> None:
        self.source, self.options = source, options
        self.short_rows: dict[int, int] = {}
        self.utf8, self.delimiter, self.word = b"", "", "line"
        self.records: Iterator[Record]
        if content.startswith(SIGNATURES):
            rows, self.decisions = workbook_records(content, options.sheet, source)
            self.records, self.word = iter(rows), "row"
            return
        if options.sheet is not None:
            raise ValueError(f"{source} is not a workbook, so it has no sheets to choose from")
        self.utf8, self.decisions = decode(content, options.encoding, source)
        self.delimiter = options.delimiter or detect_delimiter(self.utf8)
        self.records = delimited_records(self.utf8, self.delimiter, source)

    def read(self, has_header: bool, known: Mapping[str, Collection[str]]) -> Sheet:
        options, last = self.options, self.options.last_line or np.inf
        records = takewhile(lambda record: record.line <= last, self.records)
        opening = self.opening(records)
        rows, places = list(opening.values()), list(opening)
        header = find_header(rows, places, options, self.source, self.word, has_header)
        below = [row for row in rows if row.line >= header.first_line]
        rest = dropwhile(lambda record: record.line < header.first_line, records)
        columns, lines = self.in_bulk(header, below) or self.by_rows(header, chain(below, rest))
        sheet = Sheet(
            source=self.source,
            header=tuple(header.names),
            columns=columns,
            lines=lines,
            line_word=self.word,
            decisions=(*self.decisions, *header.decisions),
            decimal=options.decimal,
            delimiter=self.delimiter or ",",
            may_have_totals=not options.last_line,
        )
        sheet = _filled(sheet, last)
        if not all(name in known.get(name, ()) for name in sheet.header):
            sheet = without_copied_headers(sheet)
        if not len(sheet.lines):
            raise ValueError(f"{self.source} has a header but no rows")
        sheet = sheet if options.last_line else without_notes(sheet)
        sheet = self.with_short_rows(sheet, header) if self.short_rows else sheet
        sheet = named(with_boxes(sheet, header), header, was_found=options.header_line is None)
        if len(sheet.header) == 1 and self.delimiter and not options.delimiter:
            text = "found no delimiter, so there is one column"
            remark = Decision("one column", text, option="delimiter")
            sheet = attrs.evolve(sheet, decisions=(*sheet.decisions, remark))
        return sheet

    def opening(self, records: Iterator[Record]) -> dict[int, Record]:
        """The first rows that are not empty, by their place among all."""
        given = self.options.header_line
        filled = (
            (place, record)
            for place, record in enumerate(records)
            if record.line >= (given or 0) and any(map(read_cell, record.cells))
        )
        opening = dict(islice(filled, OPENING_ROWS))
        if given and given not in (record.line for record in opening.values()):
            raise ValueError(f"{self.source}, {self.word} {given}: there is no header here")
        if not opening:
            raise ValueError(f"{self.source} is empty: it has no header and no rows")
        return opening

    def in_bulk(
        self, header: Header, below: Sequence[Record]
    ) -> tuple[list[Cells], Integers] | None:
        width = len(header.names)
        is_even = below and all(len(row.cells) == width for row in below)
        is_padded = self.delimiter == " " or not self.delimiter.isascii()
        if len(self.utf8) < BULK_BYTES or not self.delimiter or is_padded or not is_even:
            return None
        from problems.sheets.sources.bulk import plain_columns

        if len(self.utf8) > MAX_CELLS:
            self.check_size(self.utf8.count(self.delimiter.encode()))
        sample, first = [row.cells for row in below], below[0].line
        columns = plain_columns(self.utf8, self.delimiter, first, sample, self.options.decimal)
        return (columns, first + np.arange(len(columns[0]))) if columns else None

    def by_rows(self, header: Header, records: Iterable[Record]) -> tuple[list[Cells], Integers]:
        numbering, lines = Numbering(), array("q")
        needed = _extent(header.names) or len(header.names)

        def even_rows() -> Iterator[list[str]]:
            for line, cells in records:
                lines.append(line)
                self.check_size(len(lines) * len(header.names), len(numbering))
                is_even = len(cells) == len(header.names)
                yield cells if is_even else self.evened(line, cells, needed, header)

        grid = numbering.of(chain.from_iterable(even_rows())).reshape(-1, len(header.names))
        texts = list(map(read_cell, numbering))
        columns: list[Cells] = []
        for numbers in grid.T:
            used, positions = np.unique(numbers, return_inverse=True)
            own = [texts[number] for number in used.tolist()]
            columns.append(LabelCells.merging(own, positions.astype(np.int32)))
        return columns, np.array(lines, np.int64)

    def evened(self, line: int, cells: list[str], needed: int, header: Header) -> list[str]:
        """A row as wide as the header. A short one is only noted: it may prove to be a footnote."""
        width, extent = len(header.names), _extent(cells)
        if extent > width:
            raise self.ragged(line, extent, header)
        if extent and len(cells) < needed:
            self.short_rows[line] = len(cells)
        return (cells + [""] * width)[:width]

    def with_short_rows(self, sheet: Sheet, header: Header) -> Sheet:
        """People leave out the delimiters of a row's last cells, if these are empty."""
        width, lines = _extent(header.names) or len(header.names), sheet.lines.tolist()
        widths = np.array([self.short_rows.get(line, width) for line in lines])
        if not len(short := np.flatnonzero(widths < width)):
            return sheet
        last_line = self.utf8.count(b"\n") + 1
        columns = [cells.labelled() for cells in sheet.columns[:width]]
        damaged = np.flatnonzero(damaged_rows(columns, widths, is_cut=lines[-1] == last_line))
        # Between spaces, any cell that is empty leaves no trace.
        for row in short if self.delimiter == " " else damaged:
            error = self.ragged(lines[row], int(widths[row]), header)
            ending = f", or set last_line to {lines[row - 1]} if the table ends there"
            is_foot = row > 0 and (widths[row] == 1 or (widths[row:] < width).all())
            raise ValueError(f"{error}; add the cells that it lacks{ending if is_foot else ''}")
        first = sheet.span(short[0], short[0])
        text = (
            f"took the last cells of {counted(len(short), 'short row')} as empty, first on {first}"
        )
        return attrs.evolve(sheet, decisions=(*sheet.decisions, Decision("short rows", text)))

    def check_size(self, cells: int, texts: int = 0) -> None:
        if cells > MAX_CELLS or texts > MAX_TEXTS:
            limit = f"{MAX_CELLS:,} cells" if cells > MAX_CELLS else f"{MAX_TEXTS:,} distinct cells"
            raise ValueError(f"{self.source} has more than the limit of {limit}")

    def ragged(self, line: int, cells: int, header: Header) -> ValueError:
        model = f"the header (line {header.line})" if header.line else "the first row"
        return ValueError(
            f"{self.source}, {self.word} {line}: {counted(cells, 'cell')} where {model} has "
            f"{len(header.names)}, taking the delimiter to be {self.delimiter!r}"
            + (HEADER_ADVICE if len(header.names) == 1 else "")
        )


def _extent(cells: list[str]) -> int:
    """How many cells there are up to the last one that is filled."""
    return next((end for end in range(len(cells), 0, -1) if read_cell(cells[end - 1])), 0)


def _filled(sheet: Sheet, last_line: float) -> Sheet:
    is_empty = np.ones(len(sheet.lines), bool)
    for cells in sheet.columns:
        if is_empty.any():
            is_empty &= cells.holds("")
    return sheet.take(~is_empty & (sheet.lines <= last_line))
