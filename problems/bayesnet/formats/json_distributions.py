"""Each kind of distribution as entries of a variable in JSON, and back."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from edakit.arrays import Floats
from edakit.dag import Warp
from problems.bayesnet.network.distributions import (
    NOT_APPLICABLE,
    Axis,
    Category,
    Gate,
    Measurement,
    ProbabilityTable,
    Softmax,
    Sum,
    Term,
    UnknownTable,
)

Family: TypeAlias = Mapping[str, Sequence[str]]
"""The states of each parent, in the parents' order."""
Entries: TypeAlias = dict[str, Any]

SKIPPED = "not applicable"  # among a gate's values, since JSON has no infinity


def entries_of(distribution: Category | Measurement, family: Family) -> Entries:
    match distribution:
        case ProbabilityTable(table):
            return {"table": table.tolist()}
        case Softmax(log_odds):
            return {"log_odds": _terms(log_odds, family)}
        case Measurement():
            return {"measurement": _measurement(distribution, family)}
        case UnknownTable():
            distribution.refuse()
    raise ValueError(f"JSON cannot hold a distribution of type {type(distribution).__name__}")


def _measurement(own: Measurement, family: Family) -> Entries:
    return {
        "mean": _terms(own.mean, family),
        "log_spread": _terms(own.log_spread, family),
        "warp": _warp(own.warp),
        "shape": _warp(own.shape),
        "gate": own.gate
        and {
            "values": [SKIPPED if each == NOT_APPLICABLE else each for each in own.gate.values],
            **entries_of(own.gate.softmax, family),
        },
        "floor": _finite(own.floor),
        "ceiling": _finite(own.ceiling),
        "step": own.step,
        "origin": own.origin,
        "data_range": list(map(_finite, own.data_range)),
        "typical": own.typical,
        "heaps": own.heaps,
    }


def _terms(total: Sum, family: Family) -> list[Entries]:
    def entries(axis: Axis) -> Entries:
        knots = {"knots": axis.knots, "can_skip": axis.can_skip} if axis.knots else {}
        return {"parent": names[axis.parent], **knots}

    names = list(family)
    return [
        {"axes": list(map(entries, term.axes)), "table": term.table.tolist()}
        for term in total.terms
    ]


def _warp(warp: Warp) -> Entries | None:
    return None if warp == Warp() else {"values": warp.values, "scores": warp.scores}


def _finite(limit: float) -> float | None:
    return limit if math.isfinite(limit) else None


def read_distribution(variable: Entries, family: Family) -> Floats | Softmax | Measurement:
    """The network checks that it suits its variables."""
    if "measurement" in variable:
        return _read_measurement(variable["measurement"], family)
    if "log_odds" in variable:
        return Softmax(_read_sum(variable["log_odds"], family))
    return _read_grid(variable["table"])


def _read_measurement(entries: Entries, family: Family) -> Measurement:
    gate, (lowest, highest) = entries.get("gate"), entries.get("data_range", (None, None))
    if gate is not None:
        values = [NOT_APPLICABLE if each == SKIPPED else each for each in gate["values"]]
        gate = Gate(values, Softmax(_read_sum(gate["log_odds"], family)))
    return Measurement(
        _read_sum(entries["mean"], family),
        _read_sum(entries["log_spread"], family),
        read_warp(entries.get("warp")),
        read_warp(entries.get("shape")),
        gate,
        read_limit(entries.get("floor"), -math.inf),
        read_limit(entries.get("ceiling"), math.inf),
        float(entries.get("step", 0)),
        float(entries.get("origin", 0)),
        (read_limit(lowest, -math.inf), read_limit(highest, math.inf)),
        entries.get("typical", ()),
        entries.get("heaps", ()),
    )


def _read_sum(terms: list[Entries], family: Family) -> Sum:
    def axis(entries: Entries) -> Axis:
        if (parent := entries["parent"]) not in places:
            raise ValueError(f"{parent!r} is not a parent")
        return Axis(places[parent], entries.get("knots", ()), bool(entries.get("can_skip")))

    places = {name: place for place, name in enumerate(family)}
    return Sum([Term([*map(axis, term["axes"])], _read_grid(term["table"])) for term in terms])


def _read_grid(table: Any) -> Floats:
    try:
        return np.array(table, np.float64)
    except ValueError:
        raise ValueError("a table is not a grid of numbers") from None


def read_warp(entries: Entries | None) -> Warp:
    return Warp() if entries is None else Warp(entries["values"], entries["scores"])


def read_limit(limit: Any, otherwise: float) -> float:
    return otherwise if limit is None else float(limit)
