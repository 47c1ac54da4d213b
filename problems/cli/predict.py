"""`edakit predict` and `edakit forecast`: answers for a table's rows, and for those to come."""

from pathlib import Path

from problems.bayesnet import Network
from problems.cli.impute import RowFlags, check_out
from problems.cli.process import notice
from problems.sheets import counted, write_sheet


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
