"""Rows of plain values, written for a spreadsheet or for a page."""

import math
import os
import re
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

from edakit.storage.files import atomic_write
from edakit.storage.spreadsheet import byte_order_mark, field


def check_columns(row: Mapping[str, Any], *names: str) -> None:
    for name in names:
        if name not in list(row):  # `name` may be unhashable
            raise ValueError(f"no column is called {name!r}; there are {', '.join(map(str, row))}")


def write_csv(rows: Sequence[Mapping[str, Any]], path: str | os.PathLike[str]) -> None:
    """Write rows that share their columns. A missing value is an empty cell."""
    columns = list(rows[0]) if rows else []
    table = [columns, *([row[name] for name in columns] for row in rows)]
    lines = [",".join(map(_field, cells)) + "\n" for cells in table]
    with atomic_write(path) as file:
        file.write("".join([byte_order_mark(lines), *lines]).encode())


def _field(value: Any) -> str:
    if value is None:
        return ""
    return str(value) if isinstance(value, Real) else field(str(value))


def markdown(rows: Sequence[Mapping[str, Any]]) -> str:
    """A Markdown table, its columns aligned so that it reads in a terminal too."""
    if not rows:
        return ""
    columns = [[_cell(name), *(_cell(row[name]) for row in rows)] for name in rows[0]]
    widths = [max(3, *map(len, column)) for column in columns]
    lines = [list(map(str.ljust, line, widths)) for line in zip(*columns, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _cell(value: Any) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return "-"
    if isinstance(value, float):
        if abs(value) < 100:
            return f"{value:.3g}"
        return f"{value:,.{int(abs(value) < 100_000)}f}".removesuffix(".0")
    return re.sub(r"[\\|<*`\[$]", r"\\\g<0>", " ".join(str(value).split()))
