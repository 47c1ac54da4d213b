"""A table's observations, as plain columns or as a file."""

import os
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from problems.bayesnet.data.coding import UNKNOWN
from problems.bayesnet.data.column import MISSING
from problems.bayesnet.data.table.model import TableModel
from problems.sheets import number_text, write_coded


def as_dict(table: TableModel) -> dict[str, list[Any]]:
    table, columns = _observations(table), {}
    for place, (name, states) in enumerate(zip(table.names, table.labels, strict=True)):
        labels = np.fromiter([*states, None], object)
        columns[name] = (
            labels[table.codes[:, place]] if states else table.answers.numbers(place)
        ).tolist()
    return columns


def write_table(table: TableModel, path: str | os.PathLike[str]) -> None:
    table = _observations(table.answers)
    labels = [["" if state == MISSING else state for state in own] for own in table.states]
    codes: NDArray[Any] = table.codes.astype(np.int32 if len(table.measured) else np.int16)
    for place in table.measured:
        distinct, codes[:, place] = np.unique(table.numbers(place), return_inverse=True)
        labels[place] = [number_text(number) for number in distinct[np.isfinite(distinct)]]
    for place, own in enumerate(labels):
        codes[table.codes[:, place] == UNKNOWN, place] = len(own)
        own.append("")
    if all("" in own[:-1] or (codes[:, at] == len(own) - 1).any() for at, own in enumerate(labels)):
        labels[0] = [label or MISSING for label in labels[0]]  # an empty row is taken for a gap
    write_coded(path, table.names, labels, codes)


def _observations(table: TableModel) -> TableModel:
    if table.counts is None:
        return table
    return attrs.evolve(table, counts=None).take(
        np.repeat(np.arange(len(table.codes)), table.counts)
    )
