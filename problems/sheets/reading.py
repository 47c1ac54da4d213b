"""From a file to a `Sheet`."""

import os
from array import array
from collections.abc import Iterable, Iterator
from itertools import chain, dropwhile, islice, takewhile
from typing import Any

import attrs
import numpy as np

from edakit.storage import guard
from problems.sheets import layout
from problems.sheets.cells import Record, read_cell
from problems.sheets.decision import Decision, counted, listed
from problems.sheets.decoding import detect_encoding, read_bytes
from problems.sheets.delimited import delimited_records, detect_delimiter
from problems.sheets.numbers import is_number
from problems.sheets.options import SheetOptions
from problems.sheets.sheet import Sheet, check_names
from problems.sheets.workbook import SIGNATURES, workbook_records

MAX_CELLS = 500_000_000
MAX_TEXTS = 20_000_000
_HEADER_ADVICE = "; if the names are on another line, set header_line (0 for none)"


def read_sheet(path: str | os.PathLike[str], **options: Any) -> Sheet:
    """Read a CSV or TSV file, gzipped or not, or a workbook. See `SheetOptions` for the options."""
    return _Reader(str(path), SheetOptions(**options)).read(read_bytes(path))


class _TextIndex(dict[str, int]):
    """Numbers each cleaned text as it is first met. The empty cell is 0."""

    def __init__(self, source: str) -> None:
        super().__init__({"": 0})
        self.source = source
        self.texts = [""]

    def __missing__(self, raw: str) -> int:
        text = read_cell(raw)
        spelling = text if text == raw or read_cell(text) == text else guard(text)
        if spelling not in self:
            self[spelling] = len(self.texts)
            self.texts.append(text)
        if len(self.texts) > MAX_TEXTS:
            raise ValueError(
                f"{self.source} has more than the limit of {MAX_TEXTS:,} distinct cells"
            )
        return self.setdefault(raw, self[spelling])


class _Reader:
    def __init__(self, source: str, options: SheetOptions) -> None:
        self.source = source
        self.options = options
        self.delimiter: str | None = None
        self.line_word = "line"
        self.decisions: list[Decision] = []
        self.lines = array("q")
        self.short_rows: dict[int, int] = {}

    def read(self, content: bytes) -> Sheet:
        records = self.open(content)
        if (last := self.options.last_line) is not None:
            records = takewhile(lambda record: record.line <= last, records)
        header, records = self.split_header(records)
        if (first := self.options.first_line) is not None:
            records = dropwhile(lambda record: record.line < first, records)
        sheet = self.trim(self.gather(header, records))
        for row in np.flatnonzero(np.isin(sheet.lines, list(self.short_rows)))[:1]:
            line = int(sheet.lines[row])
            raise self.ragged(line, self.short_rows[line], header)
        sheet = self.name_columns(sheet, header)
        if len(sheet.header) == 1 and self.delimiter and not self.options.delimiter:
            self.decide("one column", "found no delimiter, so there is one column", "delimiter")
        return attrs.evolve(sheet, decisions=tuple(self.decisions))

    def where(self, line: int) -> str:
        return f"{self.source}, {self.line_word} {line}"

    def decide(self, kind: str, text: str, option: str | None = None) -> None:
        self.decisions.append(Decision(kind, text, option=option))

    def span(self, first: int, last: int) -> str:
        word = self.line_word
        return f"{word} {first}" if first == last else f"{word}s {first} to {last}"

    def open(self, content: bytes) -> Iterator[Record]:
        if content.startswith(SIGNATURES):
            records, self.decisions = workbook_records(content, self.options.sheet, self.source)
            self.line_word = "row"
            return iter(records)
        if self.options.sheet is not None:
            raise ValueError(f"{self.source} is not a workbook, so it has no sheets to choose from")
        encoding = self.options.encoding or detect_encoding(content)
        if encoding == "cp1252" and not self.options.encoding and not content.isascii():
            self.decide("encoding", "the file is not UTF-8: read it as Windows-1252", "encoding")
        self.delimiter = self.options.delimiter or detect_delimiter(content, encoding, self.source)
        return delimited_records(content, encoding, self.delimiter, self.source)

    def split_header(self, records: Iterator[Record]) -> tuple[Record, Iterator[Record]]:
        given = self.options.header_line
        filled = (
            (place, record)
            for place, record in enumerate(records)
            if record.line >= (given or 0) and any(map(read_cell, record.cells))
        )
        by_place = dict(islice(filled, layout.OPENING_ROWS))
        raw = list(by_place.values())
        opening = [Record(line, list(map(read_cell, cells))) for line, cells in raw]
        if given and (not opening or opening[0].line != given):
            raise ValueError(f"{self.where(given)}: there is no header here")
        if not opening:
            raise ValueError(f"{self.source} is empty: it has no header and no rows")
        if given == 0:
            return Record(0, [""] * len(opening[0].cells)), chain(raw, records)
        index = 0 if given else layout.find_header(opening, list(by_place))
        if index:
            skipped = self.span(opening[0].line, opening[index - 1].line)
            title = listed(filter(None, opening[0].cells), 2)
            self.decide("title", f"skipped {skipped}, above the header: {title}", "header_line")
        return opening[index], chain(raw[index + 1 :], records)

    def gather(self, header: Record, records: Iterable[Record]) -> Sheet:
        index = _TextIndex(self.source)
        texts = chain.from_iterable(self.even_rows(header, records))
        cells = np.fromiter(map(index.__getitem__, texts), np.int32)
        return Sheet(
            source=self.source,
            header=tuple(header.cells),
            texts=index.texts,
            cells=cells.reshape(-1, len(header.cells)),
            lines=np.array(self.lines, np.int64),
            line_word=self.line_word,
            decimal=self.options.decimal,
            delimiter=self.delimiter or ",",
        )

    def even_rows(self, header: Record, records: Iterable[Record]) -> Iterator[list[str]]:
        """Rows as wide as the header. A short one is only noted: it may prove to be a footnote."""
        width, needed = len(header.cells), _extent(header.cells) or len(header.cells)
        for line, cells in records:
            if len(cells) != width:
                extent = _extent(cells)
                if extent > width:
                    raise self.ragged(line, extent, header)
                if extent == 0:
                    continue
                if len(cells) < needed:
                    self.short_rows[line] = len(cells)
                if len(self.short_rows) > layout.OPENING_ROWS:
                    raise self.ragged(*next(iter(self.short_rows.items())), header)
                cells = (cells + [""] * width)[:width]
            self.lines.append(line)
            if len(self.lines) * width > MAX_CELLS:
                raise ValueError(f"{self.source} has more than the limit of {MAX_CELLS:,} cells")
            yield cells

    def ragged(self, line: int, cells: int, header: Record) -> ValueError:
        model = f"the header (line {header.line})" if header.line else "the first row"
        return ValueError(
            f"{self.where(line)}: {counted(cells, 'cell')} where {model} has "
            f"{len(header.cells)}, taking the delimiter to be {self.delimiter!r}"
            + (_HEADER_ADVICE if len(header.cells) == 1 else "")
        )

    def trim(self, sheet: Sheet) -> Sheet:
        """Leave out the rows that hold no data."""
        sheet = _without(sheet, np.flatnonzero(~sheet.cells.any(axis=1)).tolist())
        if copies := layout.repeated_headers(sheet):
            first = self.span(*sheet.lines[[copies[0]] * 2])
            text = f"skipped {counted(len(copies), 'row')} repeating the header, first on {first}"
            self.decide("repeated header", text)
            sheet = _without(sheet, copies)
        if not len(sheet.cells):
            raise ValueError(f"{self.source} has a header but no rows")
        if self.options.last_line is None and (footer := layout.footer_rows(sheet)):
            sheet = self.skip(sheet, slice(-footer, None), "totals or notes", "last_line")
        if self.options.first_line is None and any(sheet.header) and layout.has_units(sheet):
            sheet = self.skip(sheet, slice(1), "units or descriptions", "first_line")
        elif self.options.first_line is None and layout.starts_oddly(sheet):
            line = self.span(sheet.lines[0], sheet.lines[0])
            self.decide("odd row", f"took {line} as data, though it is like no other", "first_line")
        return sheet

    def skip(self, sheet: Sheet, part: slice, reason: str, option: str) -> Sheet:
        rows = list(range(len(sheet.cells))[part])
        shown = listed((sheet.texts[cell] for cell in sheet.cells[rows[0]] if cell), 3)
        lines = self.span(sheet.lines[rows[0]], sheet.lines[rows[-1]])
        self.decide("skipped rows", f"skipped {lines}, as {reason}: {shown}", option)
        return _without(sheet, rows)

    def name_columns(self, sheet: Sheet, header: Record) -> Sheet:
        """Name the columns that have no name, or leave them out if they hold next to nothing."""
        names = [name or f"column {place}" for place, name in enumerate(sheet.header, 1)]
        check_names(names, self.where(header.line), _HEADER_ADVICE)
        kept = []
        for column, name in enumerate(sheet.header):
            rows = [] if name else np.flatnonzero(sheet.cells[:, column]).tolist()
            if name or len(rows) > (len(sheet.cells) / 4 if header.line else 0):
                kept.append(column)
            elif rows:
                line = self.span(*sheet.lines[[rows[0]] * 2])
                text = f"left out: it has no name and only {counted(len(rows), 'cell')} ({line})"
                self.decisions.append(Decision("stray cells", text, names[column]))
        if header.line and self.options.header_line is None:
            self.check_header(sheet, header.line, kept)
        cells = sheet.cells if len(kept) == len(names) else sheet.cells[:, kept]
        return attrs.evolve(sheet, header=tuple(names[column] for column in kept), cells=cells)

    def check_header(self, sheet: Sheet, line: int, columns: list[int]) -> None:
        unnamed = sum(not sheet.header[column] for column in columns)
        if unnamed > len(columns) / 2:
            raise ValueError(f"{self.where(line)}: {unnamed} columns have no name{_HEADER_ADVICE}")
        if all(
            is_number(sheet.header[column]) or sheet.header[column] in sheet.column(column)[0]
            for column in columns
        ):
            text = f"took {self.span(line, line)} as the header, though it looks like data"
            self.decide("header", text, "header_line")


def _extent(cells: list[str]) -> int:
    """How many cells there are up to the last one that is filled."""
    return next((end for end in range(len(cells), 0, -1) if read_cell(cells[end - 1])), 0)


def _without(sheet: Sheet, rows: list[int]) -> Sheet:
    if not rows:
        return sheet
    cells, lines = np.delete(sheet.cells, rows, axis=0), np.delete(sheet.lines, rows)
    return attrs.evolve(sheet, cells=cells, lines=lines)
