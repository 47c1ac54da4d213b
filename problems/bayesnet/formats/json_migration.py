"""What version 2 had otherwise: a coefficient for each parent, and skip rules only as labels."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import attrs
import numpy as np

from edakit.arrays import Floats
from edakit.dag import Warp
from problems.bayesnet.data.skips import Skip
from problems.bayesnet.formats.json_distributions import (
    Entries,
    Family,
    read_distribution,
    read_limit,
    read_warp,
)
from problems.bayesnet.network.distributions import Axis, Gate, Measurement, Softmax, Sum, Term
from problems.bayesnet.network.distributions.measurement import MAX_DECIMALS

Conditions: TypeAlias = frozenset[tuple[int, int]]
"""Pairs of a parent's place and its state."""
Lines: TypeAlias = list[tuple[Conditions, Floats]]
"""Coefficients x outputs, for the rows that meet some conditions."""


def read_old_distribution(variable: Entries, family: Family) -> Floats | Softmax | Measurement:
    if "softmax" in variable:
        return _softmax(variable["softmax"], family)
    if "gaussian" not in variable:
        return read_distribution(variable, family)
    rest = _gaussian(variable["gaussian"], family)
    if (spike := variable.get("spike")) is None:
        return rest
    if not math.isfinite(spike["value"]):
        raise ValueError("a spike must be at a finite number")
    return attrs.evolve(rest, gate=Gate([spike["value"]], _softmax(spike["softmax"], family)))


def read_old_skips(
    names: Sequence[str], states: Sequence[Sequence[str]], parents: Sequence[Sequence[int]]
) -> Iterator[Skip]:
    """Each rule had a state, whose label named its filter and up to three of that one's states."""
    for variable, family in enumerate(parents):
        for state, label in enumerate(states[variable]):
            for parent in family:
                pattern = rf"\(not applicable: ({re.escape(names[parent])} is (.*))\)"
                if not (match := re.fullmatch(pattern, label, re.DOTALL)):
                    continue
                named = [f" or {each} or " in f" or {match[2]} or " for each in states[parent]]
                codes = tuple(np.flatnonzero(named).tolist())
                skip = Skip(variable, parent, match[1], codes, own_state=state)
                if not named and (cut := re.fullmatch(r"(below|above) ([-+.e0-9]+)", match[2])):
                    end: dict[str, Any] = {cut[1]: float(cut[2])}
                    skip = skip._replace(**end)
                yield skip
                break


def _softmax(entries: Entries, family: Family) -> Softmax:
    coefficients = np.array(entries["coefficients"], np.float64)
    return Softmax(_sum([(frozenset(), coefficients)], _scales(entries["terms"], family), family))


def _gaussian(entries: Entries, family: Family) -> Measurement:
    if not entries["lines"] or not all(line["sd"] > 0 for line in entries["lines"]):
        raise ValueError("there must be one line or more, each with an sd above 0")
    if (decimals := entries.get("decimals")) not in (None, *range(MAX_DECIMALS + 1)):
        raise ValueError(f"there must be from 0 to {MAX_DECIMALS} decimals")
    lines = [(_conditions(line.get("when", {}), family), line) for line in entries["lines"]]
    means = [(when, np.array([line["coefficients"]], np.float64).T) for when, line in lines]
    return Measurement(
        _sum(means, _scales(entries["terms"], family), family),
        _sum([(when, np.log([[line["sd"]]])) for when, line in lines], [], family),
        _warp(entries.get("scale", "number")),
        floor=read_limit(entries.get("floor"), -math.inf),
        ceiling=read_limit(entries.get("ceiling"), math.inf),
        step=0.0 if decimals is None else 1 / 10**decimals,
        typical=entries.get("typical", ()),
    )


def _conditions(when: Entries, family: Family) -> Conditions:
    for parent, state in when.items():
        if state not in family.get(parent, ()):
            raise ValueError(f"{parent!r} is not a parent with the state {state!r}")
    return frozenset((list(family).index(name), family[name].index(when[name])) for name in when)


def _scales(terms: list[Any], family: Family) -> list[Warp | None]:
    """None for a parent that enters by its states."""
    if len(terms) != len(family):
        raise ValueError("there must be one term for each parent")
    return [None if term == "states" else _warp(term) for term in terms]


def _warp(scale: Any) -> Warp:
    if not isinstance(scale, dict) and scale != "number":
        raise ValueError(f'{scale!r} is neither "number" nor the values and scores of a warp')
    return read_warp(None if scale == "number" else scale)


def _sum(lines: Lines, scales: list[Warp | None], family: Family) -> Sum:
    """Each line has an intercept, and then a slope or an effect a state for each parent."""
    sizes = list(map(len, family.values()))
    ends = np.cumsum([1, *(1 if scale else sizes[at] for at, scale in enumerate(scales))])
    if any(own.ndim != 2 or len(own) != ends[-1] for _, own in lines):
        raise ValueError(f"there must be {ends[-1]} coefficients")
    tables: dict[tuple[Axis, ...], Floats] = {}

    def add(when: Conditions, axes: list[Axis], effect: Floats) -> None:
        key = (*(Axis(parent) for parent, _ in sorted(when)), *axes)
        if key not in tables:
            tables[key] = np.zeros([*(axis.length(sizes) for axis in key), effect.shape[-1]])
        tables[key][tuple(state for _, state in sorted(when))] += effect

    for when, coefficients in _as_changes(lines).items():
        intercept, *effects = np.split(coefficients, ends[:-1])
        add(when, [], intercept[0])
        for parent, (scale, effect) in enumerate(zip(scales, effects, strict=True)):
            if (state := dict(when).get(parent)) is not None:
                add(when, [], scale.forward(state) * effect[0] if scale else effect[state])
            elif scale:
                add(when, [Axis(parent, scale.values)], np.outer(scale.scores, effect))
            else:
                add(when, [Axis(parent)], effect)
    return Sum([Term(axes, table) for axes, table in tables.items()])


def _as_changes(lines: Lines) -> dict[Conditions, Floats]:
    """A row follows the last line whose conditions it meets, or else the first. That line is the
    sum of the changes whose conditions it meets."""
    changes: dict[Conditions, Any] = defaultdict(float, {frozenset(): lines[0][1]})
    for when, coefficients in lines[1:]:
        for earlier, change in list(changes.items()):
            if len(dict(both := earlier | when)) == len(both):
                changes[both] = changes[both] - change
        changes[when] = changes[when] + coefficients
    return changes
