"""Giving a table of rows in time its further columns: the lags, and the clock's terms."""

from typing import Any

import attrs
import numpy as np

from edakit.arrays import Floats
from problems.bayesnet.data.coding import UNKNOWN
from problems.bayesnet.data.table.model import AnyTable
from problems.bayesnet.data.time.choosing import choose_timeline
from problems.bayesnet.data.time.clock import Timing
from problems.sheets import Decision, counted, listed


def with_lags(table: AnyTable, timing: Timing, lags: int | None) -> AnyTable:
    """The rows that have all their lags, with those and the clock's terms as columns."""
    timeline = choose_timeline(table.columns(), table.sizes > 0, timing, lags)
    sources, terms = [variable for variable, _ in timeline.sources], timeline.terms
    added = [f"{table.names[variable]}[t-{lag}]" for variable, lag in timeline.lagged]
    is_kept = np.all([timing.before(lag) >= 0 for lag in range(timeline.lags + 1)], axis=0)
    text = (
        f"took a step as {timing.clock}, and looked {counted(timeline.lags, 'step')} back; "
        f"used {counted(int((~is_kept).sum()), 'row')} at a start or after a gap only as lags"
    )
    if terms:
        text += f"; allowed for {listed(dict.fromkeys(map(str, terms)))}"
    return with_columns(
        table,
        timeline.extended(table.columns(), timing),
        names=[*table.names, *added, *(term.name(table.names) for term in terms)],
        states=[*(table.states[each] for each in sources), *(term.states for term in terms)],
        labels=(*(table.labels[each] for each in sources), *(term.states for term in terms)),
        ordered=[place for place, each in enumerate(sources) if each in table.ordered],
        decisions=[*table.decisions, Decision("time", text, timing.clock.column, "lags")],
        timeline=timeline,
    ).take(is_kept)


def with_columns(table: AnyTable, columns: Floats, **changes: Any) -> AnyTable:
    is_measured = np.array([not states for states in changes.get("states", table.states)])
    codes = np.where(np.isnan(columns), UNKNOWN, np.where(is_measured[:, None], 0, columns))
    values = columns[is_measured].T if is_measured.any() else None
    if (were_set := table.interventions) is not None:
        changes["interventions"] = np.pad(were_set, [(0, 0), (0, len(codes) - len(table.names))])
    return attrs.evolve(table, codes=codes.T.astype(np.int16), values=values, **changes)
