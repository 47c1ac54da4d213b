"""Tables as people save and hold them, read into columns of cells and written back."""

from problems.sheets.cells import MARKERS, as_text, cell_text, clean, number_text, plain_spelling
from problems.sheets.columns import Cells, Declared, LabelCells, NumberCells, Positions
from problems.sheets.decision import Decision, counted, listed, suggestion
from problems.sheets.decoding import read_bytes, read_text
from problems.sheets.layout.footer import adds_up, without_totals
from problems.sheets.numbers import (
    Numbers,
    odd_unit,
    parse_numbers,
    singular,
    size,
    split_flag,
    split_unit,
    usual_affixes,
)
from problems.sheets.options import SheetOptions
from problems.sheets.reading import read_sheet
from problems.sheets.sheet import Sheet, check_names
from problems.sheets.sources.frames import frame_sheet
from problems.sheets.sources.workbook import is_workbook
from problems.sheets.writing import check_sheet_path, write_coded, write_sheet

__all__ = [
    "MARKERS",
    "Cells",
    "Decision",
    "Declared",
    "LabelCells",
    "NumberCells",
    "Numbers",
    "Positions",
    "Sheet",
    "SheetOptions",
    "adds_up",
    "as_text",
    "cell_text",
    "check_names",
    "check_sheet_path",
    "clean",
    "counted",
    "frame_sheet",
    "is_workbook",
    "listed",
    "number_text",
    "odd_unit",
    "parse_numbers",
    "plain_spelling",
    "read_bytes",
    "read_sheet",
    "read_text",
    "singular",
    "size",
    "split_flag",
    "split_unit",
    "suggestion",
    "usual_affixes",
    "without_totals",
    "write_coded",
    "write_sheet",
]
