"""A figure against one setting of a grid."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from edakit.checks import check_choice
from edakit.study.analysis.scaling import MEASURES, chosen_measure, estimate
from edakit.study.analysis.statistics import mean_interval, summarize
from edakit.study.plots.style import (
    MEASURE_LABELS,
    Shift,
    axes_for,
    errors_of,
    finish,
    label,
    lay_out_axis,
    line_style,
    log_scale,
    mark_unsolved,
    point_style,
    side_by_side,
)
from edakit.study.results import Results
from edakit.study.saved.rows import COLUMNS, Row, check_one_problem, group_by, grouped

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def setting(
    results: Results, name: str, axes: Axes | None = None, *, of: str | None = None
) -> Figure:
    """A measure on one problem against a setting of a `grid`, with 95% intervals.

    Each combination of the other settings gets a line. An algorithm that lacks the setting is a
    horizontal line. A cross at the top marks a setting with no successful, or no feasible, run.

    Args:
        results: Runs on one problem, or on the instances of one kind and size.
        name: The setting.
        axes: Where to draw. By default, a new figure.
        of: "success_ratio", "mean_value", or a measure of `Results.scaling`. The default is that
            method's, or "mean_value" for runs with no target.
    """
    check_one_problem(results.rows)
    results.column(name)
    if name not in (settings := _settings(results.rows[0])):
        raise ValueError(f"{name!r} is no setting of a grid")
    if of is None and None in results.column("target"):
        of = "mean_value"
    if of is not None:
        check_choice("of", of, *MEASURE_LABELS)
    if of != "mean_value":
        measure = chosen_measure(results.rows, None if of == "success_ratio" else of)
        of = of or measure
    grids = {row["grid"] for row in results.rows if row[name] is not None}
    varied = [row for row in results.rows if row["grid"] in grids]
    others = [each for each in settings if each != name]
    lines = group_by(varied, lambda row: _line_name(row, others))
    levels = grouped((row for row in results.rows if row["grid"] not in grids), "algorithm")
    axes = axes or axes_for([*lines, *levels])
    places, shifted = _lay_out(axes, list(grouped(varied, name)))
    for index, (line, rows) in enumerate(lines.items()):
        points = dict(sorted((places[at], _point(r, of)) for at, r in grouped(rows, name).items()))
        across = shifted(np.array(list(points)), side_by_side(index, len(lines)))
        values, errors = errors_of(list(points.values()))
        axes.errorbar(across, values, errors, label=label(line), **point_style(index))
        mark_unsolved(axes, across[np.isnan(values)], index)
    for index, (line, rows) in enumerate(levels.items(), len(lines)):
        axes.axhline(_point(rows, of)[0], label=label(line), **line_style(index))
    if of in MEASURES and any(
        estimate(rows, of).units for rows in [*lines.values(), *levels.values()]
    ):
        log_scale(axes)
    return finish(axes, label(name), f"{MEASURE_LABELS[of]} (95% interval)")


def _settings(row: Row) -> list[str]:
    found = ("population",) * ("bisection" in row)
    return [column for column in row if column not in (*COLUMNS, *found)]


def _line_name(row: Row, settings: list[str]) -> str:
    text = ", ".join(f"{each}={row[each]}" for each in settings if row[each] is not None)
    return f"{row['grid']} {text}".strip()


def _lay_out(axes: Axes, values: list[Any]) -> tuple[dict[Any, float], Shift]:
    """Numbers stand at their values, and labels at equal steps."""
    if all(type(value) in (int, float) and math.isfinite(value) for value in values):
        return {value: value for value in values}, lay_out_axis(axes, sorted(values))
    axes.set_xticks(range(len(values)), [label(str(value)) for value in values])
    return {value: place for place, value in enumerate(values)}, lambda at, share: at + share


def _point(rows: list[Row], of: str) -> tuple[float, float, float]:
    if of == "success_ratio":
        summary = summarize(rows)
        return summary["success_ratio"], summary["success_low"], summary["success_high"]
    if of == "mean_value":
        mean, margin = mean_interval([row["value"] for row in rows if row["feasible"]])
        return mean, mean - margin, mean + margin
    found = estimate(rows, of)
    return found.value, *found.interval
