"""From what users give, in their own labels and units, to cells: indices of states, or numbers."""

import math
import os
import warnings
from collections.abc import Iterable, Mapping, Sequence, Sized
from contextlib import suppress
from numbers import Real
from typing import Any, Protocol, runtime_checkable

import attrs
import numpy as np

from problems.bayesnet.data.options import TableOptions
from problems.bayesnet.data.skips import NOT_APPLICABLE
from problems.bayesnet.data.table import UNKNOWN, Table, TableWarning
from problems.bayesnet.inference.asking import Reading
from problems.bayesnet.inference.skip_rules import skipped_cells
from problems.bayesnet.network.distributions import Axis, Measurement, ProbabilityTable, Sum, Term
from problems.bayesnet.network.model import NetworkModel
from problems.sheets import Sheet, as_text, listed, read_sheet, without_totals

SKIPPED = ("not applicable", "(not applicable)", NOT_APPLICABLE)
UNREAD = 1000.0  # sds: how far a measurement that does not apply is from any reading of it


@runtime_checkable
class _HasItems(Protocol):
    """A Mapping, or a row of a pandas frame, which is none."""

    def items(self) -> Iterable[tuple[Any, Any]]: ...


class EvidenceReader:
    """Reads single values. None, NaN and an empty text are unknown."""

    def __init__(self, network: NetworkModel) -> None:
        self.names, self.states = network.names, network.states
        self.places = {name: place for place, name in enumerate(network.names)}
        self.codes: list[dict[Any, float]] = [
            {key: code for keys in (labels, states) for code, key in enumerate(keys)}
            for labels, states in zip(network.labels, network.states, strict=True)
        ]
        self.skipped = skipped_cells(network)
        for variable, cell in self.skipped.items():
            self.codes[variable] = dict.fromkeys(SKIPPED, cell) | self.codes[variable]

    def read(
        self,
        network: NetworkModel,
        values: Mapping[Any, Any] | None,
        soft: dict[int, Any] | None = None,
    ) -> dict[int, float]:
        """The cell of each variable that is known. Soft evidence is put in `soft`."""
        if values is None:
            return {}
        if not isinstance(values, _HasItems):
            raise TypeError(f"evidence must map variables' names to values, not be {values!r}")
        cells = {}
        for name, value in values.items():
            variable = self.place(network, name)
            if soft is not None and isinstance(value, Mapping):
                soft[variable] = value
            elif not math.isnan(cell := self.cell(variable, value)):
                cells[variable] = cell
        return cells

    def reading(self, variable: int, soft: Mapping[Any, Any]) -> tuple[Reading, bool]:
        """With whether the question was then asked."""
        name, states = self.names[variable], self.states[variable]
        if not all(isinstance(each, Real) and math.isfinite(each) for each in soft.values()):
            raise ValueError(f"soft evidence on {name!r} takes finite numbers, not {soft!r}")
        if not states:
            if soft.keys() != {"value", "sd"} or soft["sd"] <= 0:
                raise ValueError(f"soft evidence on {name!r} needs a 'value', and an 'sd' above 0")
            value, sd, can_skip = soft["value"], soft["sd"], variable in self.skipped
            means = [[0], [1]] + ([[value + UNREAD * sd]] if can_skip else [])
            mean = Sum([Term([Axis(0, (0, 1), can_skip)], means)])
            return Reading(Measurement(mean, Sum.linear(math.log(sd))), value), True
        given = {self.cell(variable, label): weight for label, weight in soft.items()}
        skipped = self.skipped.get(variable, -1)
        weights = np.array([given.get(at, 0 if at == skipped else -1) for at in range(len(states))])
        if weights.min() < 0 or not weights.any():
            raise ValueError(
                f"soft evidence on {name!r} needs a likelihood of 0 or more, not all 0, "
                f"for each of its states: {listed(states, 8)}"
            )
        shares = weights[:, None] / weights.max()
        table = ProbabilityTable(np.hstack([shares, 1 - shares]), (len(states),))
        return Reading(table, 0), not given.get(skipped)

    def place(self, network: NetworkModel, name: Any) -> int:
        return self.places[name] if name in self.places else network.index(as_text(name))

    def cell(self, variable: int, value: Any) -> float:
        name, states = self.names[variable], self.states[variable]
        try:
            return self.codes[variable][value]
        except (KeyError, TypeError):
            if not _is_single(value):
                raise TypeError(f"give {name!r} one value, not {value!r}") from None
        if not (text := as_text(value)):
            return math.nan
        if not states:
            with suppress(TypeError, ValueError, OverflowError):
                if math.isfinite(number := float(value)):
                    return number
            raise ValueError(f"{name!r} is a measurement, so give it a number, not {value!r}")
        # As a table's cell: by another spelling, or by the interval that holds it.
        with suppress(ValueError), warnings.catch_warnings(action="ignore", category=TableWarning):
            like = Table([name], [states], np.empty((0, 1), np.int16))
            code = int(Table.read({name: [text]}, like=like, decimal=".").codes[0, 0])
            if code != UNKNOWN:
                return code
        raise ValueError(f"{name!r} has no state {value!r}: its states are {listed(states, 8)}")


def _is_single(value: Any) -> bool:
    return isinstance(value, str | bytes) or not isinstance(value, Sized)


def is_one_row(data: Any) -> bool:
    return isinstance(data, Mapping) and all(map(_is_single, data.values()))


def read_file(
    network: NetworkModel, data: Any, options: Mapping[str, Any]
) -> tuple[Any, Mapping[str, Any]]:
    """A path's sheet, and the options that are left to apply. Other data is given back as it is."""
    if not isinstance(data, str | os.PathLike):
        return data, options
    settings = TableOptions(like=network, **options)
    names, known = settings.names, settings.known_columns()
    sheet = read_sheet(data, known=known, **settings.for_files())
    if names and len(names) != len(sheet.header):
        raise ValueError(f"names has {len(names)} entries, for {len(sheet.header)} columns")
    used = {"names", *settings.for_files()} - {"decimal"}
    left = {name: value for name, value in options.items() if name not in used}
    return attrs.evolve(sheet, header=names or sheet.header), left


def read_rows(
    network: NetworkModel, data: Any, options: Mapping[str, Any], **unread: Sequence[str]
) -> Table:
    """Rows in the network's columns and states. A dict of single values is one row."""
    if isinstance(data, Table) and (data.names, data.states) == (network.names, network.states):
        is_ready = options.keys() <= {"nearest"}
        return data if is_ready else Table.read(data, like=network, **unread, **options)
    if is_one_row(data):
        data = {name: [value] for name, value in data.items()} or {network.names[0]: [None]}
    elif isinstance(data, Sheet):
        data = without_totals(data)
    return Table.read(data, like=network, **unread, **options)


def read_partly(
    network: NetworkModel,
    data: Any,
    options: Mapping[str, Any],
    expected: Iterable[str],
    unknown: Sequence[str] = (),
) -> Table:
    """Columns that the data lacks are blank. An `expected` one may be misspelt, which is said."""
    data, options = read_file(network, data, options)
    optional = [name for name in network.names if name not in unknown]
    unexpected = list(set(optional) - set(expected))
    if is_one_row(data) and set(data) <= set(network.names):
        unexpected = optional
    try:
        return read_rows(network, data, options, unknown=unknown, optional=unexpected)
    except ValueError as error:
        absence = error
    table = read_rows(network, data, options, unknown=unknown, optional=optional)
    if (table.codes == UNKNOWN).all():
        raise absence
    warnings.warn(f"took absent columns as unknown: {absence}", TableWarning, stacklevel=4)
    return table


def read_for(network: NetworkModel, target: int, data: Any, options: Mapping[str, Any]) -> Table:
    """Only the target's parents, children and their other parents are read, if none is blank."""
    data, options = read_file(network, data, options)
    options = {"nearest": True, **options}
    members = {*network.parents[target], *network.children[target]}
    members.update(
        parent for child in network.children[target] for parent in network.parents[child]
    )
    blanket = sorted(members - {target})
    names = [network.names[variable] for variable in blanket]
    others = list(set(network.names) - set(names))
    table = read_rows(network, data, options, unknown=others, optional=names)
    if (table.codes[:, blanket] != UNKNOWN).all():
        return table
    return read_partly(network, data, options, names, [network.names[target]])
