"""`edakit impute`, `predict` and `forecast`: a network's answers for the rows of a table."""

import dataclasses
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from problems.bayesnet import Network
from problems.cli.process import notice
from problems.cli.table_flags import Texts, split_commas
from problems.sheets import check_sheet_path, counted, write_sheet


@Parameter(name="*")
@dataclasses.dataclass(frozen=True, kw_only=True)
class RowFlags:
    seed: int = 0
    """Of the draws, for rows whose answer has to be sampled."""
    effort: float = 1
    """Multiplies the number of draws."""
    missing: Annotated[Texts, Parameter(allow_leading_hyphen=True)] = ()
    """More markers of a gap, such as -99,refused."""
    sheet: str | None = None
    """Which sheet of a workbook to read."""
    header_line: int | None = None
    """The line with the columns' names."""
    delimiter: str | None = None
    """What parts the cells."""
    decimal: str | None = None
    """'.' or ','."""
    encoding: str | None = None
    """Such as cp1251."""

    def options(self) -> dict[str, Any]:
        given = {name: value for name, value in vars(self).items() if value not in (None, ())}
        return given | ({"missing": split_commas(*self.missing)} if self.missing else {})


def check_out(out: Path, *inputs: Path) -> None:
    if out.exists() and any(map(out.samefile, inputs)):
        raise ValueError(f"cannot write {out}: it is an input of this run")
    check_sheet_path(out)


def impute(
    network: Path,
    table: Path,
    /,
    *,
    out: Path,
    times: int | None = None,
    flags: RowFlags | None = None,
) -> None:
    """Fill each gap in a table with its likeliest state or its mean, given the rest of its row.

    Parameters
    ----------
    network
        A network's file.
    table
        The rows. Known cells, and columns that the network lacks, are kept.
    out
        The table to write: .csv or .tsv, with .gz if wished.
    times
        Draw so many imputations for a pooled analysis, numbered in a last column.
    """
    check_out(out, network, table)
    options = (flags or RowFlags()).options()
    cells = Network.read(network).save_imputed(table, out, times=times, **options)
    notice(f"wrote {out}: filled {counted(cells, 'gap')}")


def predict(
    network: Path, table: Path, /, *, target: str, out: Path, flags: RowFlags | None = None
) -> None:
    """Predict a variable for each row of a table, from whatever else the row has.

    Parameters
    ----------
    network
        A network's file.
    table
        The rows. They may have gaps anywhere.
    target
        The variable to predict. Its own column, if there is one, is kept but not used.
    out
        The table to write, with the predictions in further columns: .csv or .tsv.
    """
    check_out(out, network, table)
    rows = Network.read(network).save_predicted(
        target, table, out, **(flags or RowFlags()).options()
    )
    notice(f"wrote {out}: {target} predicted for {counted(rows, 'row')}")


def forecast(
    network: Path,
    table: Path,
    /,
    *,
    out: Path,
    steps: int = 1,
    level: float = 0.9,
    flags: RowFlags | None = None,
) -> None:
    """Forecast each variable for the steps after the last row of each subject.

    Parameters
    ----------
    network
        The .json file of a network that was learned with --time.
    table
        The series so far.
    out
        The table to write: .csv or .tsv, with .gz if wished.
    steps
        How many steps ahead.
    level
        The probability within each interval.
    """
    check_out(out, network, table)
    options = (flags or RowFlags()).options()
    columns = Network.read(network).forecast(table, steps, level=level, **options)
    write_sheet(out, list(columns), zip(*columns.values(), strict=True))
    notice(f"wrote {out}: {counted(steps, 'step')} ahead")
