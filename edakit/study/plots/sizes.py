"""Figures against the size of the problem."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from edakit.study.analysis.scaling import chosen_measure, estimate
from edakit.study.analysis.statistics import evaluations_needed, mean_and_error
from edakit.study.plots.style import (
    MEASURE_LABELS,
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
from edakit.study.saved.rows import Row, grouped

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def success_ratio(results: Results, axes: Axes | None = None) -> Figure:
    """Success ratio against size, with 95% Wilson intervals."""
    axes = axes or axes_for(results.groups("algorithm"))
    for style, sizes, groups in _by_size(results, axes):
        summaries = [group.summary(None)[0] for group in groups]
        points = [(s["success_ratio"], s["success_low"], s["success_high"]) for s in summaries]
        axes.errorbar(sizes, *errors_of(points), **style)
    axes.set_ylim(-0.03, 1.03)
    return finish(axes, "Variables", "Success ratio (95% interval)")


def evaluations(results: Results, axes: Axes | None = None) -> Figure:
    """Mean evaluations to the first hit against size, with their standard errors."""
    axes = axes or axes_for(results.groups("algorithm"))
    for style, sizes, groups in _by_size(results, axes):
        samples = [
            [evaluations_needed(row) for row in runs.rows if row["success"]] for runs in groups
        ]
        means, errors = zip(*map(mean_and_error, samples), strict=True)
        axes.errorbar(sizes, means, errors, **style)
    if any(results.column("success")):
        log_scale(axes)
    return finish(axes, "Variables", "Evaluations to the first hit (mean ± s.e.)")


def scaling(results: Results, axes: Axes | None = None, *, of: str | None = None) -> Figure:
    """A cost against size on logarithmic axes, with the fitted power law of `Results.scaling`.

    A size that the fit leaves out as unsolved is marked with a cross at the top.
    """
    measure, fits = chosen_measure(results.rows, of), results.scaling(of)
    if not fits:
        raise ValueError("there are no runs to plot")
    has_kinds = len({fit.get("kind") for fit in fits}) > 1
    names = [_with_exponent(fit, has_kinds) for fit in fits]
    axes = axes or axes_for(names)
    shifted = lay_out_axis(axes, sorted(size for size in results.groups("size") if size > 0), True)
    for index, (fit, name) in enumerate(zip(fits, names, strict=True)):
        runs = results.where(**{key: fit[key] for key in ("kind", "algorithm") if key in fit})
        groups = {size: rows for size, rows in grouped(runs.rows, "size").items() if size > 0}
        sizes, found = np.array(list(groups)), [estimate(r, measure) for r in groups.values()]
        values, errors = errors_of([(point.value, *point.interval) for point in found])
        style, solved = point_style(index, linestyle="none", label=label(name)), np.isfinite(values)
        axes.errorbar(sizes, values, errors, **style)
        ends = np.sort(sizes[solved])
        axes.plot(ends, fit["factor"] * ends ** fit["exponent"], **line_style(index))
        mark_unsolved(axes, shifted(sizes[~solved], side_by_side(index, len(fits))), index)
    if any(fit["sizes"] for fit in fits):
        log_scale(axes)
    return finish(axes, "Variables", f"{MEASURE_LABELS[measure]} (95% interval)")


def _with_exponent(fit: Row, has_kinds: bool) -> str:
    name = f"{fit['algorithm']} on {fit['kind']}" if has_kinds else fit["algorithm"]
    remarks = [f"exponent {fit['exponent']:.2f}"] * math.isfinite(fit["exponent"])
    if math.isfinite(fit["exponent_low"]):
        remarks[0] += f" [{fit['exponent_low']:.2f}, {fit['exponent_high']:.2f}]"
    remarks += ["\N{MULTIPLICATION SIGN} unsolved"] * bool(fit["unsolved_sizes"])
    return f"{name}: {', '.join(remarks)}" if remarks else name


def _by_size(
    results: Results, axes: Axes
) -> Iterator[tuple[dict[str, Any], NDArray[Any], list[Results]]]:
    """For each algorithm: its style, its places along the size axis, and its runs at each."""
    if not results or None in results.column("target"):
        raise ValueError("this plot needs runs with a target: give each Case one")
    shifted = lay_out_axis(axes, sorted(results.groups("size")))
    algorithms = results.groups("algorithm")
    for index, (name, runs) in enumerate(algorithms.items()):
        groups = dict(sorted(runs.groups("size").items()))
        shift = side_by_side(index, len(algorithms))
        style = point_style(index, label=label(name))
        yield style, shifted(np.array(list(groups)), shift), list(groups.values())
