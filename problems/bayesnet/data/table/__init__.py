"""A table of categories and measurements: what a network is learned from, and what it samples."""

import os
from typing import Any

import attrs

from problems.bayesnet.data.coding import UNKNOWN
from problems.bayesnet.data.column import MISSING
from problems.bayesnet.data.options import TableOptions
from problems.bayesnet.data.table.model import Labels, TableModel
from problems.bayesnet.data.table.reading import read_table
from problems.bayesnet.data.table.writing import as_dict, write_table
from problems.bayesnet.data.warning import TableWarning, warn_of
from problems.sheets import Decision

__all__ = ["MISSING", "UNKNOWN", "Decision", "Labels", "Table", "TableWarning"]


@attrs.frozen(repr=False, unsafe_hash=False)
class Table(TableModel):
    """`codes[row, column]` is an index into `states[column]`, or `UNKNOWN` for a blank.

    A measurement has no states. Its numbers are in `values`, and its code is 0 where it has one.
    With `counts`, each row stands for that many observations.
    """

    @classmethod
    def read(cls, source: Any, **options: Any) -> "Table":
        """Read a file, a pandas or polars frame, a dict of columns, a 2-D array or a Table.

        What is decided without an option is kept in `decisions`. A `TableWarning` lists the
        decisions that change data or leave it out.

        Args:
            source: The path or the data.
            **options: Such as `columns`, `categorical`, `bins`, `keep_missing` and `weights`. The
                manual's page on tables describes each.
        """
        if isinstance(source, Table) and not options:
            return source
        settings = TableOptions(**options)
        table = read_table(cls, source, settings)
        earlier = source.decisions if isinstance(source, Table) else ()
        warn_of([each for each in table.decisions if each not in earlier], settings)
        return table

    def to_dict(self) -> dict[str, list[Any]]:
        """Each column's labels or numbers, one an observation: what a `DataFrame` is made from.

        A blank is None among labels. A number that is unknown or not applicable is NaN.
        """
        return as_dict(self)

    def write(self, path: str | os.PathLike[str]) -> None:
        """Save as .csv or .tsv, with .gz if wished: one line an observation.

        A skipped question is left blank, as in a survey's own file.
        """
        write_table(self, path)
