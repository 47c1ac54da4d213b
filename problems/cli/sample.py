"""`edakit sample`: draw a table from a network."""

import secrets
from pathlib import Path

from problems.bayesnet import Network, example_network, write_example_clinic
from problems.cli.options import notice
from problems.cli.query import Switch, evidence
from problems.cli.rows import check_out
from problems.cli.table_flags import Texts
from problems.sheets import counted


def sample(
    network: Path | None = None,
    /,
    *,
    out: Path,
    rows: int = 1000,
    seed: int | None = None,
    given: Texts = (),
    soft: Texts = (),
    do: Texts = (),
    effort: float = 1,
    example: Switch = False,
    clinic: Switch = False,
) -> None:
    """Sample a table from a network.

    Parameters
    ----------
    network
        A .json, .bif, .net, .xdsl or .xmlbif network, gzipped or not.
    out
        The table to write: .csv or .tsv, with .gz if wished.
    rows
        How many rows to draw.
    seed
        Repeat an earlier sample. Every run prints its seed.
    given
        What is known of every row: NAME=VALUE. Repeat the flag for more.
    soft
        Uncertain evidence, as for query.
    do
        What is set in every row, whatever its causes: NAME=VALUE.
    effort
        Multiplies the work, if the evidence can be followed only approximately.
    example
        Sample the shipped example network, in place of NETWORK.
    clinic
        Write the tutorial's untidy table of invented patients, in place of NETWORK.
    """
    if (network is not None) + example + clinic != 1:
        raise ValueError("give either a network to sample from, or --example, or --clinic")
    if clinic and (given or soft or do):
        raise ValueError("--clinic takes no evidence")
    check_out(out, *([network] if network else []))
    seed = secrets.randbits(32) if seed is None else seed
    if clinic:
        write_example_clinic(out, rows, seed)
        notice(f"wrote {out}: {counted(rows, 'invented patient')}, seed {seed}")
        return
    model = example_network() if network is None else Network.read(network)
    table = model.sample(rows, seed, **evidence(model, given, soft, do), effort=effort)
    table.write(out)
    size = f"{counted(rows, 'row')} and {counted(len(table.names), 'column')}"
    notice(f"wrote {out}: {size}, seed {seed}")
